#include "models/fabric/topology.h"

#include <algorithm>
#include <utility>

#include "sim/invariant.h"

namespace rdmasim::fabric {
namespace {

// Returns the first of the new switches.
NodeId add_switches(Topology& topology, const std::string& prefix, std::uint32_t count) {
  const NodeId first = topology.node_count();
  for (std::uint32_t i = 0; i < count; ++i) topology.add_switch(prefix + std::to_string(i));
  return first;
}

// Spreads the hosts evenly, consecutive ones on the same switch.
void attach_hosts(Topology& topology, const CabledPorts& ports, Cable cable, NodeId first_switch,
                  std::uint32_t switches) {
  const std::uint32_t per_switch = topology.host_count() / switches;
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    for (unsigned port = 0; port < ports[host]; ++port) {
      topology.connect(host, first_switch + host / per_switch, cable);
    }
  }
}

// Links each of some consecutive switches to each of some others.
void connect_all(Topology& topology, NodeId first_lower, std::uint32_t lower, NodeId first_upper,
                 std::uint32_t upper, Cable cable) {
  for (std::uint32_t i = 0; i < lower; ++i) {
    for (std::uint32_t j = 0; j < upper; ++j) topology.connect(first_lower + i, first_upper + j, cable);
  }
}

}  // namespace

NodeId Topology::add_host(std::string name) {
  sim::invariant(switch_count() == 0, "hosts must be added before switches");
  ++host_count_;
  return add_switch(std::move(name));
}

NodeId Topology::add_switch(std::string name) {
  names_.push_back(std::move(name));
  links_by_node_.emplace_back();
  return node_count() - 1;
}

void Topology::connect(NodeId a, NodeId b, Cable cable) {
  const auto plug_in = [this](NodeId node) {
    links_by_node_[node].push_back(static_cast<std::uint32_t>(links_.size()));
    return LinkEnd{node, port_count(node)};
  };
  links_.push_back({plug_in(a), plug_in(b), cable});
}

std::vector<std::size_t> Topology::links_between(NodeId a, NodeId b) const {
  std::vector<std::size_t> found;
  for (const std::uint32_t index : links_of(port_count(a) < port_count(b) ? a : b)) {
    const Link& link = links_[index];
    if (std::minmax(link.a.node, link.b.node) == std::minmax(a, b)) found.push_back(index);
  }
  return found;
}

void build_direct(Topology& topology, const CabledPorts& ports, Cable cable) {
  for (unsigned port = 0; port < std::max(ports[0], ports[1]); ++port) topology.connect(0, 1, cable);
}

void build_star(Topology& topology, const CabledPorts& ports, Cable cable) {
  attach_hosts(topology, ports, cable, add_switches(topology, "switch", 1), 1);
}

void build_fat_tree(Topology& topology, const CabledPorts& ports, Cable cable, std::uint32_t k) {
  const std::uint32_t half = k / 2;
  const NodeId edges = add_switches(topology, "edge", k * half);
  const NodeId aggregations = add_switches(topology, "agg", k * half);
  const NodeId cores = add_switches(topology, "core", half * half);
  attach_hosts(topology, ports, cable, edges, k * half);
  for (std::uint32_t index = 0; index < k * half; ++index) {
    const std::uint32_t in_pod = index % half;
    for (std::uint32_t i = 0; i < half; ++i) {
      topology.connect(edges + index, aggregations + index - in_pod + i, cable);
      topology.connect(aggregations + index, cores + in_pod * half + i, cable);
    }
  }
}

void build_leaf_spine(Topology& topology, const CabledPorts& ports, Cable cable, Cable uplink,
                      std::uint32_t leaves, std::uint32_t spines) {
  const NodeId first_leaf = add_switches(topology, "leaf", leaves);
  const NodeId first_spine = add_switches(topology, "spine", spines);
  attach_hosts(topology, ports, cable, first_leaf, leaves);
  connect_all(topology, first_leaf, leaves, first_spine, spines, uplink);
}

void build_clos(Topology& topology, const CabledPorts& ports, Cable cable, Cable uplink, const Clos& shape) {
  const NodeId edges = add_switches(topology, "edge", shape.pods * shape.edges_per_pod);
  const NodeId aggregations = add_switches(topology, "agg", shape.pods * shape.aggs_per_pod);
  const NodeId cores = add_switches(topology, "core", shape.cores);
  attach_hosts(topology, ports, cable, edges, shape.pods * shape.edges_per_pod);
  const std::uint32_t share = shape.cores / shape.aggs_per_pod;
  for (std::uint32_t pod = 0; pod < shape.pods; ++pod) {
    const NodeId first_agg = aggregations + pod * shape.aggs_per_pod;
    connect_all(topology, edges + pod * shape.edges_per_pod, shape.edges_per_pod, first_agg,
                shape.aggs_per_pod, uplink);
    for (std::uint32_t i = 0; i < shape.aggs_per_pod; ++i)
      connect_all(topology, first_agg + i, 1, cores + i * share, share, uplink);
  }
}

void build_rails(Topology& topology, Cable cable, Cable uplink, Cable scale_up, const Rails& shape) {
  const auto leaves = static_cast<std::uint32_t>(shape.leaves());
  const NodeId first_server = add_switches(topology, "scale_up", shape.servers);
  const NodeId first_leaf = add_switches(topology, "leaf", leaves);
  const NodeId first_spine = add_switches(topology, "spine", shape.spines);
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    const std::uint32_t server = host / shape.gpus;
    topology.connect(host, first_leaf + server / shape.servers_per_leaf * shape.gpus + host % shape.gpus,
                     cable);
    topology.connect(host, first_server + server, scale_up);
  }
  connect_all(topology, first_leaf, leaves, first_spine, shape.spines, uplink);
}

}  // namespace rdmasim::fabric
