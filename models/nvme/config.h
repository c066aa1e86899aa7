#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/base/nth.h"
#include "models/wire/nvme_cm.h"
#include "sim/time.h"

namespace rdmasim::nvme {

inline constexpr std::uint8_t kLogBlockSize = 9;
inline constexpr std::uint32_t kBlockSize = 1U << kLogBlockSize;
inline constexpr std::uint32_t kPageSize = 4096;
inline constexpr std::uint32_t kCapsuleSizeUnit = 16;
inline constexpr std::uint32_t kNamespaceId = 1;
inline constexpr std::uint16_t kMostIoQueues = 128;
inline constexpr std::size_t kLongestNqn = 223;
inline constexpr char kUsualNqn[] = "nqn.2014-08.org.nvmexpress:uuid:00000000-0000-4000-8000-000000000001";

// A fault: the target holds some of its I/O commands back.
struct Stall {
  base::Nth nth;
  sim::Time duration = sim::kNever;
};

struct TargetConfig {
  std::uint16_t port = wire::kNvmePort;
  std::string nqn = kUsualNqn;
  std::uint32_t max_queue_size = wire::kNvmeUsualQueueSize;  // as it was set, before any clamping
  bool metadata = false;
  bool check_cntlid = false;
  bool strict = false;
  std::optional<std::uint16_t> receive_queue_size;
  std::uint32_t inline_data_size = 4096;
  std::uint64_t namespace_size = std::uint64_t{1} << 40;
  sim::Time latency = 0;  // of the storage, for each I/O command
  std::optional<std::uint32_t> shares_subsystem_with;
  std::vector<std::uint32_t> members;  // the hosts that serve its subsystem, itself included
  std::vector<Stall> stalls;
};

// How a host gets a lost controller back. The defaults are Linux's, and kNever turns a timeout off.
struct Recovery {
  sim::Time reconnect_delay = 10 * sim::kSecond;
  sim::Time ctrl_loss_tmo = 600 * sim::kSecond;
  sim::Time fast_io_fail_tmo = sim::kNever;
};

struct HostConfig {
  std::uint16_t port = wire::kNvmePort;
  std::string nqn = kUsualNqn;
  std::uint16_t io_queues = 1;
  std::uint16_t queue_size = wire::kNvmeUsualQueueSize;
  std::uint16_t admin_queue_size = wire::kNvmeAdminQueueSize;
  sim::Time keep_alive = 5 * sim::kSecond;  // the timeout; 0 for none
  std::optional<Recovery> recovery;
  // These replace the correct values in the private data of the I/O queues.
  std::optional<std::uint16_t> recfmt;
  std::optional<std::uint16_t> qid;
  std::optional<std::uint16_t> hrqsize;
  std::optional<std::uint16_t> hsqsize;
  std::optional<std::uint16_t> cntlid;
};

}  // namespace rdmasim::nvme
