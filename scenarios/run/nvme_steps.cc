#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "scenarios/run/nvme_programs.h"
#include "scenarios/run/perform.h"
#include "traces/timeline.h"

namespace rdmasim::scenarios {
namespace {

using nvme::Ending;
using Attachment = NvmeHost::Attachment;
using wire::NvmeOpcode;

StepResult check_ending(const NvmeExpected& expected, const Ending& ending) {
  const std::string_view event = ending.event ? base::name_of(verbs::kCmEvents, ending.event->type) : "";
  const int status = ending.event ? ending.event->status : 0;
  const bool name_holds = expected.is_any() || expected.name == ending.name || expected.name == event;
  if (name_holds && (expected.event.empty() || expected.event == event) &&
      expected.status.value_or(status) == status)
    return passed();
  const std::string with_status = expected.status ? fmt::format(" with status {}", *expected.status) : "";
  return failed(fmt::format("expected {}{}, got {}{}{}", expected.name, with_status, ending.name,
                            ending.ok() ? "" : ": ", ending.why));
}

StepResult no_such_controller() {
  return nothing_to_act_on("there is no such controller: the nvme_connect that would have made it failed");
}

StepResult compare_number(std::string_view what, std::optional<std::uint16_t> wanted, std::size_t got) {
  return wanted && *wanted != got ? failed(fmt::format("expected {} {}, got {}", what, *wanted, got))
                                  : passed();
}

// Keeps a write in the disk's record while it is under way. A crash of its host ends it too.
class RecordedWrite : sim::Pinned {
 public:
  RecordedWrite(Disk& disk, const Attachment& attachment, std::uint64_t pattern, const nvme::Io& io)
      : disk_(disk), attachment_(attachment), pattern_(pattern) {
    disk.begin_write(pattern, io.offset, io.length);
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): it throws only if memory runs out
  ~RecordedWrite() {
    std::vector<Disk::ControllerId> controllers;
    controllers.reserve(unanswered.size());
    for (const auto& [path, cntlid] : unanswered) controllers.emplace_back(attachment_.targets[path], cntlid);
    disk_.end_write(pattern_, has_succeeded, controllers);
  }

  std::vector<nvme::Device::Recipient> unanswered;
  bool has_succeeded = false;

 private:
  Disk& disk_;
  const Attachment& attachment_;
  std::uint64_t pattern_;
};

// One step's reads or writes. They lie one after another, and those too long for a command are split.
class Batch {
 public:
  Batch(HostState& host, Attachment& attachment, const NvmeIoStep& step)
      : host_(host),
        world_(host.world),
        attachment_(attachment),
        device_(attachment.device),
        disk_(world_.disk_of(attachment.targets.front())),
        step_(step),
        commands_per_request_((std::max<std::uint64_t>(step.size, 1) - 1) / device_.longest_transfer() + 1) {}

  // Takes the next command until none is left, or one has failed.
  sim::Task<> work() {
    while (ending.ok() && issued_ / commands_per_request_ < step_.count) {
      const std::uint64_t within = issued_ % commands_per_request_ * device_.longest_transfer();
      nvme::Io io{step_.opcode, step_.offset + issued_++ / commands_per_request_ * step_.size + within,
                  static_cast<std::uint32_t>(
                      std::min<std::uint64_t>(step_.size - within, device_.longest_transfer()))};
      const sim::Time started = world_.queue.now();
      world_.journal.request_posted();
      sim::Task<Ending> command = carry_out(io);
      Ending result = co_await std::move(command);
      if (result.ok()) {
        world_.journal.request_completed(world_.queue.now());
        world_.journal.add_latency(world_.queue.now() - started);
      } else if (ending.ok()) {
        ending = std::move(result);
      }
    }
  }

  std::uint64_t workers() const {
    const std::uint64_t room =
        std::max<std::uint64_t>(device_.io_queue_count(), 1) * (device_.queue_size() - 1U);
    return std::min({std::uint64_t{step_.depth.value_or(UINT32_MAX)}, room,
                     std::min(step_.count, room) * commands_per_request_});
  }

  Ending ending;

 private:
  sim::Task<Ending> carry_out(nvme::Io& io) {
    const bool writes = io.opcode == NvmeOpcode::kWrite;
    if (writes) io.data = base::Payload(base::Extent::generated(host_.transfers().new_pattern(), io.length));
    if (disk_ == nullptr || io.opcode == NvmeOpcode::kFlush) return unchecked(io);
    return writes ? write(io) : read(io);
  }

  sim::Task<Ending> unchecked(nvme::Io& io) {
    std::vector<nvme::Device::Recipient> unanswered;
    co_return co_await device_.transfer(io, unanswered);
  }

