#include "scenarios/language/network_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/base/number.h"
#include "models/fabric/routing.h"

namespace rdmasim::scenarios {
namespace {

using fabric::NodeId;
using Layout = NetworkPlan::Layout;

constexpr std::uint32_t kUnicastLids = 0xbfff;
// SimAI's topology generator gives NVLink this rate.
constexpr std::uint64_t kScaleUpRate = 2'880'000'000'000;

// 7 for "h7".
std::optional<std::uint32_t> host_number(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const auto number = base::number_in<std::uint32_t>(name.substr(1));
  return number && name == fmt::format("h{}", *number) ? number : std::nullopt;
}

void check_limit(std::uint64_t count, std::uint64_t limit, std::string_view what, const Location& where) {
  if (count > limit) throw InputError(where, fmt::format("{} {} exceed the limit of {}", count, what, limit));
}

class Planner {
 public:
  Planner(const NetworkPlan& plan, const std::vector<Name>& named, const Location& scenario)
      : plan_(plan),
        shape_(plan.topology),
        named_(named),
        where_(shape_.where.source ? shape_.where : scenario) {}

  fabric::Config lay_out() {
    if (shape_.layout == Layout::kExplicit) {
      lay_out_explicit();
    } else {
      lay_out_regular();
    }
    const fabric::Topology& topology = config_.topology;
    config_.link_layer = is_infiniband() ? wire::LinkLayer::kInfiniband : wire::LinkLayer::kEthernet;
    config_.iwarp = plan_.transport == NetworkPlan::Transport::kIwarp;
    if (config_.is_infiniband()) {
      std::uint64_t lids = topology.switch_count();
      for (NodeId host = 0; host < topology.host_count(); ++host) lids += topology.port_count(host);
      check_limit(lids, kUnicastLids, "LIDs", where_);
    }
    config_.hosts.assign(topology.host_count(), {.link_mtu = plan_.link_mtu});
    config_.buffers.resize(topology.switch_count(), plan_.buffer);
    config_.pfc = plan_.pfc;
    config_.switches = plan_.switches;
    if (plan_.vlan) config_.vlan = plan_.vlan->id;
    if (plan_.sl_to_vl) config_.sl_to_vl = *plan_.sl_to_vl;
    return std::move(config_);
  }

 private:
  bool is_infiniband() const { return plan_.transport == NetworkPlan::Transport::kInfiniband; }

  std::uint64_t count_hosts() const {
    switch (shape_.layout) {
      case Layout::kDirect: return 2;
      case Layout::kFatTree: return std::uint64_t{shape_.k} * shape_.k * shape_.k / 4;
      case Layout::kLeafSpine: return std::uint64_t{shape_.leaves} * shape_.hosts_per_leaf;
      case Layout::kClos:
        return std::uint64_t{shape_.clos.pods} * shape_.clos.edges_per_pod * shape_.hosts_per_leaf;
      case Layout::kRails: return std::uint64_t{shape_.rails.servers} * shape_.rails.gpus;
      default: return shape_.hosts.value_or(std::max<std::size_t>(named_.size(), 2));
    }
  }

  // A host named hN is one of the numbered hosts if there are that many.
  void add_hosts(std::uint64_t count) {
    if (named_.size() > count) {
      throw InputError(named_[count].where,
                       fmt::format("the topology has room for {} hosts, and this is one more", count));
    }
    std::set<std::uint32_t> numbers;
    for (const Name& host : named_) {
      if (const auto number = host_number(host.text)) numbers.insert(*number);
    }
    std::uint64_t numbered = count - (named_.size() - numbers.size());
    for (; !numbers.empty() && *numbers.rbegin() >= numbered; --numbered) numbers.erase(*numbers.rbegin());

    const std::uint8_t named_ports = plan_.ports.value_or(is_infiniband() ? 2 : 1);
    for (const Name& host : named_) {
      if (host_number(host.text).value_or(UINT32_MAX) < numbered) continue;
      config_.topology.add_host(host.text);
      ports_.push_back(named_ports);
    }
    for (std::uint32_t number = 0; number < numbered; ++number) {
      config_.topology.add_host(fmt::format("h{}", number));
      ports_.push_back(numbers.contains(number) ? named_ports : plan_.ports.value_or(1));
    }
  }

  // A fat tree's limit on k keeps it within these two.
  void check_size(std::uint64_t hosts) const {
    std::uint64_t switches = std::uint64_t{shape_.leaves} + shape_.spines;
    std::uint64_t links = std::uint64_t{shape_.leaves} * shape_.spines;
    if (shape_.layout == Layout::kClos) {
      const fabric::Clos& clos = shape_.clos;
      switches = std::uint64_t{clos.pods} * (clos.edges_per_pod + clos.aggs_per_pod) + clos.cores;
      links = clos.pods * (std::uint64_t{clos.edges_per_pod} * clos.aggs_per_pod + clos.cores);
    } else if (shape_.layout == Layout::kRails) {
      switches = shape_.rails.servers + shape_.rails.leaves() + shape_.rails.spines;
      links = shape_.rails.leaves() * shape_.rails.spines + hosts;
    }
    check_limit(switches, kMostSwitches, "switches", where_);
    check_limit(links + hosts, kMostLinks, "links", where_);
  }

