#include <fmt/core.h>

#include "scenarios/language/hpcc_files.h"
#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using Layout = NetworkPlan::Layout;
using Topology = NetworkPlan::Topology;
using Transport = NetworkPlan::Transport;

constexpr base::Named<Transport> kTransports[] = {
    {Transport::kRoce, "roce"}, {Transport::kInfiniband, "ib"}, {Transport::kIwarp, "iwarp"}};
constexpr base::Named<Layout> kPlainLayouts[] = {{Layout::kDirect, "direct"}, {Layout::kStar, "star"}};

Type<std::uint64_t> buffer_size() {
  return size(wire::kLargestWireSize, kLargestBuffer);
}

// Reads a count, and names the limit in the error if the count exceeds it.
Type<std::uint64_t> count_up_to(std::uint64_t least, std::uint64_t limit) {
  return {
      integer(least, limit).shape,
      [limit, number = integer(least, UINT64_MAX)](const Node& node, const Scope& scope) {
        const std::uint64_t value = number.read(node, scope);
        if (value > limit)
          node.fail(fmt::format("{} exceeds the limit on a topology's size, which allows {}", value, limit));
        return value;
      }};
}

Type<NetworkPlan::Link> link() {
  using Link = NetworkPlan::Link;
  const Type<std::vector<Name>> ends = list_of(name()).then([](std::vector<Name> names, const Node& node) {
    if (names.size() != 2) node.fail("a link has two ends, as in [h0, s1]");
    return names;
  });
  const Type<Link> full =
      Record<Link>("link")
          .key("between", &Link::between, ends, "Its two ends; a host's first link is its port 1")
          .required()
          .key("rate", &Link::rate, rate(), "By default the network's")
          .key("delay", &Link::delay, duration(kLongestCable), "By default the network's")
          .type();
  return {choice_of({ends.shape, full.shape}), [ends, full](const Node& node, const Scope& scope) {
            Link given = node.is_map() ? full.read(node, scope) : Link{.between = ends.read(node, scope)};
            given.where = node.where;
            return given;
          }};
}

Record<Topology> with_uplink_rate(Record<Topology> record) {
  return record.key("uplink_rate", &Topology::uplink_rate, rate(),
                    "Of links between switches; by default the network's");
}

Type<Topology> clos_keys() {
  using fabric::Clos;
  const Type<std::uint64_t> switches = count_up_to(1, kMostSwitches);
  const auto tiers = Record<Clos>("clos")
                         .key("pods", &Clos::pods, switches,
                              "Groups in which every edge switch is linked to every aggregation switch")
                         .required()
                         .key("edges_per_pod", &Clos::edges_per_pod, switches, "Switches with hosts")
                         .required()
                         .key("aggs_per_pod", &Clos::aggs_per_pod, switches, "Aggregation switches")
                         .required()
                         .key("cores", &Clos::cores, switches,
                              "Each aggregation switch of a pod is linked to an equal share of them")
                         .required()
                         .finally([](const Clos& clos, const Node& node, const Scope& /*scope*/) {
                           if (clos.cores % clos.aggs_per_pod != 0)
                             node.at_or_self("cores").fail("it must be a multiple of 'aggs_per_pod'");
                         });
  return with_uplink_rate(Record<Topology>("clos")
                              .include(tiers, &Topology::clos)
                              .key("hosts_per_edge", &Topology::hosts_per_leaf, count_up_to(1, kMostHosts),
                                   "Hosts on each edge switch")
                              .required())
      .type({.layout = Layout::kClos});
}

Type<Topology> rails_keys() {
  using fabric::Rails;
  using Link = NetworkPlan::Link;
  const auto counts =
      Record<Rails>("rails")
          .key("servers", &Rails::servers, count_up_to(1, kMostSwitches),
               "Each has a switch of its own: scale_up0...")
          .required()
          .key("gpus", &Rails::gpus, count_up_to(1, kMostSwitches),
               "In each server; GPU i of server s is host h(s * gpus + i)")
          .required()
          .key("spines", &Rails::spines, count_up_to(1, kMostSwitches), "Switches linked to every leaf")
          .required()
          .key("servers_per_leaf", &Rails::servers_per_leaf, count_up_to(1, kMostSwitches),
               "Each group of so many servers has its own leaves; by default GPU i of every server is on "
               "leaf i")
          .finally([](Rails& rails, const Node& /*node*/, const Scope& /*scope*/) {
            if (rails.servers_per_leaf == 0) rails.servers_per_leaf = rails.servers;
          });
  const auto scale_up = Record<Link>("scale_up")
                            .key("rate", &Link::rate, rate(), "By default 2880Gbps")
                            .key("delay", &Link::delay, duration(kLongestCable), "By default the network's");
  return with_uplink_rate(Record<Topology>("rails")
                              .include(counts, &Topology::rails)
                              .key("scale_up", &Topology::scale_up, scale_up.type(),
                                   "Each GPU's link to its server's switch"))
      .type({.layout = Layout::kRails, .spreads_flows = true});
}