  sim::Task<Ending> write(nvme::Io& io) {
    RecordedWrite record(*disk_, attachment_, io.data.extent(0).pattern, io);
    Ending result = co_await device_.transfer(io, record.unanswered);
    record.has_succeeded = result.ok();
    if (result.ok()) world_.journal.add_delivered(io.length);
    co_return result;
  }

  sim::Task<Ending> read(nvme::Io& io) {
    const Disk::Read read(*disk_, io.offset, io.length);
    Ending result = co_await unchecked(io);
    if (!result.ok()) co_return result;
    if (read.could_return(io.data)) {
      world_.journal.add_delivered(io.length - read.unknown_bytes());
      world_.journal.add_unverified(read.unknown_bytes());
    } else {
      world_.journal.violate(
          traces::Rule::kDataNotAsSent, host_.id,
          fmt::format("an NVMe read of {} bytes at offset {} returned what was not written there", io.length,
                      io.offset));
    }
    co_return result;
  }

  HostState& host_;
  World& world_;
  const Attachment& attachment_;
  nvme::Device& device_;
  Disk* disk_;  // null if a script plays the target
  const NvmeIoStep& step_;
  std::uint64_t commands_per_request_;
  std::uint64_t issued_ = 0;
};

// Gives each record of an NVM subsystem a row among the host's events, and returns how many there are.
std::size_t show_paths(HostState& host, const std::vector<wire::DiscoveryRecord>& records) {
  std::size_t paths = 0;
  for (const wire::DiscoveryRecord& record : records) {
    if (record.subject != wire::DiscoveryRecord::Subject::kNvmSubsystem) continue;
    ++paths;
    const std::string text = fmt::format("discovers {} at {} port {}", nvme::text_in(record.subsystem),
                                         nvme::text_in(record.address), nvme::text_in(record.service));
    host.world.backend.note(host.id, traces::Inside::kEvent, base::printable(text));
  }
  return paths;
}

}  // namespace

StepTask perform(Strand& strand, const NvmeConnectStep& step) {
  NvmeHost& nvme = strand.host.nvme();
  Attachment& attachment = nvme.add(step);
  std::vector<std::string> names;
  names.reserve(step.to.size());
  for (const fabric::NodeId target : step.to) names.push_back(strand.host.world.scenario.name_of(target));
  strand.waiting_for = fmt::format("the target on port {} of {}", step.config.port, base::join_words(names));
  const Ending ending = co_await attachment.device.connect();
  StepResult result = check_ending(step.expect, ending);
  if (!result.ok() || !ending.ok()) co_return result;
  nvme.note_connected(attachment, step.name);
  result = compare_number("queue_size", step.expect.queue_size, attachment.device.queue_size());
  if (!result.ok()) co_return result;
  co_return compare_number("io_queues", step.expect.io_queues, attachment.device.io_queue_count());
}

StepTask perform(Strand& strand, const NvmeIoStep& step) {
  Attachment* const attachment = strand.host.nvme().find(step.controller);
  if (attachment == nullptr) co_return no_such_controller();
  Batch batch(strand.host, *attachment, step);
  sim::TaskGroup workers(strand.host.world.queue);
  for (std::uint64_t i = 0; i < batch.workers(); ++i) workers.add(batch.work());
  strand.waiting_for = "the target's responses";
  co_await workers.join();
  co_return check_ending(step.expect, batch.ending);
}

StepTask perform(Strand& strand, const NvmeDiscoverStep& step) {
  NvmeHost& nvme = strand.host.nvme();
  const nvme::HostConfig config{
      .port = step.port, .nqn = wire::kDiscoveryNqn, .io_queues = 0, .keep_alive = 0};
  nvme::Controller controller(nvme.environment(), config, nvme.path_to(step.to, 1));
  strand.waiting_for = fmt::format("the discovery controller on port {} of {}", step.port,
                                   strand.host.world.scenario.name_of(step.to));
  std::vector<wire::DiscoveryRecord> records;
  Ending ending = co_await controller.connect();
  if (ending.ok()) ending = co_await controller.read_discovery_log(records);
  const std::size_t paths = show_paths(strand.host, records);
  co_await controller.disconnect();
  const StepResult result = check_ending(step.expect, ending);
  if (!result.ok() || !ending.ok()) co_return result;
  co_return compare_number("paths", step.expect.paths, paths);
}

StepTask perform(Strand& strand, const NvmeDisconnectStep& step) {
  Attachment* const attachment = strand.host.nvme().find(step.controller);
  if (attachment == nullptr) co_return no_such_controller();
  strand.waiting_for = "the controller to shut down and its queues to disconnect";
  const Ending ending = co_await attachment->device.disconnect();
  co_return check_ending(step.expect, ending);
}

}  // namespace rdmasim::scenarios
