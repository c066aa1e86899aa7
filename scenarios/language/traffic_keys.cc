#include <fmt/core.h>

#include "scenarios/language/keys.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using fabric::NodeId;
using Verb = PostStep::Verb;

constexpr std::size_t kMostFlows = 500'000;
constexpr std::uint64_t kMostConnections = 1'000'000;
constexpr std::uint64_t kDeepestQueue = 16351;

enum class FlowPattern : std::uint8_t { kFlow, kPermutation, kIncast, kStorm };

constexpr base::Named<FlowPattern> kFlowPatterns[] = {{FlowPattern::kFlow, "flow"},
                                                      {FlowPattern::kPermutation, "permutation"},
                                                      {FlowPattern::kIncast, "incast"},
                                                      {FlowPattern::kStorm, "connection_storm"}};
constexpr base::Named<Verb> kOperations[] = {{Verb::kWrite, "write"},
                                             {Verb::kRead, "read"},
                                             {Verb::kSend, "send"},
                                             {Verb::kFetchAdd, "fetch_add"},
                                             {Verb::kCmpSwap, "cmp_swap"}};

struct Entry : FlowShape {
  FlowPattern pattern = FlowPattern::kFlow;
  NodeId from = 0;
  NodeId to = 0;
  std::optional<std::uint64_t> shift;
  std::optional<std::uint64_t> senders;
  StormShape storm;
};

void check_pattern_keys(const Entry& entry, const Node& node) {
  struct Use {
    std::string_view key;
    bool applies;
    bool needed = false;
  };
  const FlowPattern pattern = entry.pattern;
  const std::string_view name = base::name_of(kFlowPatterns, pattern);
  const bool storm = pattern == FlowPattern::kStorm;
  const Use uses[] = {{"from", pattern == FlowPattern::kFlow, true},
                      {"to", pattern != FlowPattern::kPermutation, true},
                      {"shift", pattern == FlowPattern::kPermutation},
                      {"senders", pattern == FlowPattern::kIncast || storm},
                      {"op", !storm},
                      {"size", !storm},
                      {"count", !storm},
                      {"depth", !storm},
                      {"qp", !storm},
                      {"connections", storm, true},
                      {"port", storm},
                      {"backlog", storm},
                      {"interval", storm},
                      {"hold", storm}};
  for (const Use& use : uses) {
    const NodePtr given = node.find(use.key);
    if (given && !use.applies) given->fail(fmt::format("pattern {} has no use for '{}'", name, use.key));
    if (!given && use.applies && use.needed)
      node.fail(fmt::format("pattern {} needs the key '{}'", name, use.key));
  }
}

void check_entry(Entry& entry, const Node& node, const Scope& scope) {
  entry.where = node.where;
  check_pattern_keys(entry, node);
  const std::uint64_t hosts = scope.network->topology.host_count();
  if (entry.pattern == FlowPattern::kFlow && entry.from == entry.to)
    node.at_or_self("to").fail("a flow needs two different hosts");
  if (entry.shift && *entry.shift % hosts == 0) {
    node.at_or_self("shift").fail(
        fmt::format("with {} hosts, a shift of {} has each send to itself", hosts, *entry.shift));
  }
  if (entry.senders && *entry.senders >= hosts) {
    node.at_or_self("senders").fail(
        fmt::format("{} senders, but there are only {} other hosts", *entry.senders, hosts - 1));
  }
  if (entry.pattern == FlowPattern::kStorm) {
    if (!entry.expect.name.empty() && !entry.expect.is_any())
      node.at_or_self("expect").fail("a storm's only 'expect' is 'any'");
    return;
  }
  const bool atomic = entry.verb == Verb::kFetchAdd || entry.verb == Verb::kCmpSwap;
  if (!atomic && !node.find("size")) node.fail("traffic needs the key 'size'");
  if (atomic && node.find("size") && entry.size != transport::kAtomicSize)
    node.at_or_self("size").fail("an atomic has 8 bytes");
  if (atomic) entry.size = transport::kAtomicSize;
}

// The first so many hosts other than the entry's `to`.
std::vector<NodeId> senders_of(const Entry& entry, NodeId hosts) {
  std::vector<NodeId> senders;
  for (NodeId i = 0; i < entry.senders.value_or(hosts - 1); ++i) senders.push_back(i < entry.to ? i : i + 1);
  return senders;
}

