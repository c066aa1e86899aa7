#include "scenarios/language/traffic_patterns.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "scenarios/language/scalars.h"
#include "scenarios/language/traffic_schedules.h"

namespace rdmasim::scenarios {
namespace {

using fabric::NodeId;

class PatternExpander {
 public:
  PatternExpander(const TrafficEntry& entry, const Scope& scope, TrafficPlan& plan)
      : entry_(entry),
        scope_(scope),
        plan_(plan),
        hosts_(entry.ranks.empty() ? entry.hosts.value_or(scope.network->topology.host_count())
                                   : static_cast<NodeId>(entry.ranks.size())),
        shape_(std::make_shared<FlowShape>(entry)) {}

  void expand(const Node& node) {
    switch (entry_.pattern) {
      case FlowPattern::kFlow: add_flow(entry_.from, *entry_.to); break;
      case FlowPattern::kPermutation:
        add_shift(ranks(), static_cast<NodeId>(entry_.shift.value_or(hosts_ / 2) % hosts_));
        break;
      case FlowPattern::kIncast:
        for (const NodeId from : senders()) add_flow(from, *entry_.to);
        break;
      case FlowPattern::kAllToAll: add_all_to_all(ranks()); break;
      case FlowPattern::kRingAllReduce: add_ring(ranks()); break;
      case FlowPattern::kPingPong: add_ping_pong(); break;
      case FlowPattern::kPoisson: add_arrivals(); break;
      case FlowPattern::kNvme: add_nvme_load(node); break;
      case FlowPattern::kStorm: add_storm(); break;
      case FlowPattern::kAllReduce:
      case FlowPattern::kAllGather:
      case FlowPattern::kReduceScatter:
      case FlowPattern::kBroadcast: add_collective(entry_, ranks(), plan_); break;
      case FlowPattern::kGoal: add_goal_schedule(entry_, ranks(), plan_); break;
      case FlowPattern::kHtsim: add_htsim_matrix(entry_, ranks(), scope_, plan_); break;
    }
  }

 private:
  std::vector<NodeId> ranks() const {
    if (!entry_.ranks.empty()) return entry_.ranks;
    std::vector<NodeId> all(hosts_);
    std::iota(all.begin(), all.end(), NodeId{0});
    return all;
  }

  // Returns the first `senders` hosts, leaving out the entry's `to`.
  std::vector<NodeId> senders() const {
    std::vector<NodeId> all;
    for (NodeId host = 0; host < hosts_ && all.size() < entry_.senders.value_or(hosts_); ++host) {
      if (host != entry_.to) all.push_back(host);
    }
    return all;
  }

  void check_room(std::uint64_t more_flows) const {
    check_room_for_flows(plan_, more_flows, entry_.where);
    if (entry_.interval == 0 && more_flows > kMostFlowsAtOnce)
      throw InputError(entry_.where,
                       fmt::format("{} flows would start at once, but the limit is {}; give an 'interval'",
                                   more_flows, kMostFlowsAtOnce));
  }

  Flow& add_flow(NodeId from, NodeId to) {
    check_room(1);
    if (next_start_ > kLongestTime)
      throw InputError(entry_.where,
                       "with this interval the last flow would start after the end of the clock");
    return plan_.flows.emplace_back(
        Flow{from, to, shape_, std::exchange(next_start_, next_start_ + entry_.interval)});
  }

  void add_shift(const std::vector<NodeId>& ranks, NodeId shift) {
    for (NodeId from = 0; from < hosts_; ++from) add_flow(ranks[from], ranks[(from + shift) % hosts_]);
  }

  void add_all_to_all(const std::vector<NodeId>& ranks) {
    if (entry_.is_scheduled) return add_collective(entry_, ranks, plan_);
    check_room(std::uint64_t{hosts_} * (hosts_ - 1));
    for (NodeId shift = 1; shift < hosts_; ++shift) add_shift(ranks, shift);
    note_bandwidth_bytes(entry_, hosts_, plan_.jobs.back());
  }

  // The ring does a reduce-scatter and an all-gather. In each round, a host sends a piece once it has
  // received the previous one.
  void add_ring(const std::vector<NodeId>& ranks) {
    note_bandwidth_bytes(entry_, hosts_, plan_.jobs.back());
    const std::uint64_t rounds = 2 * (std::uint64_t{hosts_} - 1);
    shape_->size = (entry_.size - 1) / hosts_ + 1;
    shape_->count = entry_.count * rounds;
    const std::size_t first = plan_.flows.size();
    for (NodeId from = 0; from < hosts_; ++from) {
      Flow& flow = add_flow(ranks[from], ranks[(from + 1) % hosts_]);
      flow.follows = first + (from + hosts_ - 1) % hosts_;
      flow.goes_first = true;
    }
  }