Type<Topology> topology_with_keys() {
  using Switch = NetworkPlan::Switch;
  const auto even = [](std::uint64_t k, const Node& node) {
    if (k % 2 != 0) node.fail("a fat tree's k must be even");
    return k;
  };
  const auto star =
      Record<Topology>("star").key("hosts", &Topology::hosts, count_up_to(2, kMostHosts), "How many");
  const auto fat_tree =
      Record<Topology>("fat_tree")
          .key("k", &Topology::k, count_up_to(2, 106).then(even), "Ports per switch; k^3 / 4 hosts")
          .required();
  const auto leaf_spine =
      Record<Topology>("leaf_spine")
          .key("leaves", &Topology::leaves, count_up_to(1, kMostSwitches), "Switches with hosts")
          .required()
          .key("spines", &Topology::spines, count_up_to(1, kMostSwitches), "Switches linked to every leaf")
          .required()
          .key("hosts_per_leaf", &Topology::hosts_per_leaf, count_up_to(1, kMostHosts), "Hosts on each leaf")
          .required();
  const auto one_switch = Record<Switch>("switch")
                              .shorthand("name")
                              .key("name", &Switch::name, name(), "Its name")
                              .required()
                              .key("buffer", &Switch::buffer, buffer_size(), "By default the network's");
  const auto take = [](Topology& topology, Topology given) { topology = std::move(given); };
  return Record<Topology>("topology")
      .key("star", take, star.type({.layout = Layout::kStar}), "One switch, named switch0")
      .key("fat_tree", take, fat_tree.type({.layout = Layout::kFatTree}),
           "Three tiers: edge0..., agg0... and core0...")
      .key("leaf_spine", take, with_uplink_rate(leaf_spine).type({.layout = Layout::kLeafSpine}),
           "Two tiers: leaf0... and spine0...")
      .key("clos", take, clos_keys(), "Three tiers of any size, named as in a fat tree")
      .key("rails", take, rails_keys(), "Servers of GPUs, each GPU on its rail's leaf and on a scale-up link")
      .key("switches", &Topology::switches, list_of(one_switch.type()), "With `links`: any topology")
      .key("links", &Topology::links, list_of(link()),
           "Each joins two switches, two hosts, or a host and a switch")
      .unkept_key("hpcc", included_file(),
                  "A topology file of the HPCC simulator; node N becomes host hN or switch sN")
      .unkept_key("simai", included_file(), "The same for SimAI; a host's link to its NVSwitch is its port 2")
      .finally([](Topology& topology, const Node& node, const Scope& /*scope*/) {
        const bool is_explicit = node.find("links") != nullptr;
        const std::size_t keys = is_explicit && node.find("switches") ? 2 : 1;
        if (node.entries.size() != keys || (!is_explicit && node.find("switches"))) {
          node.fail(
              "a topology is one of star, fat_tree, leaf_spine, clos, rails, hpcc and simai, or switches "
              "with links");
        }
        if (is_explicit) topology.layout = Layout::kExplicit;
      })
      .type();
}

Type<Topology> topology() {
  const auto plain = value_of("topology", kPlainLayouts).then([](Layout layout, const Node& /*node*/) {
    return Topology{.layout = layout};
  });
  const Type<Topology> with_keys = topology_with_keys();
  return scalar_or(plain, with_keys).then([with_keys](Topology given, const Node& node, const Scope& scope) {
    if (const NodePtr file = node.find("hpcc") ? node.find("hpcc") : node.find("simai")) {
      const auto read = node.find("hpcc") ? hpcc_topology : simai_topology;
      given = with_keys.read(*read(included_file().read(*file, {}), *scope.warnings), {});
      given.spreads_flows = true;
    }
    given.where = node.where;
    return given;
  });
}

Type<NetworkPlan::Vlan> vlan() {
  using Vlan = NetworkPlan::Vlan;
  return Record<Vlan>("vlan")
      .shorthand("id")
      .key("id", &Vlan::id, integer(0, 4094), "The VLAN ID")
      .required()
      .key("priority", &Vlan::priority, bits(3), "The priority of paths that set no `sl`")
      .by_default("0")
      .type();
}