StormShape storm_of(const Entry& entry, NodeId hosts) {
  StormShape storm = entry.storm;
  storm.where = entry.where;
  storm.to = entry.to;
  storm.clients = senders_of(entry, hosts);
  storm.start = entry.start;
  storm.tolerates_failures = entry.expect.is_any();
  return storm;
}

Record<StormShape> storm_keys() {
  return Record<StormShape>("storm")
      .key("connections", &StormShape::connections, integer(1, kMostConnections),
           "connection_storm: how many in all; the senders take turns")
      .key("port", &StormShape::port, integer(1, 65535), "connection_storm: the server's port")
      .by_default("7471")
      .key("backlog", &StormShape::backlog, integer(1, UINT32_MAX),
           "connection_storm: requests that may wait for the server")
      .by_default(std::to_string(driver::ListenParam().backlog))
      .key("interval", &StormShape::interval, duration(),
           "connection_storm: from the start of one to that of the next")
      .by_default("0")
      .key("hold", &StormShape::hold, duration(),
           "connection_storm: how long each stays up; by default until all are set up");
}

void add_flows(const Entry& entry, NodeId hosts, std::vector<Flow>& flows) {
  const auto shape = std::make_shared<const FlowShape>(entry);
  if (entry.pattern == FlowPattern::kFlow) {
    flows.push_back({entry.from, entry.to, shape});
  } else if (entry.pattern == FlowPattern::kPermutation) {
    const auto shift = static_cast<NodeId>(entry.shift.value_or(hosts / 2) % hosts);
    for (NodeId from = 0; from < hosts; ++from) flows.push_back({from, (from + shift) % hosts, shape});
  } else {
    for (const NodeId from : senders_of(entry, hosts)) flows.push_back({from, entry.to, shape});
  }
  if (flows.size() > kMostFlows)
    throw InputError(entry.where, fmt::format("traffic exceeds the limit of {} flows", kMostFlows));
}

}  // namespace

Type<TrafficPlan> traffic_list() {
  struct Attributes {
    QpSettings settings;
  };
  const auto attributes =
      Record<Attributes>("flow attributes")
          .include(attribute_keys(AttributeUse::kConnect), &Attributes::settings, true)
          .type()
          .then([](Attributes given, const Node& /*node*/) { return std::move(given.settings); });
  const Type<Entry> entry =
      Record<Entry>("traffic")
          .key("pattern", &Entry::pattern, value_of("pattern", kFlowPatterns), "Who sends to whom")
          .by_default("flow")
          .key("from", &Entry::from, host(), "flow: the requester")
          .key("to", &Entry::to, host(), "The responder or server; not for a permutation")
          .key("shift", &Entry::shift, integer(0, UINT32_MAX),
               "permutation: host i sends to host (i + shift) mod n; by default n / 2")
          .key("senders", &Entry::senders, integer(1, UINT32_MAX),
               "incast and connection_storm: the first so many other hosts; by default all")
          .key("op", &Entry::verb, value_of("operation", kOperations), "What each request does")
          .by_default("write")
          .key("size", &Entry::size, size(0, kLargestMessage),
               "Of each request, at most 2GiB; for more, use `count`")
          .key("count", &Entry::count, integer(1, kMostRepeats), "Requests per flow")
          .by_default("1")
          .key("depth", &Entry::depth, integer(1, kDeepestQueue), "Requests outstanding at once")
          .by_default("256")
          .key("start", &Entry::start, duration(), "When the first is posted")
          .by_default("0")
          .key("qp", &Entry::settings, attributes, "Attributes of the QPs at both ends")
          .key("expect", &Entry::expect,
               Outcomes().add(driver::kWcStatuses).expected("completion status", {"IBV_WC_"}),
               "How each flow ends; by default SUCCESS, or `any` if the scenario allows for `qp_errors`")
          .include(storm_keys(), &Entry::storm)
          .finally(check_entry)
          .type();
  return list_of(entry).then([](const std::vector<Entry>& entries, const Node& /*node*/, const Scope& scope) {
    const NodeId hosts = scope.network->topology.host_count();
    TrafficPlan plan;
    for (const Entry& one : entries) {
      if (one.pattern == FlowPattern::kStorm) {
        plan.storms.push_back(storm_of(one, hosts));
      } else {
        add_flows(one, hosts, plan.flows);
      }
    }
    return plan;
  });
}

}  // namespace rdmasim::scenarios
