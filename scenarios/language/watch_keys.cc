#include "scenarios/language/watch_keys.h"

#include <fmt/core.h>

#include "scenarios/language/keys.h"
#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"
#include "scenarios/series.h"

namespace rdmasim::scenarios {
namespace {

constexpr std::size_t kMostWatched = 64;

// Returns the first neighbour if there are several.
std::optional<fabric::NodeId> neighbour_of(fabric::NodeId node, const fabric::Topology& topology) {
  for (const fabric::Link& link : topology.links()) {
    if (link.a.node == node) return link.b.node;
    if (link.b.node == node) return link.a.node;
  }
  return std::nullopt;
}

struct PortEnds {
  std::optional<fabric::NodeId> from;
  std::optional<fabric::NodeId> to;
};

Record<PortEnds> port_ends() {
  return Record<PortEnds>("port")
      .key("from", &PortEnds::from, host_or_switch(),
           "Whose port it is; by default the neighbour of the host in `to`")
      .key("to", &PortEnds::to, host_or_switch(),
           "Where its link leads; by default the neighbour of the host in `from`");
}

WatchedPort port_with_ends(PortEnds ends, const Node& node, const Scope& scope) {
  const fabric::Topology& topology = scope.network->topology;
  const std::optional<fabric::NodeId> given = ends.from ? ends.from : ends.to;
  if (!ends.from || !ends.to) {
    if (!given || !topology.is_host(*given))
      node.fail("a port needs 'from' and 'to', unless one of them is a host");
    (ends.from ? ends.to : ends.from) = neighbour_of(*given, topology);
  }
  check_linked(topology, *ends.from, *ends.to, node.where);
  return {*ends.from, *ends.to};
}

Type<WatchedFlow> watched_flow() {
  return Record<WatchedFlow>("watched flow")
      .key("from", &WatchedFlow::from, host(), "The host that posts the requests")
      .required()
      .key("to", &WatchedFlow::to, host(),
           "Its peer. Of several busy QPs between the two, the one with the lowest number is read")
      .required()
      .finally([](WatchedFlow& flow, const Node& node, const Scope& scope) {
        if (scope.network->iwarp) node.fail("the QPs of iWARP cannot be watched; watch their hosts' ports");
        flow.where = node.where;
      })
      .type();
}

void check_watch_size(const Watch& watch, const Location& where) {
  if (watch.ports.size() > kMostWatched)
    throw InputError(where, fmt::format("at most {} ports can be watched", kMostWatched));
  if (watch.flows.size() > kMostWatched)
    throw InputError(where, fmt::format("at most {} flows can be watched", kMostWatched));
}

Type<double> port_figure_value(const PortFigureInfo& figure) {
  if (figure.member == &PortFigures::paused) return probability();
  if (!figure.is_of_queue()) return real();
  return size(0, std::uint64_t{1} << 40).then([](std::uint64_t bytes, const Node& /*node*/) {
    return static_cast<double>(bytes);
  });
}

}  // namespace

Type<Watch> watch_keys() {
  const Type<std::vector<WatchedPort>> ports = list_of(port_ends().type().then(port_with_ends));
  const Type<Watch> full =
      Record<Watch>("watch")
          .key("ports", &Watch::ports, ports, "Such as `{to: h0}`, the switch's port towards that host")
          .key("flows", &Watch::flows, list_of(watched_flow()), "Such as `{from: h1, to: h0}`")
          .key("warm_up", &Watch::warm_up, duration(), "How long after the first post the watch begins")
          .by_default("0")
          .key("for", &Watch::duration, duration(),
               "How long to watch after that; by default to the run's end")
          .type();
  return {choice_of({ports.shape, full.shape}), [ports, full](const Node& node, const Scope& scope) {
            Watch watch = node.is_map() ? full.read(node, scope) : Watch{.ports = ports.read(node, scope)};
            watch.where = node.where;
            check_watch_size(watch, node.where);
            return watch;
          }};
}

Type<std::vector<Expectations::Port>> port_bound_keys() {
  struct Entry {
    PortEnds ends;
    std::vector<Expectations::Port> bounds;
  };
  Record<Entry> record("expected port");
  record.include(port_ends(), &Entry::ends);
  for (const PortFigureInfo& figure : kPortFigures) {
    const auto located = [&figure](Bounds<double> bounds, const Node& node) {
      return Expectations::Port{node.where, {}, &figure, bounds};
    };
    record.key(
        figure.name, [](Entry& entry, Expectations::Port bound) { entry.bounds.push_back(std::move(bound)); },
        bounds_of(port_figure_value(figure)).then(located), figure.meaning);
  }
  return record.type().then([](Entry entry, const Node& node, const Scope& scope) {
    const WatchedPort port = port_with_ends(entry.ends, node, scope);
    if (entry.bounds.empty()) node.fail("this port has no bound; give it one, such as 'gbps: {min: 90}'");
    for (Expectations::Port& bound : entry.bounds) {
      bound.port = port;
      if (bound.figure->is_of_queue() && scope.network->topology.is_host(port.from))
        throw InputError(bound.where, "a host's port has no queue, since its packets wait in their QPs");
    }
    return std::move(entry.bounds);
  });
}

void watch_bounded_ports(Scenario& scenario) {
  Watch& watch = scenario.watch;
  for (const Expectations::Port& bound : scenario.expect.ports) {
    if (std::ranges::find(watch.ports, bound.port) != watch.ports.end()) continue;
    if (watch.is_empty() && watch.warm_up == 0) watch.where = bound.where;
    watch.ports.push_back(bound.port);
    check_watch_size(watch, bound.where);
  }
}

}  // namespace rdmasim::scenarios
