#include <fmt/core.h>

#include <algorithm>

#include "scenarios/language/scalars.h"
#include "scenarios/language/traffic_jobs.h"
#include "scenarios/language/traffic_patterns.h"
#include "scenarios/language/traffic_ranks.h"
#include "scenarios/language/traffic_tables.h"

namespace rdmasim::scenarios {
namespace {

constexpr std::uint64_t kMostConnections = 1'000'000;
constexpr std::uint32_t kUsualDepth = 256;
// A card's own limit may be lower.
constexpr std::uint64_t kDeepestQueue = 32735;
// The receiver of a scheduled flow keeps twice as many receives posted.
constexpr std::uint64_t kDeepestScheduledQueue = 4096;

// Each list of keys starts and ends with a space.
struct PatternRow {
  FlowPattern value;
  std::string_view name;
  std::string_view needs;
  std::string_view takes;
  bool makes_flows = true;
};

constexpr std::string_view kKeysOfAll = " pattern start name after ";
constexpr std::string_view kKeysOfFlows = " op size count depth priority qp expect ";
constexpr PatternRow kFlowPatterns[] = {
    {FlowPattern::kFlow, "flow", " from to ", ""},
    {FlowPattern::kPermutation, "permutation", "", " shift hosts ranks interval "},
    {FlowPattern::kIncast, "incast", " to ", " senders interval "},
    {FlowPattern::kAllToAll, "all_to_all", "", " hosts ranks interval qps channels slice "},
    {FlowPattern::kRingAllReduce, "ring_all_reduce", "", " hosts ranks "},
    {FlowPattern::kAllReduce, "all_reduce", "", " hosts ranks qps channels slice algorithm "},
    {FlowPattern::kAllGather, "all_gather", "", " hosts ranks qps channels slice algorithm "},
    {FlowPattern::kReduceScatter, "reduce_scatter", "", " hosts ranks qps channels slice algorithm "},
    {FlowPattern::kBroadcast, "broadcast", "", " hosts ranks qps channels slice algorithm "},
    {FlowPattern::kPingPong, "ping_pong", " from to ", ""},
    {FlowPattern::kPoisson, "poisson", " load duration ", " sizes hosts to "},
    {FlowPattern::kNvme, "nvme", " to ", " senders op size count depth io_queues queue_size ", false},
    {FlowPattern::kStorm, "connection_storm", " to connections ",
     " senders port backlog interval hold expect ", false}};

constexpr std::string_view kKeysOfSchedules =
    " name after start ranks time_unit op depth priority qp expect ";
constexpr base::Named<FlowPattern> kScheduleFiles[] = {{FlowPattern::kGoal, "goal"},
                                                       {FlowPattern::kHtsim, "htsim"}};
constexpr base::Named<bool> kCollectiveAlgorithms[] = {{false, "ring"}, {true, "tree"}};

// Returns false if the entry names no such file.
bool check_schedule_keys(TrafficEntry& entry, const Node& node) {
  for (const auto& file : kScheduleFiles) {
    if (!node.find(file.name)) continue;
    entry.pattern = file.value;
    for (const auto& [key, value] : node.entries) {
      if (key->text != file.name && kKeysOfSchedules.find(" " + key->text + " ") == std::string::npos)
        value->fail(fmt::format("an entry with '{}' has no use for '{}'", file.name, key->text));
    }
    return true;
  }
  return false;
}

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
  if (entry.hosts && !entry.ranks.empty())
    node.at_or_self("hosts").fail("give 'hosts' or 'ranks', but not both");
  const std::uint64_t hosts = entry.ranks.empty() ? entry.hosts.value_or(all_hosts) : entry.ranks.size();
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

bool is_scheduled(const TrafficEntry& entry, const Node& node) {
  switch (entry.pattern) {
    case FlowPattern::kAllToAll:
      return node.find("qps") || node.find("channels") || node.find("slice") ||
             entry.whole_size > kLargestMessage;
    case FlowPattern::kAllReduce:
    case FlowPattern::kAllGather:
    case FlowPattern::kReduceScatter:
    case FlowPattern::kBroadcast:
    case FlowPattern::kGoal: return true;
    default: return false;
  }
}

void check_messages_arrive(const TrafficEntry& entry, const Node& node) {
  if (entry.verb != PostStep::Verb::kWrite && entry.verb != PostStep::Verb::kSend)
    node.at_or_self("op").fail("each host waits for the other's message, so 'op' is write or send");
}

void check_scheduled(TrafficEntry& entry, const Node& node, const Scope& scope) {
  check_messages_arrive(entry, node);
  if (scope.network->iwarp) {
    if (node.find("op") && entry.verb == PostStep::Verb::kWrite)
      node.at_or_self("op").fail(
          "iWARP has no write with immediate data to tell the receiver, so 'op' is send");
    entry.verb = PostStep::Verb::kSend;
  }
  if (entry.depth > kDeepestScheduledQueue)
    node.at_or_self("depth").fail(
        fmt::format("for this traffic 'depth' is at most {}", kDeepestScheduledQueue));
  if (entry.pattern == FlowPattern::kGoal) return;
  if (!node.find("size")) node.fail("traffic needs the key 'size'");
  if (entry.whole_size == 0) node.at_or_self("size").fail("this pattern needs a size above 0");
  if (entry.uses_trees && entry.pattern != FlowPattern::kAllReduce)
    node.at_or_self("algorithm").fail("as in NCCL, only all_reduce has a tree");
  if (node.find("interval"))
    node.at_or_self("interval").fail("an all-to-all that is cut into slices starts all its flows at once");
}

void check_requests(TrafficEntry& entry, const Node& node) {
  using Verb = PostStep::Verb;
  static const Type<std::uint64_t> request_size = size(0, kLargestMessage);
  try {
    if (const NodePtr given = node.find("size"))
      entry.size = static_cast<std::uint32_t>(request_size.read(*given, {}));
  } catch (const InputError& error) {
    throw error.under_key("size");
  }
  const bool atomic = entry.verb == Verb::kFetchAdd || entry.verb == Verb::kCmpSwap;
  const bool waits = entry.pattern == FlowPattern::kPingPong || entry.pattern == FlowPattern::kRingAllReduce;
  if (entry.pattern == FlowPattern::kNvme) {
    if (atomic || entry.verb == Verb::kSend) node.at_or_self("op").fail("NVMe's 'op' is read or write");
    return;
  }
  if (waits) check_messages_arrive(entry, node);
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
  entry.has_depth = node.find("depth") != nullptr;
  if (!entry.has_depth) entry.depth = kUsualDepth;
  if (!check_schedule_keys(entry, node)) check_pattern_keys(entry, node);
  check_hosts(entry, node, scope.network->topology.host_count());
  entry.is_scheduled = is_scheduled(entry, node);
  if (entry.is_scheduled) {
    check_scheduled(entry, node, scope);
  } else if (entry.pattern == FlowPattern::kHtsim) {
    check_messages_arrive(entry, node);
  } else if (entry.pattern != FlowPattern::kStorm) {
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

void add_collective_keys(Record<TrafficEntry>& record) {
  using Entry = TrafficEntry;
  record
      .key("ranks", &Entry::ranks, rank_list(),
           "Collectives, permutation, `goal` and `htsim`: the hosts that take part, in order; by default all")
      .key("algorithm", &Entry::uses_trees, value_of("algorithm", kCollectiveAlgorithms),
           "all_reduce: a ring, which is the default, or NCCL's double binary tree")
      .key("qps", &Entry::qps, integer(1, 128),
           "Collectives: each slice is divided among so many QPs; by default 1")
      .key("channels", &Entry::channels, integer(1, 64),
           "Collectives: so many rings, pairs of trees or sets of connections share the data; by default 1")
      .key("slice", &Entry::slice, size(1, 1U << 30),
           "Collectives: the most that a rank passes on at a time; by default as in NCCL");
}

void add_file_keys(Record<TrafficEntry>& record) {
  using Entry = TrafficEntry;
  const auto unit = duration(sim::kSecond).then([](sim::Time given, const Node& node) {
    if (given == 0) node.fail("it must be above 0");
    return given;
  });
  record
      .unkept_key("csv", included_file(), "A flow for each row of this table; the entry's other keys fill in")
      .unkept_key("hpcc", included_file(), "The same for a flow file of the HPCC simulator")
      .unkept_key("conweave", included_file(), "The same for a flow file of ConWeave")
      .key("htsim", &Entry::file, included_file(), "A connection matrix of htsim, with its triggers")
      .key("goal", &Entry::file, included_file(), "A GOAL schedule, as text")
      .key("time_unit", &Entry::time_unit, unit,
           "What 1 means in a `start` of `htsim` or a `calc` of `goal`; by default 1ps and 1ns");
}

Type<TrafficEntry> entry_keys() {
  using Entry = TrafficEntry;
  const auto load = probability().then([](double given, const Node& node) {
    if (given == 0) node.fail("it must be above 0");
    return given;
  });
  Record<Entry> record("traffic");
  record.unkept_key("name", name(), "For `after`, `expect`, the report and the flow table")
      .unkept_key("after", one_or_more(name()), "The entries that must end first; `start` counts from then")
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
           "Collectives, permutation and poisson: only the first so many take part")
      .key("op", &Entry::verb, value_of("operation", kFlowOperations), "What each request does")
      .by_default("write")
      .key("size", &Entry::whole_size, size(0, kLargestTransfer),
           "Of each request, at most 2GiB; of a collective's whole array; or in all_to_all, from each rank "
           "to each")
      .key("count", &Entry::count, integer(1, kMostRepeats),
           "Requests per flow, or iterations of a collective")
      .by_default("1")
      .key("depth", &Entry::depth, integer(1, kDeepestQueue),
           "Requests outstanding at once; by default 256, in a sliced collective as in NCCL, and for `goal` "
           "64")
      .key("start", &Entry::start, duration(),
           "The wait before the first post, from when the first flows are connected or `after` is met")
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
      .key("qp", &Entry::settings, flow_attributes(), "Attributes of the QPs at both ends")
      .key("expect", &Entry::expect, completion_status(),
           "How each flow ends; by default SUCCESS, or `any` if the scenario allows for `qp_errors`")
      .include(storm_keys(), &Entry::storm);
  add_collective_keys(record);
  add_file_keys(record);
  return record.finally(check_entry).type();
}

}  // namespace

Type<TrafficPlan> traffic_list() {
  const Type<TrafficEntry> entry = entry_keys();
  return {list_of(entry).shape, [entry](const Node& list, const Scope& scope) {
            if (!list.is_list() && !list.is_null())
              list.fail("expected a list, but this is " + list.described());
            TrafficPlan plan;
            for (const NodePtr& item : list.items) {
              plan.jobs.push_back({.where = item->where, .first_flow = plan.flows.size()});
              if (!add_table_to_plan(*item, entry, scope, plan))
                add_to_plan(entry.read(*item, scope), *item, scope, plan);
              plan.jobs.back().flow_count = plan.flows.size() - plan.jobs.back().first_flow;
            }
            link_jobs(list.items, plan.jobs);
            return plan;
          }};
}

}  // namespace rdmasim::scenarios
