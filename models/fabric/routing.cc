#include "models/fabric/routing.h"

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/range/iterator_range_core.hpp>
#include <numeric>
#include <utility>

namespace rdmasim::fabric {
namespace {

using Vertex = std::uint32_t;
using Arc = std::pair<Vertex, Vertex>;

struct LeavesBy {
  std::uint32_t port_index = 0;
};

using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, LeavesBy,
                                                 boost::no_property, Vertex, std::uint32_t>;

constexpr std::uint32_t kUnreached = UINT32_MAX;

// Vertices are the switches and then, if asked for, the endpoints. A host's two ports are separate vertices
// because hosts do not forward.
Graph make_graph(const Topology& topology, bool with_endpoints,
                 const std::multiset<std::size_t>& dead_links = {}) {
  const auto vertex = [&topology](LinkEnd end) {
    return topology.is_host(end.node) ? topology.switch_count() + endpoint_of(end.node, end.port)
                                      : end.node - topology.host_count();
  };
  std::vector<Arc> arcs;
  std::vector<LeavesBy> ports;
  for (std::size_t index = 0; index < topology.links().size(); ++index) {
    const Link& link = topology.links()[index];
    if (dead_links.contains(index)) continue;
    if (!with_endpoints && (topology.is_host(link.a.node) || topology.is_host(link.b.node))) continue;
    arcs.insert(arcs.end(), {{vertex(link.a), vertex(link.b)}, {vertex(link.b), vertex(link.a)}});
    ports.insert(ports.end(), {{link.a.port - 1}, {link.b.port - 1}});
  }
  const Vertex count = topology.switch_count() + (with_endpoints ? topology.host_count() * kPortsPerHost : 0);
  return {boost::edges_are_unsorted_multi_pass, arcs.begin(), arcs.end(), ports.begin(), count};
}

template <class Visitor>
void search(const Graph& graph, Vertex start, Visitor visitor) {
  std::vector<boost::default_color_type> colours(num_vertices(graph), boost::white_color);
  boost::queue<Vertex> frontier;
  boost::breadth_first_visit(graph, start, frontier, boost::make_bfs_visitor(visitor), colours.data());
}

std::vector<std::uint32_t> distances_from(const Graph& graph, Vertex start) {
  std::vector<std::uint32_t> distances(num_vertices(graph), kUnreached);
  distances[start] = 0;
  search(graph, start, boost::record_distances(distances.data(), boost::on_tree_edge()));
  return distances;
}

std::vector<Vertex> neighbours_of(const Graph& graph, Vertex vertex) {
  const auto [first, end] = adjacent_vertices(vertex, graph);
  return {first, end};
}

// Numbers the edge switches and returns their vertices.
std::vector<Vertex> attach_endpoints(const Topology& topology, Routes& routes,
                                     std::vector<std::uint32_t>& edge_numbers) {
  std::vector<Vertex> edges;
  for (const Link& link : topology.links()) {
    const auto [host, neighbour] =
        link.a.node < link.b.node ? std::pair(link.a, link.b) : std::pair(link.b, link.a);
    if (!topology.is_host(host.node) || topology.is_host(neighbour.node)) continue;
    const Vertex vertex = neighbour.node - topology.host_count();
    std::uint32_t& edge = edge_numbers[vertex];
    if (edge == Attachment::kNone) {
      edge = static_cast<std::uint32_t>(edges.size());
      edges.push_back(vertex);
    }
    routes.attachments[endpoint_of(host.node, host.port)] = {edge, neighbour.port - 1};
  }
  return edges;
}

}  // namespace

ForwardingTable::Choice ForwardingTable::add_choice(const std::vector<std::uint32_t>& ports) {
  const Choice choice{static_cast<std::uint32_t>(ports_.size()), static_cast<std::uint32_t>(ports.size())};
  ports_.insert(ports_.end(), ports.begin(), ports.end());
  return choice;
}

ForwardingTable::ForwardingTable(std::uint32_t own_edge, std::span<const Run> runs, std::uint32_t edge_count)
    : own_edge_(own_edge) {
  // The longer of the two outer runs is left out of the span, and so is the other if it has the same ports.
  const bool starts_long = runs.size() > 1 && runs[1].first_edge > edge_count - runs.back().first_edge;
  const std::vector<std::uint32_t>& usual = (starts_long ? runs.front() : runs.back()).ports;
  choices_.push_back(add_choice(usual));
  std::uint32_t span_end = edge_count;
  if (runs.back().ports == usual) {
    span_end = runs.back().first_edge;
    runs = runs.first(runs.size() - 1);
  }
  if (!runs.empty() && runs.front().ports == usual) runs = runs.subspan(1);
  if (runs.empty()) return;

  span_start_ = runs.front().first_edge;
  stride_ = span_size_ = span_end - span_start_;
  for (const Run& run : runs) stride_ = std::gcd(stride_, run.first_edge - span_start_);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::uint32_t end = i + 1 < runs.size() ? runs[i + 1].first_edge : span_end;
    choices_.resize(1 + (end - span_start_) / stride_, add_choice(runs[i].ports));
  }
}

