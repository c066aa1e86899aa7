#pragma once

#include <cstdint>
#include <optional>

#include "scenarios/language/included_files.h"
#include "scenarios/language/keys.h"

// Expands each pattern of `traffic` into flows.
namespace rdmasim::scenarios {

// The limit on a size that is sent as many messages.
inline constexpr std::uint64_t kLargestTransfer = std::uint64_t{1} << 50;

enum class FlowPattern : std::uint8_t {
  kFlow,
  kPermutation,
  kIncast,
  kAllToAll,
  kRingAllReduce,
  kPingPong,
  kPoisson,
  kNvme,
  kStorm,
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kBroadcast,
  kGoal,
  kHtsim,
};

// One entry, whose keys suit its pattern.
struct TrafficEntry : FlowShape {
  FlowPattern pattern = FlowPattern::kFlow;
  fabric::NodeId from = 0;
  std::optional<fabric::NodeId> to;
  std::optional<std::uint64_t> shift;
  std::optional<fabric::NodeId> senders;
  std::optional<fabric::NodeId> hosts;
  sim::Time start = 0;
  sim::Time interval = 0;
  double load = 0;
  sim::Time duration = 0;
  FlowSizes sizes;
  StormShape storm;

  bool is_scheduled = false;  // a collective's plan or a GOAL schedule decides on its messages
  bool has_depth = false;
  std::uint64_t whole_size = 0;  // `size` as it is given, which may be above a request's limit
  std::vector<fabric::NodeId> ranks;
  bool uses_trees = false;
  std::uint32_t qps = 1;
  std::uint32_t channels = 1;
  std::uint32_t slice = 0;
  IncludedFile file;
  std::optional<sim::Time> time_unit;
};

// Adds the entry to the plan's last job. `node` is what it was read from. Throws InputError.
void add_to_plan(TrafficEntry entry, const Node& node, const Scope& scope, TrafficPlan& plan);

// Call this before flows are made, so that too many are refused at once.
void check_room_for_flows(const TrafficPlan& plan, std::uint64_t more_flows, const Location& where);

}  // namespace rdmasim::scenarios
