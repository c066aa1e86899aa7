#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "scenarios/language/csv_flows.h"
#include "scenarios/language/hpcc_files.h"
#include "scenarios/language/scalars.h"
#include "scenarios/language/traffic_patterns.h"

namespace rdmasim::scenarios {
namespace {

constexpr std::uint64_t kMostConnections = 1'000'000;
// A card's own limit may be lower.
constexpr std::uint64_t kDeepestQueue = 32735;

// Each list of keys starts and ends with a space.
struct PatternRow {
  FlowPattern value;
  std::string_view name;
  std::string_view needs;
  std::string_view takes;
  bool makes_flows = true;
};

constexpr std::string_view kKeysOfAll = " pattern start ";
constexpr std::string_view kKeysOfFlows = " op size count depth priority qp expect ";
constexpr PatternRow kFlowPatterns[] = {
    {FlowPattern::kFlow, "flow", " from to ", ""},
    {FlowPattern::kPermutation, "permutation", "", " shift hosts interval "},
    {FlowPattern::kIncast, "incast", " to ", " senders interval "},
    {FlowPattern::kAllToAll, "all_to_all", "", " hosts interval "},
    {FlowPattern::kRingAllReduce, "ring_all_reduce", "", " hosts "},
    {FlowPattern::kPingPong, "ping_pong", " from to ", ""},
    {FlowPattern::kPoisson, "poisson", " load duration ", " sizes hosts to "},
    {FlowPattern::kNvme, "nvme", " to ", " senders op size count depth io_queues queue_size ", false},
    {FlowPattern::kStorm, "connection_storm", " to connections ",
     " senders port backlog interval hold expect ", false}};

void check_pattern_keys(const TrafficEntry& entry, const Node& node) {
  const PatternRow& row = *std::ranges::find(kFlowPatterns, entry.pattern, &PatternRow::value);
  const std::string allowed =
      fmt::format("{}{}{}{}", kKeysOfAll, row.makes_flows ? kKeysOfFlows : "", row.needs, row.takes);
  for (const auto& [key, value] : node.entries) {
    if (allowed.find(" " + key->text + " ") == std::string::npos)
      value->fail(fmt::format("pattern {} has no use for '{}'", row.name, key->text));
  }
  for (std::size_t start = 1; start < row.needs.size(); start = row.needs.find(' ', start) + 1) {
    const std::string_view key = row.needs.substr(start, row.needs.find(' ', start) - start);
    if (!node.find(key)) node.fail(fmt::format("pattern {} needs the key '{}'", row.name, key));
  }
}

void check_hosts(const TrafficEntry& entry, const Node& node, std::uint64_t all_hosts) {
  const std::uint64_t hosts = entry.hosts.value_or(all_hosts);
  if (hosts > all_hosts)
    node.at_or_self("hosts").fail(fmt::format("{} hosts, but there are only {}", hosts, all_hosts));
  if (node.find("from") && entry.from == entry.to)
    node.at_or_self("to").fail("a flow needs two different hosts");
  if (entry.shift && *entry.shift % hosts == 0) {
    node.at_or_self("shift").fail(
        fmt::format("with {} hosts, a shift of {} has each send to itself", hosts, *entry.shift));
  }
  if (entry.senders && *entry.senders >= hosts) {
    node.at_or_self("senders").fail(
        fmt::format("{} senders, but there are only {} other hosts", *entry.senders, hosts - 1));
  }
}

void check_requests(TrafficEntry& entry, const Node& node) {
  using Verb = PostStep::Verb;
  const bool atomic = entry.verb == Verb::kFetchAdd || entry.verb == Verb::kCmpSwap;
  const bool waits = entry.pattern == FlowPattern::kPingPong || entry.pattern == FlowPattern::kRingAllReduce;
  if (entry.pattern == FlowPattern::kNvme) {
    if (atomic || entry.verb == Verb::kSend) node.at_or_self("op").fail("NVMe's 'op' is read or write");
    return;
  }
  if (waits && (atomic || entry.verb == Verb::kRead))
    node.at_or_self("op").fail("each host waits for the other's message, so 'op' is write or send");
  if (node.find("sizes") && (atomic || node.find("size")))
    node.at_or_self("sizes").fail("'sizes' goes with neither 'size' nor an atomic");
  if (!atomic && !node.find("size") && !node.find("sizes")) node.fail("traffic needs the key 'size'");
  if (atomic && node.find("size") && entry.size != transport::kAtomicSize)
    node.at_or_self("size").fail("an atomic has 8 bytes");
  if (atomic) entry.size = transport::kAtomicSize;
  if ((waits || entry.pattern == FlowPattern::kPoisson) && node.find("size") && entry.size == 0)
    node.at_or_self("size").fail("this pattern needs a size above 0");
}

void check_entry(TrafficEntry& entry, const Node& node, const Scope& scope) {
  entry.where = node.where;
  entry.settings_as_given = node.find("qp");
  check_pattern_keys(entry, node);
  check_hosts(entry, node, scope.network->topology.host_count());
  if (entry.pattern != FlowPattern::kStorm) {
    check_requests(entry, node);
  } else if (!entry.expect.name.empty() && !entry.expect.is_any()) {
    node.at_or_self("expect").fail("a storm's only 'expect' is 'any'");
  }
}

Record<StormShape> storm_keys() {
  return Record<StormShape>("storm")
      .key("connections", &StormShape::connections, integer(1, kMostConnections),
           "connection_storm: how many in all; the senders take turns")
      .key("port", &StormShape::port, port_number(), "connection_storm: the server's port")
      .by_default("7471")
      .key("backlog", &StormShape::backlog, integer(1, UINT32_MAX),
           "connection_storm: requests that may wait for the server")
      .by_default(std::to_string(verbs::ListenParam().backlog))
      .key("hold", &StormShape::hold, duration(),
           "connection_storm: how long each stays up; by default until all are set up");
}

Type<QpSettings> flow_attributes() {
  struct Attributes {
    QpSettings settings;
  };
  return Record<Attributes>("flow attributes")
      .include(attribute_keys(AttributeUse::kConnect), &Attributes::settings, true)
      .type()
      .then([](Attributes given, const Node& /*node*/) { return std::move(given.settings); });
}

Type<TrafficEntry> entry_keys() {
  using Entry = TrafficEntry;
  const auto load = probability().then([](double given, const Node& node) {
    if (given == 0) node.fail("it must be above 0");
    return given;
  });
  return Record<Entry>("traffic")
      .key("pattern", &Entry::pattern, value_of("pattern", kFlowPatterns), "Who sends to whom")
      .by_default("flow")
      .key("from", &Entry::from, host(), "flow and ping_pong: the requester")
      .key("to", &Entry::to, host(),
           "The responder, server or target; for poisson, by default any other host")
      .key("shift", &Entry::shift, integer(0, UINT32_MAX),
           "permutation: host i sends to host (i + shift) mod n; by default n / 2")
      .key("senders", &Entry::senders, integer(1, UINT32_MAX),
           "incast, nvme and connection_storm: the first so many other hosts; by default all")
      .key("hosts", &Entry::hosts, integer(2, UINT32_MAX),
           "permutation, all_to_all, ring_all_reduce and poisson: only the first so many take part")
      .key("op", &Entry::verb, value_of("operation", kFlowOperations), "What each request does")
      .by_default("write")
      .key("size", &Entry::size, size(0, kLargestMessage),
           "Of each request, or of the vector that a ring reduces; at most 2GiB")
      .key("count", &Entry::count, integer(1, kMostRepeats), "Requests per flow, or reductions")
      .by_default("1")
      .key("depth", &Entry::depth, integer(1, kDeepestQueue), "Requests outstanding at once")
      .by_default("256")
      .key("start", &Entry::start, duration(),
           "The wait before the first post, from when the first flows are connected")
      .by_default("0")
      .key("interval", &Entry::interval, duration(),
           "From the start of one flow or connection to that of the next")
      .by_default("0")
      .key("priority", &Entry::priority, bits(3),
           "The Ethernet priority, by DSCP and VLAN tag, or the service level")
      .key("load", &Entry::load, load,
           "poisson: payload as a share of each sender's link rate, or of the rate of `to`")
      .key("duration", &Entry::duration, duration(), "poisson: for how long flows arrive")
      .key("sizes", &Entry::sizes, flow_sizes(),
           "poisson: in place of `size`, a distribution; pairs of a size and the share of flows up to it, or "
           "a file of them")
      .unkept_key("io_queues", integer(1, 1024), "nvme: as in `nvme_connect`")
      .unkept_key("queue_size", integer(wire::kNvmeSmallestQueue, 1024), "nvme: the same")
      .unkept_key("csv", included_file(), "A flow for each row of this table; the entry's other keys fill in")
      .unkept_key("hpcc", included_file(), "The same for a flow file of the HPCC simulator")
      .key("qp", &Entry::settings, flow_attributes(), "Attributes of the QPs at both ends")
      .key("expect", &Entry::expect, completion_status(),
           "How each flow ends; by default SUCCESS, or `any` if the scenario allows for `qp_errors`")
      .include(storm_keys(), &Entry::storm)
      .finally(check_entry)
      .type();
}

// The rows of the file that an entry names, each filled in from the entry; or else the entry itself.
std::vector<FlowRow> rows_in(const NodePtr& item, const Scope& scope) {
  const NodePtr csv = item->find("csv");
  const NodePtr file = csv ? csv : item->find("hpcc");
  if (!file) return {{item}};
  const IncludedFile included = included_file().read(*file, {});
  std::vector<FlowRow> rows;
  if (csv) {
    rows = csv_flows(included);
  } else {
    for (NodePtr& entry : hpcc_flows(included, *scope.warnings)) rows.push_back({std::move(entry)});
  }
  if (rows.empty()) throw InputError(Location::whole(included.name), "it has no flows");
  const NodePtr common = without_entry(*item, csv ? "csv" : "hpcc");
  for (FlowRow& row : rows) row.entry = merged(common, row.entry);
  return rows;
}

// `first` is the first row's place among the flows.
void add_what_only_tables_say(const std::vector<FlowRow>& rows, std::size_t first, std::vector<Flow>& flows) {
  std::set<std::size_t> leaders;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const FlowRow& row = rows[i];
    if (!row.follows && row.extra_start == 0) continue;
    if (flows.size() != first + rows.size())
      row.entry->fail("'follows' and 'plus_ps' need each row to be one flow");
    Flow& flow = flows[first + i];
    flow.start += row.extra_start;
    if (!row.follows) continue;
    flow.follows = first + *row.follows;
    flow.goes_first = row.goes_first;
    const Flow& leader = flows[*flow.follows];
    const bool sends_data =
        leader.shape->verb == PostStep::Verb::kWrite || leader.shape->verb == PostStep::Verb::kSend;
    if (leader.to != flow.from || !sends_data || leader.shape->size == 0)
      row.entry->fail(
          "follows: that flow must write or send at least a byte to the host that this one is from");
    if (!leaders.insert(*flow.follows).second)
      row.entry->fail("follows: another flow follows that one already");
  }
}

}  // namespace

Type<TrafficPlan> traffic_list() {
  const Type<TrafficEntry> entry = entry_keys();
  return {list_of(entry).shape, [entry](const Node& list, const Scope& scope) {
            if (!list.is_list() && !list.is_null())
              list.fail("expected a list, but this is " + list.described());
            TrafficPlan plan;
            for (const NodePtr& item : list.items) {
              const std::vector<FlowRow> rows = rows_in(item, scope);
              const std::size_t first = plan.flows.size();
              for (const FlowRow& row : rows)
                add_to_plan(entry.read(*row.entry, scope), *row.entry, scope, plan);
              add_what_only_tables_say(rows, first, plan.flows);
            }
            return plan;
          }};
}

}  // namespace rdmasim::scenarios