  void lay_out_regular() {
    const std::uint64_t hosts = count_hosts();
    check_limit(hosts, kMostHosts, "hosts", where_);
    if (hosts < 2) throw InputError(where_, "a network needs at least two hosts");
    check_size(hosts);
    add_hosts(hosts);
    fabric::Topology& topology = config_.topology;
    const fabric::Cable cable{plan_.rate, plan_.delay};
    const fabric::Cable uplink{shape_.uplink_rate.value_or(plan_.rate), plan_.delay};
    if (shape_.layout == Layout::kFatTree) {
      fabric::build_fat_tree(topology, ports_, cable, shape_.k);
    } else if (shape_.layout == Layout::kLeafSpine) {
      fabric::build_leaf_spine(topology, ports_, cable, uplink, shape_.leaves, shape_.spines);
    } else if (shape_.layout == Layout::kClos) {
      fabric::build_clos(topology, ports_, cable, uplink, shape_.clos);
    } else if (shape_.layout == Layout::kRails) {
      const fabric::Cable scale_up{shape_.scale_up.rate.value_or(kScaleUpRate),
                                   shape_.scale_up.delay.value_or(plan_.delay)};
      fabric::build_rails(topology, cable, uplink, scale_up, shape_.rails);
    } else if (shape_.layout != Layout::kStar && hosts == 2) {
      fabric::build_direct(topology, ports_, cable);
    } else {
      fabric::build_star(topology, ports_, cable);
    }
  }

  // The hosts are the named ones, and the hN that links mention.
  void add_explicit_nodes() {
    std::set<std::string> declared;
    for (const Name& host : named_) declared.insert(host.text);
    for (const NetworkPlan::Switch& node : shape_.switches) {
      if (!declared.insert(node.name.text).second) {
        throw InputError(node.name.where,
                         fmt::format("the name {} is already taken", quoted(node.name.text)));
      }
    }
    std::set<std::uint32_t> numbers;
    for (const NetworkPlan::Link& link : shape_.links) {
      for (const Name& end : link.between) {
        if (const auto number = host_number(end.text); number && !declared.contains(end.text))
          numbers.insert(*number);
      }
    }
    for (const Name& host : named_) {
      if (const auto number = host_number(host.text)) {
        numbers.insert(*number);
      } else {
        ids_[host.text] = config_.topology.add_host(host.text);
      }
    }
    for (const std::uint32_t number : numbers) {
      const std::string name = fmt::format("h{}", number);
      ids_[name] = config_.topology.add_host(name);
    }
    for (const NetworkPlan::Switch& node : shape_.switches) {
      ids_[node.name.text] = config_.topology.add_switch(node.name.text);
      config_.buffers.push_back(node.buffer.value_or(plan_.buffer));
    }
  }

  NodeId find_end(const Name& end) const {
    const fabric::Topology& topology = config_.topology;
    const auto found = ids_.find(end.text);
    if (found == ids_.end()) {
      std::vector<std::string> known;
      for (const auto& [name, id] : ids_) known.push_back(name);
      throw InputError(end.where, unknown_name("host or switch", end.text, known));
    }
    if (topology.is_host(found->second) && topology.port_count(found->second) == fabric::kPortsPerHost) {
      throw InputError(end.where,
                       fmt::format("host {} has two ports, and this is its third link", quoted(end.text)));
    }
    return found->second;
  }

  void lay_out_explicit() {
    check_limit(shape_.switches.size(), kMostSwitches, "switches", where_);
    check_limit(shape_.links.size(), kMostLinks, "links", where_);
    add_explicit_nodes();
    fabric::Topology& topology = config_.topology;
    check_limit(topology.host_count(), kMostHosts, "hosts", where_);
    for (const NetworkPlan::Link& link : shape_.links) {
      const NodeId a = find_end(link.between[0]);
      const NodeId b = find_end(link.between[1]);
      if (a == b) throw InputError(link.where, "a link needs two different ends");
      topology.connect(a, b, {link.rate.value_or(plan_.rate), link.delay.value_or(plan_.delay)});
    }
    if (topology.host_count() < 2) throw InputError(where_, "a network needs at least two hosts");
    if (const std::optional<NodeId> host = fabric::find_unreachable_host(topology)) {
      throw InputError(where_, fmt::format("the topology is disconnected: there is no path between {} and {}",
                                           quoted(topology.name(0)), quoted(topology.name(*host))));
    }
  }

  const NetworkPlan& plan_;
  const NetworkPlan::Topology& shape_;
  const std::vector<Name>& named_;
  Location where_;
  fabric::Config config_;
  fabric::CabledPorts ports_;
  std::map<std::string, NodeId> ids_;
};

NodeId host_named(const Name& name, const fabric::Topology& topology) {
  std::vector<std::string> names;
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    if (topology.name(host) == name.text) return host;
    names.push_back(topology.name(host));
  }
  throw InputError(name.where, unknown_name("host", name.text, names));
}

}  // namespace

fabric::Config lay_out_network(const NetworkPlan& plan, const std::vector<Name>& named,
                               const Location& scenario) {
  fabric::Config config = Planner(plan, named, scenario).lay_out();
  if (!plan.subnet_administrator.empty())
    config.subnet_administrator = host_named(plan.subnet_administrator, config.topology);
  return config;
}

void check_linked(const fabric::Topology& topology, NodeId a, NodeId b, const Location& where) {
  if (!topology.links_between(a, b).empty()) return;
  throw InputError(where, fmt::format("there is no link between {} and {}", quoted(topology.name(a)),
                                      quoted(topology.name(b))));
}

}  // namespace rdmasim::scenarios