Routes compute_routes(const Topology& topology, const std::multiset<std::size_t>& dead_links) {
  Routes routes;
  routes.attachments.resize(std::size_t{topology.host_count()} * kPortsPerHost);
  if (topology.switch_count() == 0) return routes;
  std::vector<std::uint32_t> edge_numbers(topology.switch_count(), Attachment::kNone);
  const std::vector<Vertex> edges = attach_endpoints(topology, routes, edge_numbers);
  const Graph graph = make_graph(topology, false, dead_links);
  std::vector<std::vector<ForwardingTable::Run>> runs(topology.switch_count(), {{}});
  std::vector<std::uint32_t> ports;
  std::vector<std::uint32_t> distances;
  const auto route = [&](Vertex from, std::uint32_t edge) {
    ports.clear();
    for (const auto arc : boost::make_iterator_range(out_edges(from, graph))) {
      if (distances[target(arc, graph)] < distances[from]) ports.push_back(graph[arc].port_index);
    }
    if (edge == 0) runs[from].clear();
    if (edge == 0 || runs[from].back().ports != ports) runs[from].push_back({edge, ports});
  };
  for (std::uint32_t edge = 0; edge < edges.size(); ++edge) {
    // Edge switches with the same neighbours, such as those of a pod, look alike from further away.
    std::vector<Vertex> near = neighbours_of(graph, edges[edge]);
    if (edge > 0 && near == neighbours_of(graph, edges[edge - 1])) {
      std::swap(distances[edges[edge]], distances[edges[edge - 1]]);
      near.insert(near.end(), {edges[edge], edges[edge - 1]});
      for (const Vertex from : near) route(from, edge);
    } else {
      distances = distances_from(graph, edges[edge]);
      for (Vertex from = 0; from < topology.switch_count(); ++from) route(from, edge);
    }
  }
  for (Vertex vertex = 0; vertex < topology.switch_count(); ++vertex)
    routes.tables.emplace_back(edge_numbers[vertex], runs[vertex], static_cast<std::uint32_t>(edges.size()));
  return routes;
}

std::optional<NodeId> find_unreachable_host(const Topology& topology) {
  const Graph graph = make_graph(topology, true);
  const Vertex first_endpoint = topology.switch_count();
  const auto unreachable_from = [&](unsigned port) -> std::optional<NodeId> {
    const std::vector<std::uint32_t> distances = distances_from(graph, first_endpoint + endpoint_of(0, port));
    for (NodeId host = 0; host < topology.host_count(); ++host) {
      const Vertex first = first_endpoint + endpoint_of(host, 1);
      if (distances[first] == kUnreached && distances[first + 1] == kUnreached) return host;
    }
    return std::nullopt;
  };
  const std::optional<NodeId> host = unreachable_from(1);
  return host && unreachable_from(2) ? host : std::nullopt;
}

// The farthest endpoint from any other is one end of a longest path.
std::vector<Cable> longest_path(const Topology& topology) {
  const Graph graph = make_graph(topology, true);
  const Vertex first_endpoint = topology.switch_count();
  std::vector<std::uint32_t> distances;
  const auto farthest_from = [&](Vertex start) {
    distances = distances_from(graph, start);
    Vertex farthest = start;
    for (Vertex vertex = first_endpoint; vertex < distances.size(); ++vertex) {
      if (distances[vertex] != kUnreached && distances[vertex] > distances[farthest]) farthest = vertex;
    }
    return farthest;
  };
  const auto path_from = [&](Vertex start) {
    std::vector<Cable> cables;
    for (Vertex at = farthest_from(farthest_from(start)); distances[at] > 0;) {
      const auto [first, end] = out_edges(at, graph);
      const auto arc =
          *std::find_if(first, end, [&](auto one) { return distances[target(one, graph)] < distances[at]; });
      const NodeId node = at < first_endpoint ? at + topology.host_count() : host_of(at - first_endpoint);
      cables.push_back(topology.links()[topology.links_of(node)[graph[arc].port_index]].cable);
      at = target(arc, graph);
    }
    return cables;
  };
  std::vector<Cable> one = path_from(first_endpoint);
  std::vector<Cable> other = path_from(first_endpoint + 1);
  return std::move(one.size() < other.size() ? other : one);
}

std::vector<std::uint16_t> assign_lids(const Topology& topology) {
  const Graph graph = make_graph(topology, true);
  const Vertex first_endpoint = topology.switch_count();
  std::vector<std::uint16_t> lids(num_vertices(graph), 0);
  std::uint16_t last_lid = 0;
  // Second ports may form a subnet of their own, which takes another sweep.
  for (Vertex start = first_endpoint; start < lids.size(); ++start) {
    if (lids[start] != 0 || out_degree(start, graph) == 0) continue;
    search(graph, start, boost::stamp_times(lids.data(), last_lid, boost::on_discover_vertex()));
  }
  return {lids.begin() + first_endpoint, lids.end()};
}

}  // namespace rdmasim::fabric
