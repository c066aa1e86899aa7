#pragma once

#include <vector>

#include "models/fabric/topology.h"
#include "scenarios/yaml/location.h"
#include "sim/time.h"

namespace rdmasim::scenarios {

// A port, by the ends of its link. The data that it sends goes from the first to the second.
struct WatchedPort {
  fabric::NodeId from = 0;
  fabric::NodeId to = 0;

  bool operator==(const WatchedPort&) const = default;
};

// Whichever QP of one host is sending to another.
struct WatchedFlow {
  Location where;
  fabric::NodeId from = 0;
  fabric::NodeId to = 0;
};

struct Watch {
  Location where;
  std::vector<WatchedPort> ports;
  std::vector<WatchedFlow> flows;
  sim::Time warm_up = 0;             // from the first post
  sim::Time duration = sim::kNever;  // from the end of the warm-up

  bool is_empty() const { return ports.empty() && flows.empty(); }
};

}  // namespace rdmasim::scenarios
