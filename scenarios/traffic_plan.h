#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/steps/verbs.h"
#include "scenarios/yaml/node.h"

// A scenario's `traffic`, as data.
namespace rdmasim::scenarios {

// Poisson arrivals are not listed, and have no limit of their own.
inline constexpr std::size_t kMostListedFlows = 20'000'000;
// Each takes several kilobytes while it is connected.
inline constexpr std::size_t kMostFlowsAtOnce = 2'000'000;

inline constexpr base::Named<PostStep::Verb> kFlowOperations[] = {{PostStep::Verb::kWrite, "write"},
                                                                  {PostStep::Verb::kRead, "read"},
                                                                  {PostStep::Verb::kSend, "send"},
                                                                  {PostStep::Verb::kFetchAdd, "fetch_add"},
                                                                  {PostStep::Verb::kCmpSwap, "cmp_swap"}};

// An index into the scenario's jobs.
using JobId = std::uint32_t;

// What the flows of one entry have in common.
struct FlowShape {
  double bytes() const {
    return scheduled_bytes != 0 ? static_cast<double>(scheduled_bytes) : static_cast<double>(count) * size;
  }

  Location where;
  PostStep::Verb verb = PostStep::Verb::kWrite;
  std::uint32_t size = 0;
  std::uint64_t count = 1;
  // If this is not 0, the job decides when each message is posted and how large it is, and this is the sum of
  // their sizes. None is larger than `size`.
  std::uint64_t scheduled_bytes = 0;
  std::uint32_t depth = 1;
  JobId job = 0;
  std::optional<std::uint8_t> priority;
  QpSettings settings;
  NodePtr settings_as_given;  // null if no settings were given
  Expected expect;
};

struct Flow {
  fabric::NodeId from = 0;
  fabric::NodeId to = 0;
  std::shared_ptr<const FlowShape> shape;
  sim::Time start = 0;  // from when all flows are connected
  // The flow posts a request for each message of the followed flow that has arrived. With `goes_first` it
  // stays one request ahead.
  std::optional<std::size_t> follows;
  bool goes_first = false;
};

// A cumulative distribution, linear between its points. The last point has a share of 1.
struct FlowSizes {
  struct Point {
    std::uint32_t size = 0;
    double share = 0;
  };

  std::vector<Point> points;

  double mean() const;
  // The size that this share of flows does not exceed; at least 1.
  std::uint32_t at(double share) const;
};

// Flows that start at random. A run draws them, since they depend on its seed.
struct Arrivals {
  struct Source {
    fabric::NodeId host = 0;
    double mean_gap = 0;  // in picoseconds
  };

  FlowShape shape;  // all but the size, which is drawn
  FlowSizes sizes;
  std::vector<Source> sources;
  fabric::NodeId hosts = 0;  // without `to`, each flow goes to another host below this number
  std::optional<fabric::NodeId> to;
  sim::Time start = 0;
  sim::Time duration = 0;
};

// How many flows those arrivals make on average, and how many bytes all flows then carry.
double expected_count(const Arrivals& arrivals);
double expected_bytes(const std::vector<Flow>& listed, const std::vector<Arrivals>& drawn);

struct StormShape {
  Location where;
  fabric::NodeId to = 0;
  std::vector<fabric::NodeId> clients;
  std::uint16_t port = 0;
  std::uint64_t connections = 0;
  std::uint32_t backlog = 0;
  sim::Time start = 0;
  sim::Time interval = 0;
  std::optional<sim::Time> hold;
  bool tolerates_failures = false;
  JobId job = 0;
};

struct Collective;
struct GoalSchedule;
struct Triggers;

// One entry of `traffic`, as something that starts and ends, and that other entries can wait for.
struct Job {
  Location where;
  std::string name;          // may be empty
  std::vector<JobId> after;  // the starts of its flows count from when all of these have ended
  // Its listed flows have consecutive numbers.
  std::size_t first_flow = 0;
  std::size_t flow_count = 0;
  std::vector<fabric::NodeId> nvme_initiators;

  // These two are 0 unless it is a collective. They are the bytes of all its iterations as nccl-tests counts
  // them for the algorithm bandwidth and for the bus bandwidth.
  double algorithm_bytes = 0;
  double bus_bytes = 0;

  // At most one of these is set. The first two schedule their flows' messages, and the third their starts.
  std::shared_ptr<const Collective> collective;
  std::shared_ptr<const GoalSchedule> goal;
  std::shared_ptr<const Triggers> triggers;
};

// Which flows the statistics cover, and how they are grouped.
struct FlowStatistics {
  sim::Time warm_up = 0;
  // The largest size of each bin but the last, ascending. If it is empty, the usual bins are used.
  std::vector<std::uint64_t> size_bins;
};

}  // namespace rdmasim::scenarios
