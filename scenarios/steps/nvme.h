// The steps of an NVMe host.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/nvme/config.h"
#include "models/wire/nvme_capsules.h"
#include "scenarios/steps/verbs.h"

namespace rdmasim::scenarios {

// `name` is an NVMe status, an rdma_cm event or an errno.
struct NvmeExpected : Expected {
  std::string_view event;
  std::optional<std::uint16_t> queue_size;
  std::optional<std::uint16_t> io_queues;
  std::optional<std::uint16_t> paths;
};

// It makes a path to each of those adapter ports of each of those hosts.
struct NvmeConnectStep {
  std::vector<fabric::NodeId> to;
  std::vector<std::uint64_t> adapter_ports = {1};
  Name name;
  nvme::HostConfig config;
  NvmeExpected expect;
};

struct NvmeIoStep {
  wire::NvmeOpcode opcode = wire::NvmeOpcode::kRead;
  Name controller;
  std::uint64_t size = 0;
  std::uint64_t count = 1;
  std::uint64_t offset = 0;
  std::optional<std::uint32_t> depth;
  NvmeExpected expect;
};

struct NvmeDiscoverStep {
  fabric::NodeId to = 0;
  std::uint16_t port = wire::kNvmePort;
  NvmeExpected expect;
};

struct NvmeDisconnectStep {
  Name controller;
  NvmeExpected expect;
};

}  // namespace rdmasim::scenarios
