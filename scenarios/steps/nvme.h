// The steps of an NVMe host.
#pragma once

#include <cstdint>
#include <optional>

#include "models/nvme/config.h"
#include "scenarios/steps/verbs.h"

namespace rdmasim::scenarios {

// `name` is an NVMe status, an rdma_cm event or an errno.
struct NvmeExpected : Expected {
  std::string_view event;
  std::optional<std::uint16_t> queue_size;
  std::optional<std::uint16_t> io_queues;
};

struct NvmeConnectStep {
  fabric::NodeId to = 0;
  Name name;
  nvme::HostConfig config;
  NvmeExpected expect;
};

struct NvmeIoStep {
  bool writes = false;
  Name controller;
  std::uint64_t size = 0;
  std::uint64_t count = 1;
  std::uint64_t offset = 0;
  std::optional<std::uint32_t> depth;
  NvmeExpected expect;
};

struct NvmeDisconnectStep {
  Name controller;
  NvmeExpected expect;
};

}  // namespace rdmasim::scenarios
