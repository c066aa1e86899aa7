// What a program learns of the machine under it. It is the same on every real machine.
#include "backends/programs/kernel/program.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "backends/programs/kernel/process.h"

namespace rdmasim::programs {

namespace {

constexpr unsigned kProcessors = 4;
constexpr std::uint64_t kMemoryKibibytes = 64 << 20;
constexpr std::string_view kRelease = "6.12.0";

void fill_at_random(Kernel& kernel, base::ByteSpan out) {
  for (std::uint8_t& byte : out) byte = static_cast<std::uint8_t>(kernel.entropy.next());
}

class RandomDevice final : public File {
 public:
  long read(Thread& thread, base::ByteSpan out) override {
    fill_at_random(thread.kernel, out);
    return static_cast<long>(out.size());
  }
  long write(Thread& /*thread*/, base::ByteView bytes) override { return static_cast<long>(bytes.size()); }
  struct stat status() const override {
    return status_of_kind(S_IFCHR, makedev(1, 9));
  }
};

long give_random_bytes(Thread& thread) {
  base::Bytes bytes(std::min<std::uint64_t>(thread.argument(1), 1 << 20));
  fill_at_random(thread.kernel, bytes);
  thread.memory().write(thread.argument(0), bytes);
  return static_cast<long>(bytes.size());
}

long tell_names(Thread& thread) {
  utsname names{"Linux", {}, {}, "#1 rdmasim", "x86_64", {}};
  thread.kernel.name().copy(names.nodename, sizeof(names.nodename) - 1);
  kRelease.copy(names.release, kRelease.size());
  thread.memory().put(thread.argument(0), names);
  return 0;
}

long tell_statistics(Thread& thread) {
  struct sysinfo statistics {};
  statistics.uptime = kUptimeSeconds + thread.kernel.now() / sim::kSecond;
  statistics.totalram = statistics.freeram = kMemoryKibibytes;
  statistics.mem_unit = 1024;
  thread.memory().put(thread.argument(0), statistics);
  return 0;
}

long tell_affinity(Thread& thread) {
  constexpr std::uint64_t kAll = (1U << kProcessors) - 1;
  thread.memory().put(thread.argument(2), kAll);
  return sizeof(kAll);
}

long tell_processor(Thread& thread) {
  for (const std::size_t argument : {0U, 1U}) thread.memory().put_if_asked(thread.argument(argument), 0U);
  thread.effect = Thread::Effect::kNothing;
  return 0;
}

long tell_priority(Thread& thread) {
  thread.memory().put(thread.argument(1), 0);
  return 0;
}

// The simulated card pins no real pages, so the limit on locked memory is the simulated host's.
long use_limit(Thread& thread) {
  if (thread.int_argument(0) != 0) return thread.not_emulated("with a process ID");
  if (thread.int_argument(1) != RLIMIT_MEMLOCK) return kPassOn;
  const rlim_t limit =
      thread.kernel.run.scenario.hosts[thread.kernel.host].locked_memory.value_or(RLIM_INFINITY);
  thread.memory().put_if_asked(thread.argument(3), rlimit{limit, limit});
  return 0;
}

sim::Task<long> yield_processor(Thread& thread) {
  const Describe what = [&driver = thread.process.program.driver()] { return driver.awaited_in_memory(); };
  co_await thread.idle(Idling::Key(Idling::Source::kOther, SYS_sched_yield), what);
  co_return 0;
}

std::string describe_processors(Thread& /*thread*/) {
  std::string text;
  for (unsigned number = 0; number < kProcessors; ++number) {
    text += fmt::format(
        "processor\t: {0}\nvendor_id\t: rdmasim\nmodel name\t: Simulated processor @ {1:.2f}GHz\ncpu "
        "MHz\t\t: {2}.000\n"
        "physical id\t: 0\ncore id\t\t: {0}\nflags\t\t: tsc constant_tsc nonstop_tsc\n\n",
        number, static_cast<double>(sim::kNanosecond) / kCycle, sim::kMicrosecond / kCycle);
  }
  return text;
}

std::string describe_processor_times(Thread& thread) {
  const sim::Time ticks = thread.kernel.now() / (10 * sim::kMillisecond);
  std::string text = fmt::format("cpu  {} 0 0 {} 0 0 0 0 0 0\n", ticks, ticks * (kProcessors - 1));
  for (unsigned number = 0; number < kProcessors; ++number)
    text += fmt::format("cpu{} {} 0 0 {} 0 0 0 0 0 0\n", number, number == 0 ? ticks : 0,
                        number == 0 ? 0 : ticks);
  return text;
}

std::string describe_process(Thread& thread) {
  const Process& process = thread.process;
  return fmt::format(
      "Name:\t{}\nState:\tR (running)\nTgid:\t{}\nPid:\t{}\nPPid:\t{}\nTracerPid:\t0\nThreads:\t{}\n"
      "Cpus_allowed:\t{:x}\nMems_allowed:\t00000001\n",
      process.name, process.id, process.id, process.parent, process.threads.size(), (1U << kProcessors) - 1);
}

void add_processor_files(FileTree& files) {
  const std::string all = fmt::format("0-{}", kProcessors - 1);
  const std::string all_bits = fmt::format("{:x}", (1U << kProcessors) - 1);
  for (const char* list : {"online", "possible", "present"})
    files.add_line(fmt::format("/sys/devices/system/cpu/{}", list), all);
  for (unsigned number = 0; number < kProcessors; ++number) {
    const std::string folder = fmt::format("/sys/devices/system/cpu/cpu{}/topology/", number);
    files.add_line(folder + "core_id", std::to_string(number));
    files.add_line(folder + "physical_package_id", "0");
    files.add_line(folder + "thread_siblings", fmt::format("{:x}", 1U << number));
    files.add_line(folder + "core_siblings", all_bits);
  }
  files.add_line("/sys/devices/system/node/node0/cpumap", all_bits);
  files.add_text("/proc/cpuinfo", describe_processors);
  files.add_text("/proc/stat", describe_processor_times);
}

}  // namespace

void add_machine_files(FileTree& files, Kernel& kernel) {
  add_processor_files(files);
  files.add_line("/proc/meminfo", fmt::format("MemTotal:       {0} kB\nMemFree:        {0} kB\nMemAvailable: "
                                              "  {0} kB\nHugepagesize:       2048 kB",
                                              kMemoryKibibytes));
  files.add_line("/proc/loadavg", "0.00 0.00 0.00 1/1 1");
  files.add_line("/proc/sys/kernel/shmmax", std::to_string(kMemoryKibibytes * 1024));
  files.add_line("/proc/sys/kernel/osrelease", std::string(kRelease));
  files.add_line("/proc/sys/kernel/random/boot_id",
                 fmt::format("00000000-0000-4000-8000-{:012x}", kernel.host + 1));
  files.add_text("/proc/self/status", describe_process);
  for (const char* path : {"/proc/sys/kernel/hostname", "/etc/hostname"}) files.add_line(path, kernel.name());
  // perftest scans the PCI bus, and gives up if there is none.
  files.add_directory("/sys/bus/pci/devices");
  for (const char* path : {"/dev/random", "/dev/urandom"})
    files.add_device(path, RandomDevice().status().st_rdev,
                     [](Thread& /*thread*/) { return std::make_shared<RandomDevice>(); });
}

void add_machine_calls(CallTable& table) {
  table.add(SYS_getrandom, give_random_bytes);
  table.add(SYS_uname, tell_names);
  table.add(SYS_sysinfo, tell_statistics);
  table.add(SYS_sched_getaffinity, tell_affinity);
  table.add(SYS_getcpu, tell_processor);
  table.add(SYS_sched_getparam, tell_priority);
  table.add(SYS_sched_yield, yield_processor);
  table.add(SYS_prlimit64, use_limit);
  table.answer({SYS_getrlimit, SYS_setrlimit, SYS_sched_get_priority_min, SYS_sched_get_priority_max},
               kPassOn);
  // One thread runs at a time, so priorities, affinities and barriers change nothing.
  table.answer({SYS_sched_setaffinity, SYS_sched_setparam, SYS_sched_setscheduler, SYS_sched_getscheduler,
                SYS_setpriority, SYS_ioprio_set, SYS_ioprio_get, SYS_membarrier},
               0);
  constexpr long kUsualNiceness = 20;
  table.answer({SYS_getpriority}, kUsualNiceness);
}

}  // namespace rdmasim::programs
