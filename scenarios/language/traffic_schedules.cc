#include "scenarios/language/traffic_schedules.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "scenarios/collective.h"
#include "scenarios/language/file_formats.h"
#include "scenarios/language/goal_files.h"
#include "scenarios/language/htsim_files.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

// A flow's bytes must fit 64 bits, and a ring's flow carries twice the size.
constexpr std::uint64_t kMostBytesOfJob = std::uint64_t{1} << 60;
constexpr std::uint32_t kUsualGoalDepth = 64;

// What one scheduled flow sends.
struct Messages {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint32_t largest = 0;

  auto operator<=>(const Messages&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

// Adds the flows of one job. Those that send the same share a shape.
class ScheduledFlows {
 public:
  ScheduledFlows(const TrafficEntry& entry, std::uint64_t count, std::uint32_t usual_depth, TrafficPlan& plan)
      : entry_(entry), depth_(entry.has_depth ? entry.depth : usual_depth), plan_(plan) {
    if (count > kMostFlowsAtOnce)
      throw InputError(entry.where, fmt::format("this needs {} flows at once, but the limit is {}", count,
                                                kMostFlowsAtOnce));
    check_room_for_flows(plan, count, entry.where);
  }

  void add(fabric::NodeId from, fabric::NodeId to, const Messages& messages) {
    std::shared_ptr<FlowShape>& shape = shapes_[messages];
    if (!shape) {
      shape = std::make_shared<FlowShape>(entry_);
      shape->size = messages.largest;
      shape->count = messages.count;
      shape->scheduled_bytes = messages.bytes;
      shape->depth = depth_;
    }
    plan_.flows.push_back({from, to, shape, entry_.start});
  }

 private:
  const TrafficEntry& entry_;
  std::uint32_t depth_;
  TrafficPlan& plan_;
  std::map<Messages, std::shared_ptr<FlowShape>> shapes_;
};

Collective::Operation operation_of(FlowPattern pattern) {
  using Operation = Collective::Operation;
  switch (pattern) {
    case FlowPattern::kAllGather: return Operation::kAllGather;
    case FlowPattern::kReduceScatter: return Operation::kReduceScatter;
    case FlowPattern::kBroadcast: return Operation::kBroadcast;
    case FlowPattern::kAllToAll: return Operation::kAllToAll;
    default: return Operation::kAllReduce;
  }
}

CollectiveRequest request_in(const TrafficEntry& entry, std::size_t ranks) {
  return {.operation = operation_of(entry.pattern),
          .uses_trees = entry.uses_trees,
          .ranks = static_cast<std::uint32_t>(ranks),
          .size = entry.whole_size,
          .iterations = entry.count,
          .qps = entry.qps,
          .channels = entry.channels,
          .slice = entry.slice};
}

std::string too_few_hosts(const TrafficEntry& entry, std::size_t hosts) {
  return fmt::format("but {} has only {} hosts", entry.ranks.empty() ? "the network" : "'ranks'", hosts);
}

}  // namespace

void note_bandwidth_bytes(const TrafficEntry& entry, std::size_t ranks, Job& job) {
  const CollectiveRequest request = request_in(entry, ranks);
  job.algorithm_bytes = request.algorithm_bytes();
  job.bus_bytes = request.bus_bytes();
}

void add_collective(const TrafficEntry& entry, const std::vector<fabric::NodeId>& ranks, TrafficPlan& plan) {
  if (entry.whole_size > kMostBytesOfJob / entry.count)
    throw InputError(entry.where, "'size' times 'count' is above the limit of 2^60 bytes");
  const CollectiveRequest request = request_in(entry, ranks.size());
  ScheduledFlows flows(entry, request.connection_count() * request.qps, request.usual_depth(), plan);
  auto collective = std::make_shared<const Collective>(plan_collective(request));
  for (const Collective::Connection& connection : collective->connections) {
    const std::uint64_t slices = collective->slice_count(connection);
    for (std::uint32_t qp = 0; qp < request.qps; ++qp) {
      const Collective::QpLoad load = collective->load_of(connection, qp);
      flows.add(ranks[connection.from], ranks[connection.to],
                {slices * entry.count, load.bytes * entry.count, load.largest_message});
    }
  }
  note_bandwidth_bytes(entry, ranks.size(), plan.jobs.back());
  plan.jobs.back().collective = std::move(collective);
}

void add_goal_schedule(const TrafficEntry& entry, const std::vector<fabric::NodeId>& ranks,
                       TrafficPlan& plan) {
  refuse_other_format(entry.file, FileFormat::kGoal);
  auto goal =
      std::make_shared<GoalSchedule>(read_goal(entry.file, entry.time_unit.value_or(sim::kNanosecond)));
  if (goal->ranks.size() > ranks.size())
    throw InputError(entry.where, fmt::format("the schedule has {} ranks, {}", goal->ranks.size(),
                                              too_few_hosts(entry, ranks.size())));
  std::vector<Messages> sent(goal->pairs.size());
  for (std::size_t rank = 0; rank < goal->ranks.size(); ++rank) {
    goal->ranks[rank].host = ranks[rank];
    for (const GoalSchedule::Operation& operation : goal->ranks[rank].operations) {
      if (operation.kind != GoalSchedule::Operation::Kind::kSend || operation.peer == rank) continue;
      Messages& messages = sent[operation.flow];
      messages.count += (std::max<std::uint64_t>(operation.amount, 1) - 1) / GoalSchedule::kLargestPiece + 1;
      messages.bytes += operation.amount;
      messages.largest = static_cast<std::uint32_t>(
          std::clamp<std::uint64_t>(operation.amount, messages.largest, GoalSchedule::kLargestPiece));
    }
  }
  ScheduledFlows flows(entry, sent.size(), kUsualGoalDepth, plan);
  for (std::size_t flow = 0; flow < sent.size(); ++flow)
    flows.add(ranks[goal->pairs[flow].from], ranks[goal->pairs[flow].to], sent[flow]);
  plan.jobs.back().goal = std::move(goal);
}

void add_htsim_matrix(const TrafficEntry& entry, const std::vector<fabric::NodeId>& ranks, const Scope& scope,
                      TrafficPlan& plan) {
  refuse_other_format(entry.file, FileFormat::kHtsimMatrix);
  HtsimMatrix matrix = read_htsim_matrix(entry.file, entry.time_unit, *scope.warnings);
  check_room_for_flows(plan, matrix.connections.size(), entry.where);
  for (std::size_t row = 0; row < matrix.connections.size(); ++row) {
    const HtsimMatrix::Connection& connection = matrix.connections[row];
    if (const std::uint32_t last = std::max(connection.from, connection.to); last >= ranks.size())
      throw InputError(connection.where,
                       fmt::format("this flow needs node {}, {}", last, too_few_hosts(entry, ranks.size())));
    const auto shape = std::make_shared<FlowShape>(entry);
    shape->where = connection.where;
    divide_into_requests(connection.size, *shape, *scope.warnings);
    const sim::Time start = matrix.triggers.roles[row].waits ? 0 : entry.start + connection.start;
    plan.flows.push_back({ranks[connection.from], ranks[connection.to], shape, start});
  }
  if (!matrix.triggers.triggers.empty())
    plan.jobs.back().triggers = std::make_shared<const Triggers>(std::move(matrix.triggers));
}

void divide_into_requests(std::uint64_t bytes, FlowShape& shape, std::vector<Remark>& warnings) {
  constexpr std::uint64_t kCountsTried = 1000;
  const std::uint64_t fewest = (bytes - 1) / kLargestMessage + 1;
  shape.count = fewest;
  while (bytes % shape.count != 0 && shape.count < fewest + kCountsTried) ++shape.count;
  const bool is_exact = bytes % shape.count == 0;
  if (!is_exact) shape.count = fewest;
  shape.size = static_cast<std::uint32_t>((bytes - 1) / shape.count + 1);
  if (is_exact) return;
  warnings.push_back({shape.where, fmt::format("a flow's requests have one size of at most 2GiB, so this one "
                                               "sends {} bytes in place of {}",
                                               shape.count * shape.size, bytes)});
}

}  // namespace rdmasim::scenarios
