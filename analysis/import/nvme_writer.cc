#include "analysis/import/nvme_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "models/nvme/config.h"

namespace rdmasim::analysis {
namespace {

using wire::NvmeOpcode;
using wire::NvmeStatus;

// A read, a write or a flush that a step can repeat.
struct BlockCommand {
  NvmeOpcode opcode{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool is_out_of_range = false;
  bool is_in_capsule = false;
  std::uint64_t frame = 0;
  std::uint64_t response_frame = 0;
};

// What the capture shows that a target must be like.
struct TargetTraits {
  std::uint16_t port = 0;
  std::uint64_t queue_size = 0;
  std::uint64_t end_of_blocks_used = nvme::kBlockSize;
  bool has_refused_blocks = false;
  std::uint64_t longest_in_capsule = 0;
  std::uint64_t shortest_keyed_write = UINT64_MAX;
};

// Returns why no step can repeat the command, or nothing.
std::string_view why_no_step_fits(const NvmeExchange& exchange) {
  constexpr std::uint64_t kLastBlock = std::uint64_t{1} << 43;
  const wire::NvmeCommand& command = exchange.command;
  if (!exchange.response)
    return "NVMe commands that got no response are left out, and so is the outage that cut them off.";
  if (command.opcode > NvmeOpcode::kRead)
    return "NVMe I/O commands other than Read, Write and Flush are left out.";
  const NvmeStatus status = exchange.response->status;
  if (command.opcode == NvmeOpcode::kFlush && status == NvmeStatus::kSuccess) return {};
  if (command.opcode == NvmeOpcode::kFlush ||
      (status != NvmeStatus::kSuccess && status != NvmeStatus::kLbaRange))
    return "NVMe commands that failed are left out, unless their status is LBA_RANGE.";
  return wire::decode<wire::BlockArguments>(command.arguments).first > kLastBlock
             ? "NVMe commands for blocks beyond the largest namespace are left out."
             : "";
}

BlockCommand block_command_of(const NvmeExchange& exchange) {
  constexpr std::uint64_t kLargestBlock = 1 << 16;
  const wire::NvmeCommand& command = exchange.command;
  BlockCommand made{
      .opcode = command.opcode, .frame = exchange.frame, .response_frame = exchange.response_frame};
  if (command.opcode == NvmeOpcode::kFlush) return made;
  const auto blocks = wire::decode<wire::BlockArguments>(command.arguments);
  const std::uint64_t count = blocks.count_less_one + std::uint64_t{1};
  // The SGL's length gives away the size of a block.
  const std::uint64_t block = std::clamp<std::uint64_t>(
      command.sgl.length / count / nvme::kBlockSize * nvme::kBlockSize, nvme::kBlockSize, kLargestBlock);
  made.offset = blocks.first * block;
  made.size = count * block;
  made.is_out_of_range = exchange.response && exchange.response->status == NvmeStatus::kLbaRange;
  made.is_in_capsule = command.sgl.type == wire::NvmeSgl::kInCapsule;
  return made;
}

std::string size_text(std::uint64_t bytes) {
  std::string_view unit;
  for (const std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{}{}", bytes, unit);
}

std::size_t most_outstanding(std::span<const BlockCommand> commands) {
  std::multiset<std::uint64_t> responses_to_come;
  std::size_t most = 0;
  for (const BlockCommand& command : commands) {
    responses_to_come.erase(responses_to_come.begin(), responses_to_come.lower_bound(command.frame));
    responses_to_come.insert(command.response_frame);
    most = std::max(most, responses_to_come.size());
  }
  return most;
}

// Returns how many of the commands, from the first on, one step can issue: they are alike, and together cover
// one range. Several queues may have sent them slightly out of order.
std::size_t length_of_batch(std::span<const BlockCommand> commands) {
  constexpr std::size_t kLongestDisorder = 256;
  const BlockCommand& first = commands.front();
  if (first.opcode == NvmeOpcode::kFlush || first.is_out_of_range) return 1;
  std::set<std::uint64_t> offsets;
  std::size_t length = 1;
  for (const BlockCommand& command : commands) {
    const bool is_alike = command.opcode == first.opcode && command.size == first.size &&
                          !command.is_out_of_range &&
                          command.offset % first.size == first.offset % first.size;
    if (!is_alike || offsets.size() > length + kLongestDisorder || !offsets.insert(command.offset).second)
      break;
    if (*offsets.rbegin() - *offsets.begin() == (offsets.size() - 1) * first.size) length = offsets.size();
  }
  return length;
}

DraftStep step_of_batch(std::span<const BlockCommand> batch) {
  const BlockCommand& first = batch.front();
  if (first.opcode == NvmeOpcode::kFlush) return {"nvme_flush"};
  DraftStep step{first.opcode == NvmeOpcode::kWrite ? "nvme_write" : "nvme_read",
                 {"size: " + size_text(first.size)}};
  const std::uint64_t offset = std::ranges::min_element(batch, {}, &BlockCommand::offset)->offset;
  if (offset != 0) step.keys.push_back("offset: " + size_text(offset));
  if (batch.size() > 1) {
    step.keys.push_back(fmt::format("count: {}", batch.size()));
    step.keys.push_back(fmt::format("depth: {}", most_outstanding(batch)));
  }
  if (first.is_out_of_range) step.keys.emplace_back("expect: LBA_RANGE");
  return step;
}

std::uint64_t io_queue_size(const NvmeSession& session) {
  if (session.io_queues.empty()) return wire::kNvmeUsualQueueSize;
  return std::clamp<std::uint64_t>(session.io_queues.front().sqsize + 1U, wire::kNvmeSmallestQueue,
                                   wire::kNvmeLargestQueue);
}

void add_queue_keys(const NvmeSession& session, Keys& keys) {
  const nvme::HostConfig usual;
  const auto add = [&keys](std::string_view key, std::uint64_t value, std::uint64_t usual_value) {
    if (value != usual_value) keys.push_back(fmt::format("{}: {}", key, value));
  };
  add("io_queues", session.io_queues.size(), usual.io_queues);
  add("queue_size", io_queue_size(session), usual.queue_size);
  if (!session.admin_queue) return;
  add("admin_queue_size",
      std::clamp<std::uint64_t>(session.admin_queue->sqsize + 1U, 2, usual.admin_queue_size),
      usual.admin_queue_size);
  constexpr std::uint32_t kLongestKeepAliveMs = 86'400'000;
  const std::uint32_t keep_alive_ms = std::min(session.admin_queue->keep_alive_ms, kLongestKeepAliveMs);
  if (keep_alive_ms * sim::kMillisecond != usual.keep_alive)
    keys.push_back(fmt::format("keep_alive: {}ms", keep_alive_ms));
}

std::string target_yaml(const TargetTraits& traits) {
  constexpr std::uint64_t kMostInCapsule = 16 << 10;
  const nvme::TargetConfig usual;
  Keys keys;
  if (traits.port != usual.port) keys.push_back(fmt::format("port: {}", traits.port));
  if (traits.queue_size > usual.max_queue_size)
    keys.push_back(fmt::format("max_queue_size: {}", traits.queue_size));
  if (traits.longest_in_capsule > usual.inline_data_size ||
      traits.shortest_keyed_write <= usual.inline_data_size)
    keys.push_back("inline_data_size: " + size_text(std::min(traits.longest_in_capsule, kMostInCapsule)));
  if (traits.has_refused_blocks || traits.end_of_blocks_used > usual.namespace_size)
    keys.push_back("namespace_size: " + size_text(traits.end_of_blocks_used));
  return fmt::format("{{{}}}", fmt::join(keys, ", "));
}

std::vector<BlockCommand> block_commands_of(const NvmeSession& session, TargetTraits& target, Draft& draft) {
  std::vector<BlockCommand> commands;
  for (const NvmeExchange& exchange : session.io) {
    if (const std::string_view why = why_no_step_fits(exchange); !why.empty()) {
      draft.remark(std::string(why));
      continue;
    }
    if (exchange.command.nsid != nvme::kNamespaceId) draft.remark("All NVMe namespaces are one here.");
    const BlockCommand& command = commands.emplace_back(block_command_of(exchange));
    target.has_refused_blocks = target.has_refused_blocks || command.is_out_of_range;
    if (!command.is_out_of_range)
      target.end_of_blocks_used = std::max(target.end_of_blocks_used, command.offset + command.size);
    if (command.opcode != NvmeOpcode::kWrite) continue;
    if (command.is_in_capsule) {
      target.longest_in_capsule = std::max(target.longest_in_capsule, command.size);
    } else {
      target.shortest_keyed_write = std::min(target.shortest_keyed_write, command.size);
    }
  }
  return commands;
}

}  // namespace

void write_nvme_steps(const NvmeSessions& nvme, Draft& draft,
                      const std::function<std::size_t(fabric::NodeId)>& host_for) {
  std::map<std::size_t, TargetTraits> targets;
  std::multimap<std::uint64_t, std::pair<std::size_t, DraftStep>> steps;  // by frame, each with its host
  std::size_t controllers = 0;
  for (const NvmeSession& session : nvme.sessions) {
    const std::size_t host = host_for(session.host);
    const std::size_t target = host_for(session.target);
    TargetTraits& traits = targets.try_emplace(target, TargetTraits{session.port}).first->second;
    if (traits.port != session.port) draft.remark("An NVMe target listens on one port here.");
    Keys keys = {"to: " + draft.hosts[target].name};
    if (traits.port != wire::kNvmePort) keys.push_back(fmt::format("port: {}", traits.port));
    if (session.is_discovery) {
      steps.insert({session.first_frame, {host, {"nvme_discover", keys}}});
      continue;
    }
    const bool needs_name = std::ranges::count_if(nvme.sessions, [&session](const NvmeSession& other) {
                              return other.host == session.host && !other.is_discovery;
                            }) > 1;
    const std::string name = fmt::format("nvme{}", controllers++);
    if (needs_name) keys.push_back("name: " + name);
    add_queue_keys(session, keys);
    steps.insert({session.first_frame, {host, {"nvme_connect", keys}}});
    traits.queue_size = std::max(traits.queue_size, io_queue_size(session));

    const auto add = [&](std::uint64_t frame, DraftStep step) {
      if (needs_name) step.keys.push_back("controller: " + name);
      steps.insert({frame, {host, std::move(step)}});
    };
    const std::vector<BlockCommand> commands = block_commands_of(session, traits, draft);
    for (std::span rest(commands); !rest.empty();) {
      const std::size_t length = length_of_batch(rest);
      add(rest.front().frame, step_of_batch(rest.first(length)));
      rest = rest.subspan(length);
    }
    const std::uint64_t last_frame = commands.empty() ? 0 : commands.back().frame;
    if (session.shutdown_frame) add(std::max(*session.shutdown_frame, last_frame), {"nvme_disconnect"});
  }
  for (auto& [frame, step] : steps) draft.hosts[step.first].add(std::move(step.second));
  for (const auto& [target, traits] : targets)
    draft.hosts[target].settings["nvme_target"] = target_yaml(traits);
  if (nvme.failed_queues > 0) {
    draft.remark(fmt::format("NVMe queues that were refused or never answered are left out; there {}.",
                             nvme.failed_queues == 1 ? "is 1" : fmt::format("are {}", nvme.failed_queues)));
  }
}

}  // namespace rdmasim::analysis
