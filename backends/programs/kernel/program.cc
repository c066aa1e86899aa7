#include "backends/programs/kernel/program.h"

#include <fmt/format.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <filesystem>

#include "backends/programs/control/launch.h"
#include "backends/programs/kernel/process.h"

namespace rdmasim::programs {

namespace {

constexpr std::string_view kUsualPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// A program's standard output or standard error.
class Output final : public File {
 public:
  using Stream = scenarios::ProgramOutput scenarios::ProgramOutcome::*;

  Output(Kernel& kernel, std::size_t program, Stream stream)
      : kernel_(kernel), program_(program), stream_(stream) {}

  long write(Thread& /*thread*/, base::ByteView bytes) override {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    (kernel_.run.journal.result().programs[program_].*stream_).append(text);
    kernel_.run.journal.digest().add(text);
    if (kernel_.shows(traces::Inside::kCall))
      kernel_.note(traces::Inside::kCall, fmt::format("prints '{}'", text));
    return static_cast<long>(bytes.size());
  }
  unsigned events() const override { return POLLOUT; }
  // glibc takes this for a terminal's number and writes each line at once, so a crash loses no output.
  // isatty() still says no.
  struct stat status() const override {
    return status_of_kind(S_IFCHR, makedev(136, 0));
  }

 private:
  Kernel& kernel_;
  std::size_t program_;
  Stream stream_;
};

// A bare name is looked for as the user's own shell would, unless the step gives a PATH.
std::string path_of_command(const scenarios::ExecStep& step) {
  const std::string& name = step.command.front();
  if (name.find('/') != std::string::npos)
    return (std::filesystem::path(step.folder) / name).lexically_normal();
  const auto given = step.env.find("PATH");
  const char* const own = std::getenv("PATH");
  const std::string path =
      given != step.env.end() ? given->second : fmt::format("{}:{}", own != nullptr ? own : "", kUsualPath);
  std::vector<std::string> folders;
  for (const std::string& folder : boost::split(folders, path, [](char letter) { return letter == ':'; })) {
    const std::filesystem::path candidate = std::filesystem::path(step.folder) / folder / name;
    std::error_code missing;
    if (!folder.empty() && std::filesystem::is_regular_file(candidate, missing) &&
        access(candidate.c_str(), X_OK) == 0)
      return candidate;
  }
  throw base::EnvironmentError(
      fmt::format("cannot run {}: it is not on the PATH; install it, or give its path, such as ./{}",
                  scenarios::quoted(name), name));
}

std::vector<std::string> environment_of(const scenarios::ExecStep& step) {
  std::map<std::string, std::string> variables = step.env;
  variables.emplace("PATH", kUsualPath);
  variables.emplace("HOME", step.folder);
  variables.emplace("LANG", "C");
  variables.emplace("TZ", "UTC0");
  std::vector<std::string> environment;
  environment.reserve(variables.size());
  for (const auto& [name, value] : variables) environment.push_back(fmt::format("{}={}", name, value));
  return with_shim(std::move(environment));
}

}  // namespace

std::vector<std::string> with_shim(std::vector<std::string> environment) {
  // AddressSanitizer's search for leaks would trace the process, and its report must end in a crash to be a
  // find.
  const std::pair<std::string, std::string> needs[] = {
      {"LD_PRELOAD=", shim::kPath},
      {"ASAN_OPTIONS=", "verify_asan_link_order=0:detect_leaks=0:abort_on_error=1"}};
  for (const auto& [prefix, value] : needs) {
    const auto given = std::ranges::find_if(
        environment, [&prefix = prefix](const std::string& one) { return one.starts_with(prefix); });
    if (given == environment.end()) {
      environment.push_back(prefix + value);
    } else if (given->find(value) == std::string::npos) {
      given->insert(prefix.size(), value + ":");
    }
  }
  return environment;
}

Program::Program(Kernel& its_kernel, const scenarios::ExecStep& its_step, scenarios::Location where)
    : kernel(its_kernel),
      step(its_step),
      where_(std::move(where)),
      place_(kernel.run.journal.result().programs.size()),
      ended_(kernel.queue) {
  kernel.run.journal.result().programs.push_back({kernel.host, step.command});
  add_machine_files(files, kernel);
}

void Program::start(std::unique_ptr<Driver> driver) {
  driver_ = std::move(driver);
  kernel.programs.push_back(shared_from_this());
  const Launch wanted{path_of_command(step), step.command, environment_of(step),
                      std::filesystem::path(step.folder) / step.cwd, kernel.run.debugging != nullptr};
  Process& process = Process::add(*this, launch(wanted, kernel.entropy));
  first_process_ = process.id;
  process.name = std::filesystem::path(wanted.path).filename();
  process.files[STDOUT_FILENO] = std::make_shared<Output>(kernel, place_, &scenarios::ProgramOutcome::out);
  process.files[STDERR_FILENO] = std::make_shared<Output>(kernel, place_, &scenarios::ProgramOutcome::err);
  kernel.note(traces::Inside::kProgram, "starts " + scenarios::command_text(step.command));
  RealThread thread(process.real());
  process.start(std::make_unique<Thread>(process, thread, process.id, Thread::Start::kRunning));
}

sim::Task<> Program::await_end() {
  while (!has_ended_) co_await ended_.wait();
}

const scenarios::ProgramOutcome& Program::outcome() const {
  return kernel.run.journal.result().programs[place_];
}

void Program::send_signal(int number) {
  if (!has_ended_) kernel.processes.at(first_process_)->send_signal({.number = number});
}

void Program::note_end(std::optional<int> wait_status) {
  scenarios::ProgramOutcome& result = kernel.run.journal.result().programs[place_];
  if (wait_status && WIFEXITED(*wait_status)) result.ending.status = WEXITSTATUS(*wait_status);
  if (wait_status && WIFSIGNALED(*wait_status)) result.ending.signal = WTERMSIG(*wait_status);
  kernel.run.journal.digest().add(static_cast<std::uint64_t>(wait_status.value_or(-1)));
  kernel.note(wait_status == 0 ? traces::Inside::kProgram : traces::Inside::kIncident,
              fmt::format("{} {}", kernel.processes.at(first_process_)->name, result.ending.described()));
  has_ended_ = true;
  ended_.notify();
}

void Program::warn(const std::string& text) const {
  if (!kernel.run.warnings.insert(text).second) return;
  kernel.run.journal.result().warnings.push_back({where_, text});
  kernel.note(traces::Inside::kIncident, text);
}

}  // namespace rdmasim::programs
