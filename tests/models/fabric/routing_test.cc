// Compares the forwarding tables with distances from another algorithm, Floyd and Warshall's.
#include "models/fabric/routing.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "sim/random.h"

namespace rdmasim::fabric {
namespace {

using Distances = std::vector<std::vector<std::uint32_t>>;

constexpr Cable kAnyCable{1'000'000'000, 0};
constexpr std::uint32_t kEdgeSwitches = 8;
constexpr std::uint32_t kInnerSwitches = 7;

// About every second edge switch is cabled as the one before it, so that the two are twins.
Topology draw_topology(sim::Random random) {
  Topology topology;
  for (NodeId host = 0; host < kEdgeSwitches; ++host) topology.add_host("h" + std::to_string(host));
  for (NodeId node = 0; node < kEdgeSwitches + kInnerSwitches; ++node)
    topology.add_switch("s" + std::to_string(node));
  const NodeId first_inner = 2 * kEdgeSwitches;
  std::vector<NodeId> uplinks;
  for (NodeId host = 0; host < kEdgeSwitches; ++host) {
    topology.connect(host, kEdgeSwitches + host, kAnyCable);
    if (host == 0 || random.chance(0.5)) {
      uplinks.resize(random.below(4));
      for (NodeId& inner : uplinks) inner = first_inner + static_cast<NodeId>(random.below(kInnerSwitches));
    }
    for (const NodeId inner : uplinks) topology.connect(kEdgeSwitches + host, inner, kAnyCable);
  }
  for (NodeId a = kEdgeSwitches; a < topology.node_count(); ++a) {
    for (NodeId b = a + 1; b < topology.node_count(); ++b) {
      if (random.chance(a >= first_inner ? 0.25 : 0.02)) topology.connect(a, b, kAnyCable);
    }
  }
  return topology;
}

Distances all_distances(const Topology& topology) {
  const std::uint32_t nodes = topology.node_count();
  Distances distances(nodes, std::vector(nodes, nodes));
  for (NodeId node = 0; node < nodes; ++node) distances[node][node] = 0;
  for (const Link& link : topology.links())
    distances[link.a.node][link.b.node] = distances[link.b.node][link.a.node] = 1;
  for (NodeId via = 0; via < nodes; ++via) {
    for (std::vector<std::uint32_t>& from : distances) {
      for (NodeId to = 0; to < nodes; ++to) from[to] = std::min(from[to], from[via] + distances[via][to]);
    }
  }
  return distances;
}

std::vector<std::uint32_t> ports_that_lead_nearer(const Topology& topology, NodeId node,
                                                  const std::vector<std::uint32_t>& distances) {
  std::vector<std::uint32_t> ports;
  for (std::uint32_t port = 0; port < topology.port_count(node); ++port) {
    const Link& link = topology.links()[topology.links_of(node)[port]];
    if (distances[link.a.node == node ? link.b.node : link.a.node] < distances[node]) ports.push_back(port);
  }
  return ports;
}

TEST(Routing, AFatTreesTablesAreNoLargerThanItsSwitches) {
  constexpr std::uint32_t kRadix = 12;
  Topology topology;
  for (NodeId host = 0; host < kRadix * kRadix * kRadix / 4; ++host)
    topology.add_host("h" + std::to_string(host));
  build_fat_tree(topology, CabledPorts(topology.host_count(), 1), kAnyCable, kRadix);
  for (const ForwardingTable& table : compute_routes(topology).tables)
    EXPECT_LE(table.choice_count(), kRadix + 1);
}

TEST(Routing, EachSwitchOffersExactlyThePortsOnShortestPaths) {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    const Topology topology = draw_topology({seed, "test", "topology"});
    const Routes routes = compute_routes(topology);
    const Distances distances = all_distances(topology);
    for (NodeId host = 0; host < topology.host_count(); ++host) {
      const std::uint32_t edge = routes.attachments[endpoint_of(host, 1)].edge;
      for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
        const auto offered = routes.tables[node - topology.host_count()].ports_towards(edge);
        ASSERT_THAT(std::vector(offered.begin(), offered.end()),
                    testing::UnorderedElementsAreArray(
                        ports_that_lead_nearer(topology, node, distances[kEdgeSwitches + host])))
            << "seed " << seed << ", from " << topology.name(node) << " to " << topology.name(host);
      }
    }
  }
}

}  // namespace
}  // namespace rdmasim::fabric
