#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/time.h"

namespace rdmasim::fabric {

// Hosts come first, then switches.
using NodeId = std::uint32_t;
inline constexpr NodeId kNoNode = UINT32_MAX;

// Every adapter has two ports, numbered from 1; the second need not be cabled.
inline constexpr std::uint8_t kPortsPerHost = 2;

// One port of one host.
using EndpointId = std::uint32_t;
inline constexpr EndpointId kNoEndpoint = UINT32_MAX;

constexpr EndpointId endpoint_of(NodeId host, unsigned port) {
  return host * kPortsPerHost + port - 1;
}
constexpr NodeId host_of(EndpointId endpoint) {
  return endpoint / kPortsPerHost;
}

struct Cable {
  std::uint64_t bits_per_second = 0;
  sim::Time delay = 0;
};

// One link of a path, and the node at its far end.
struct Hop {
  Cable cable;
  NodeId to = 0;
};

struct LinkEnd {
  NodeId node = 0;
  std::uint32_t port = 1;
};

struct Link {
  LinkEnd a;
  LinkEnd b;
  Cable cable;
};

// Nodes and the links between them. A node's ports are numbered in the order of its links.
class Topology {
 public:
  NodeId add_host(std::string name);  // before any switch
  NodeId add_switch(std::string name);
  void connect(NodeId a, NodeId b, Cable cable);

  std::uint32_t node_count() const { return static_cast<std::uint32_t>(names_.size()); }
  std::uint32_t host_count() const { return host_count_; }
  std::uint32_t switch_count() const { return node_count() - host_count_; }
  bool is_host(NodeId node) const { return node < host_count_; }
  const std::string& name(NodeId node) const { return names_[node]; }
  std::uint32_t port_count(NodeId node) const {
    return static_cast<std::uint32_t>(links_by_node_[node].size());
  }
  const std::vector<Link>& links() const { return links_; }
  // Indexes into links(), in the order of the node's ports.
  const std::vector<std::uint32_t>& links_of(NodeId node) const { return links_by_node_[node]; }
  std::vector<std::size_t> links_between(NodeId a, NodeId b) const;

 private:
  std::uint32_t host_count_ = 0;
  std::vector<std::string> names_;
  std::vector<std::vector<std::uint32_t>> links_by_node_;
  std::vector<Link> links_;
};

// The builders take a topology that holds only its hosts, and how many ports of each to cable. Both ports
// of a host go to the same neighbour.
using CabledPorts = std::vector<std::uint8_t>;

void build_direct(Topology& topology, const CabledPorts& ports, Cable cable);
void build_star(Topology& topology, const CabledPorts& ports, Cable cable);
void build_fat_tree(Topology& topology, const CabledPorts& ports, Cable cable, std::uint32_t k);
void build_leaf_spine(Topology& topology, const CabledPorts& ports, Cable cable, Cable uplink,
                      std::uint32_t leaves, std::uint32_t spines);

// Three tiers. Each aggregation switch of a pod is linked to its own share of the cores.
struct Clos {
  std::uint32_t pods = 0;
  std::uint32_t edges_per_pod = 0;
  std::uint32_t aggs_per_pod = 0;
  std::uint32_t cores = 0;
};
void build_clos(Topology& topology, const CabledPorts& ports, Cable cable, Cable uplink, const Clos& shape);

// Each host is a GPU. Its first port goes to its rail's leaf, and its second to its server's own switch.
struct Rails {
  std::uint32_t servers = 0;
  std::uint32_t gpus = 0;
  std::uint32_t servers_per_leaf = 0;
  std::uint32_t spines = 0;

  std::uint64_t leaves() const {
    return (std::uint64_t{servers} + servers_per_leaf - 1) / servers_per_leaf * gpus;
  }
};
void build_rails(Topology& topology, Cable cable, Cable uplink, Cable scale_up, const Rails& shape);

}  // namespace rdmasim::fabric
