#include "models/fabric/division.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace rdmasim::fabric {
namespace {

// The state of this many hosts, with their share of the switches, fits a core's own cache.
constexpr std::uint32_t kHostsPerZone = 64;
// With more zones, each channel between two of them carries too little in a window.
constexpr std::uint32_t kMostZones = 256;
constexpr sim::Time kShortestLookahead = 50 * sim::kNanosecond;

// The hosts are the first tier, their neighbours the second, and so on. Each lists its nodes in order.
std::vector<std::vector<NodeId>> tiers_of(const Topology& topology) {
  std::vector<std::vector<NodeId>> tiers(1, std::vector<NodeId>(topology.host_count()));
  std::iota(tiers[0].begin(), tiers[0].end(), 0);
  std::vector<bool> is_placed(topology.node_count());
  std::fill_n(is_placed.begin(), topology.host_count(), true);
  while (!tiers.back().empty()) {
    std::vector<NodeId> next;
    for (const NodeId node : tiers.back()) {
      for (const std::uint32_t index : topology.links_of(node)) {
        const Link& link = topology.links()[index];
        const NodeId neighbour = link.a.node == node ? link.b.node : link.a.node;
        if (!is_placed[neighbour]) next.push_back(neighbour);
        is_placed[neighbour] = true;
      }
    }
    std::ranges::sort(next);
    tiers.push_back(std::move(next));
  }
  return tiers;
}

}  // namespace

// Each tier is cut into equal stretches. In a tree, that keeps a rack with its switch and a pod together.
sim::Division divide(const Config& config) {
  const Topology& topology = config.topology;
  const std::uint32_t zones = std::min(std::bit_floor(topology.host_count() / kHostsPerZone), kMostZones);
  if (zones < 2) return {};
  sim::Division division{zones, std::vector<sim::ZoneId>(topology.node_count())};
  for (const std::vector<NodeId>& tier : tiers_of(topology)) {
    for (std::size_t place = 0; place < tier.size(); ++place)
      division.zone_of_node[tier[place]] = static_cast<sim::ZoneId>(place * zones / tier.size());
  }
  // Long windows would only hold more frames in channels, and keep the user waiting.
  division.lookahead = 10 * sim::kMicrosecond;
  for (const Link& link : topology.links()) {
    const bool joins_switches = !topology.is_host(link.a.node) && !topology.is_host(link.b.node);
    division.lookahead =
        std::min(division.lookahead, link.cable.delay + (joins_switches ? config.switches.latency : 0));
  }
  return division.lookahead < kShortestLookahead ? sim::Division() : division;
}

}  // namespace rdmasim::fabric