Type<fabric::SlToVl> sl_to_vl() {
  return list_of(integer(0, fabric::kLanes - 1))
      .then([](const std::vector<std::uint64_t>& lanes, const Node& node) {
        fabric::SlToVl table{};
        if (lanes.empty() || lanes.size() > table.size())
          node.fail("the table has from 1 to 16 entries, one per service level");
        for (std::size_t sl = 0; sl < table.size(); ++sl)
          table[sl] = static_cast<std::uint8_t>(lanes[sl % lanes.size()]);
        return table;
      });
}

void check_transport_has(const NetworkPlan& plan, const Node& node) {
  if (plan.algorithm != nullptr && plan.transport != Transport::kRoce)
    node.at_or_self("congestion").fail(fmt::format("{} needs 'transport: roce'", plan.algorithm->name));
  if (plan.transport != Transport::kInfiniband) return;
  for (const std::string_view key : {"alpha", "queue_limit", "xoff", "pfc_watchdog"}) {
    const NodePtr given = node.at_or_self("switch").find(key);
    if (given) given->fail("InfiniBand's credits need fixed shares of the buffer, and it has no PFC");
  }
}

void check_network(NetworkPlan& plan, const Node& node, const Scope& /*scope*/) {
  check_transport_has(plan, node);
  if (!node.find("link_mtu")) plan.link_mtu = plan.transport == Transport::kIwarp ? 1500 : 9000;
  const bool infiniband = plan.transport == Transport::kInfiniband;
  if (infiniband && plan.vlan)
    node.at_or_self("vlan").fail("InfiniBand has no VLANs; it has a host's 'pkeys'");
  if (!infiniband && plan.sl_to_vl)
    node.at_or_self("sl_to_vl").fail("only 'transport: ib' has virtual lanes");
  if (!infiniband && !plan.subnet_administrator.empty())
    node.at_or_self("subnet_administrator").fail("only 'transport: ib' has a subnet administrator");
  if (plan.ip_version == 5) node.at_or_self("ip_version").fail("the IP version is 4 or 6");
}

}  // namespace

Type<NetworkPlan> network_keys() {
  using Plan = NetworkPlan;
  Record<Plan> record("network");
  record
      .key("transport", &Plan::transport, value_of("transport", kTransports),
           "RoCEv2, native InfiniBand, or iWARP on TCP")
      .by_default("roce")
      .key("rate", &Plan::rate, rate(),
           "Each link's data rate, after line coding; the names stand for four lanes")
      .by_default("100Gbps")
      .key("delay", &Plan::delay, duration(kLongestCable), "Each link's delay")
      .by_default("1us")
      .key("path_mtu", &Plan::path_mtu, path_mtu(),
           "By default 4096, or the largest that the link MTUs allow; iWARP goes by its MSS")
      .key("link_mtu", &Plan::link_mtu, link_mtu(), "The Ethernet MTU; by default 9000, or 1500 on iWARP")
      .key("topology", &Plan::topology, topology(), "By default direct for two hosts, and a star for more")
      .key("ports", &Plan::ports, integer(1, 2),
           "How many of each host's two ports are cabled; by default 2 for hosts named under `hosts` on "
           "InfiniBand, or else 1")
      .key("pfc", &Plan::pfc, lane_set(),
           "Ethernet switches pause their neighbours and lose nothing, or so for the listed priorities; "
           "InfiniBand always has credits")
      .by_default("true")
      .key("buffer", &Plan::buffer, buffer_size(), "Each switch's buffer; PFC headroom comes on top")
      .by_default("32MiB")
      .key("switch", &Plan::switches, switch_keys(), "How every switch forwards and shares its buffer")
      .key("ip_version", &Plan::ip_version, integer(4, 6),
           "4 or 6; by default that of the hosts' `ip`, or else 4")
      .key("vlan", &Plan::vlan, vlan(), "Ethernet: tag every frame")
      .key("grh", &Plan::grh, boolean(), "InfiniBand: give every packet a global route header")
      .by_default("false")
      .key("sl_to_vl", &Plan::sl_to_vl, sl_to_vl(),
           "InfiniBand: each service level's lane, repeated to 16; by default SL mod 8")
      .key("subnet_administrator", &Plan::subnet_administrator, name(),
           "InfiniBand: the host that answers path queries and keeps service records; by default hosts know "
           "every path");
  record.finally(check_network);
  add_congestion_keys(record);
  add_sending_keys(record);
  return record.type();
}

}  // namespace rdmasim::scenarios
