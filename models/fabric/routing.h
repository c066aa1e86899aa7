#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "models/fabric/topology.h"

namespace rdmasim::fabric {

// Where an endpoint is attached. Only switches that have hosts are numbered, as edges, which keeps tables
// small.
struct Attachment {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::uint32_t edge = kNone;
  std::uint32_t port_index = 0;  // from 0
};

// One switch's ports on the shortest paths to each edge.
//
// In a tree, a switch reaches equal runs of edges below it by one port each, and all other edges by its
// uplinks. So the table keeps a span of edges in strides, and one choice for the rest. It is then as small as
// the switch, whatever the fabric's size. An irregular fabric gets a span of all edges with a stride of 1.
class ForwardingTable {
 public:
  // From this edge on, until the next run, these port indexes lead nearer.
  struct Run {
    std::uint32_t first_edge = 0;
    std::vector<std::uint32_t> ports;
  };

  // The first run must start at edge 0.
  ForwardingTable(std::uint32_t own_edge, std::span<const Run> runs, std::uint32_t edge_count);

  std::uint32_t own_edge() const { return own_edge_; }
  // Port indexes; empty if the edge is this switch or out of reach.
  std::span<const std::uint32_t> ports_towards(std::uint32_t edge) const {
    const std::uint32_t offset = edge - span_start_;
    // Frames go up and down at random, so a branch here would often be mispredicted.
    const Choice choice = choices_[(offset / stride_ + 1) * (offset < span_size_ ? 1U : 0U)];
    return {ports_.data() + choice.first, choice.count};
  }
  std::size_t choice_count() const { return choices_.size(); }

 private:
  struct Choice {
    std::uint32_t first;
    std::uint32_t count;
  };

  Choice add_choice(const std::vector<std::uint32_t>& ports);

  std::uint32_t own_edge_;
  std::uint32_t span_start_ = 0;
  std::uint32_t span_size_ = 0;
  std::uint32_t stride_ = 1;
  std::vector<Choice> choices_;  // the first is for edges outside the span
  std::vector<std::uint32_t> ports_;
};

struct Routes {
  std::vector<Attachment> attachments;  // by endpoint
  std::vector<ForwardingTable> tables;  // by switch
};

// The routes avoid the given links between switches.
Routes compute_routes(const Topology& topology, const std::multiset<std::size_t>& dead_links = {});

// Returns nothing if some network joins all hosts, each by either of its ports. Otherwise returns a host that
// the first one cannot reach by its first port.
std::optional<NodeId> find_unreachable_host(const Topology& topology);

// The cables of the path between two hosts that has the most hops. It is exact in trees and Clos
// networks; elsewhere a path may be longer.
std::vector<Cable> longest_path(const Topology& topology);

// LIDs by endpoint, 0 where there is no cable. They count up in the order in which a subnet manager on the
// first host discovers ports, breadth first; each switch takes one too.
std::vector<std::uint16_t> assign_lids(const Topology& topology);

}  // namespace rdmasim::fabric
