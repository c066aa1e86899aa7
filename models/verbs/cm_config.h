#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/base/nth.h"
#include "models/cm/dialect.h"
#include "sim/time.h"

namespace rdmasim::verbs {

enum class ResolutionStage : std::uint8_t { kAddress, kRoute };

struct ResolutionFault {
  ResolutionStage stage = ResolutionStage::kAddress;
  base::Nth nth;
  sim::Time delay = sim::kNever;  // of the answer
};

// How a host's rdma_cm behaves.
struct CmConfig {
  cm::Settings agent;
  std::optional<std::uint32_t> most_concurrent_opens;
  bool establishes_on_data = true;
  bool accepts_alternate_paths = true;
  sim::Time alternate_path_delay = 0;
  // Each stage takes a round trip of the host's link by default. A RoCE route needs no query, so it takes no
  // time. With a subnet administrator, the route's time passes before the query, and is 0 by default.
  std::optional<sim::Time> address_time;
  std::optional<sim::Time> route_time;
  std::vector<ResolutionFault> resolution_faults;
  bool caches_paths = true;
};

}  // namespace rdmasim::verbs