  void add_ping_pong() {
    const std::size_t first = plan_.flows.size();
    add_flow(entry_.from, *entry_.to).follows = first + 1;
    add_flow(*entry_.to, entry_.from).follows = first;
    plan_.flows[first].goes_first = true;
  }

  // Returns the total rate of the host's links that flows use, leaving out a scale-up link.
  std::uint64_t rate_of(NodeId host) const {
    const fabric::Topology& topology = scope_.network->topology;
    std::uint64_t rate = 0;
    for (const std::uint32_t link : topology.links_of(host)) {
      if (rate == 0 || (scope_.network->spreads_flows && !scope_.has_scale_up_links))
        rate += topology.links()[link].cable.bits_per_second;
    }
    return rate;
  }

  void add_arrivals() {
    Arrivals arrivals{*shape_, entry_.sizes, {}, hosts_, entry_.to, entry_.start, entry_.duration};
    if (arrivals.sizes.points.empty()) arrivals.sizes.points = {{entry_.size, 1}};
    const double bits = 8 * arrivals.sizes.mean() * static_cast<double>(entry_.count);
    const std::vector<NodeId> sources = senders();
    for (const NodeId host : sources) {
      const double full_rate = static_cast<double>(rate_of(entry_.to.value_or(host))) /
                               (entry_.to ? static_cast<double>(sources.size()) : 1);
      arrivals.sources.push_back({host, bits * sim::kSecond / (entry_.load * full_rate)});
    }
    plan_.arrivals.push_back(std::move(arrivals));
  }

  // The load is built from the steps that a user would write, so that it gets the same checks.
  void add_nvme_load(const Node& node) {
    const auto word = [&node](const char* text) { return make_scalar(text, node.where); };
    const auto step = [&](const char* keyword, std::initializer_list<const char*> keys) {
      NodePtr given = make_node({.kind = Node::Kind::kMap, .where = node.where});
      for (const char* key : keys) {
        if (const NodePtr value = node.find(key)) given = with_entry(*given, word(key), value);
      }
      return with_entry({.where = node.where}, word(keyword), given);
    };
    Node steps{.kind = Node::Kind::kList, .where = node.where};
    steps.items.push_back(step("nvme_connect", {"to", "io_queues", "queue_size"}));
    if (const NodePtr start = node.find("start"))
      steps.items.push_back(with_entry({.where = node.where}, word("sleep"), start));
    steps.items.push_back(
        step(entry_.verb == PostStep::Verb::kRead ? "nvme_read" : "nvme_write", {"size", "count", "depth"}));
    std::ranges::copy(senders(), std::back_inserter(plan_.jobs.back().nvme_initiators));
    plan_.nvme_loads.push_back({entry_.where, *entry_.to, senders(),
                                std::make_shared<const std::vector<Step>>(step_list().read(steps, scope_))});
  }

  void add_storm() {
    StormShape& storm = plan_.storms.emplace_back(entry_.storm);
    storm.where = entry_.where;
    storm.job = entry_.job;
    storm.to = *entry_.to;
    storm.clients = senders();
    storm.start = entry_.start;
    storm.interval = entry_.interval;
    storm.tolerates_failures = entry_.expect.is_any();
  }

  const TrafficEntry& entry_;
  const Scope& scope_;
  TrafficPlan& plan_;
  const NodeId hosts_;
  const std::shared_ptr<FlowShape> shape_;
  sim::Time next_start_ = entry_.start;
};

}  // namespace

void check_room_for_flows(const TrafficPlan& plan, std::uint64_t more_flows, const Location& where) {
  if (plan.flows.size() + more_flows > kMostListedFlows)
    throw InputError(where, fmt::format("traffic lists more than the limit of {} flows", kMostListedFlows));
}

void add_to_plan(TrafficEntry entry, const Node& node, const Scope& scope, TrafficPlan& plan) {
  entry.job = static_cast<JobId>(plan.jobs.size() - 1);
  PatternExpander(entry, scope, plan).expand(node);
}

}  // namespace rdmasim::scenarios
