#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "analysis/outline/outline.h"
#include "models/wire/nvme_capsules.h"

namespace rdmasim::analysis {

// A command in a capture, with its response.
struct NvmeExchange {
  wire::NvmeCommand command;
  std::uint64_t frame = 0;
  std::optional<wire::NvmeResponse> response;
  std::uint64_t response_frame = UINT64_MAX;
};

// What a capture shows of one NVMe controller: its admin queue and its I/O queues.
struct NvmeSession {
  fabric::NodeId host = 0;
  fabric::NodeId target = 0;
  std::uint16_t port = 0;
  std::uint64_t first_frame = 0;
  std::uint16_t cntlid = 0;
  std::optional<wire::ConnectArguments> admin_queue;  // unset if the capture began after its Connect
  std::vector<wire::ConnectArguments> io_queues;
  std::vector<NvmeExchange> io;  // in the order of their frames
  bool is_discovery = false;
  std::optional<std::uint64_t> shutdown_frame;
};

struct NvmeSessions {
  std::vector<NvmeSession> sessions;
  // The numbers of their conversations, and of the others that went to their targets' ports.
  std::set<std::uint64_t> conversations;
  std::size_t failed_queues = 0;  // those others

  bool have_commands() const;
  bool have_unanswered_io() const;
};

NvmeSessions find_nvme_sessions(const Outline& outline);

}  // namespace rdmasim::analysis
