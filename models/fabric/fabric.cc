#include "models/fabric/fabric.h"

#include <algorithm>
#include <set>

namespace rdmasim::fabric {
namespace {

// Follows the chain of ports that wait for one another, to find a cycle. `seen` holds the ports that earlier
// walks have already checked.
std::vector<NodeId> ring_from(const SwitchPort* port, unsigned lane, std::set<const SwitchPort*>& seen) {
  std::vector<const SwitchPort*> chain;
  for (; port != nullptr && seen.insert(port).second; port = port->waits_for(lane)) chain.push_back(port);
  std::vector<NodeId> ring;
  for (auto member = std::find(chain.begin(), chain.end(), port); member != chain.end(); ++member) {
    ring.push_back((*member)->node());
  }
  return ring;
}

}  // namespace

Fabric::Fabric(sim::Zones& zones, const Config& config, const Faults& faults, std::uint64_t seed)
    : common_{zones, config},
      media_(zones.count()),
      host_ports_(config.hosts.size() * kPortsPerHost),
      switches_(config.topology.switch_count()) {
  const NodeId hosts = config.topology.host_count();
  std::vector<std::vector<NodeId>> nodes(zones.count());
  for (NodeId node = 0; node < config.topology.node_count(); ++node) nodes[zones.of(node)].push_back(node);
  zones.for_each([&](sim::ZoneId zone) {
    media_[zone] = std::make_unique<Medium>(common_, zone, faults.packets, seed);
    for (const NodeId node : nodes[zone]) build_node(node, seed);
  });
  zones.for_each([&](sim::ZoneId zone) {
    for (const NodeId node : nodes[zone]) plug_in(node);
  });
  zones.for_each([&](sim::ZoneId zone) {
    for (const NodeId node : nodes[zone]) {
      if (node >= hosts) switches_[node - hosts]->set_up_ports();
    }
  });
}

void Fabric::build_node(NodeId node, std::uint64_t seed) {
  const Topology& topology = config().topology;
  Medium& medium = *media_[common_.zones.of(node)];
  if (!topology.is_host(node)) {
    const NodeId index = node - topology.host_count();
    switches_[index] = std::make_unique<Switch>(medium, node, std::move(common_.routes.tables[index]), seed);
    return;
  }
  // A second port without a cable is like the first.
  const std::vector<std::uint32_t>& links = topology.links_of(node);
  for (std::uint32_t port = 1; port <= kPortsPerHost; ++port) {
    const Cable cable = topology.links()[links[port <= links.size() ? port - 1 : 0]].cable;
    host_ports_[endpoint_of(node, port)] = std::make_unique<HostPort>(medium, LinkEnd{node, port}, cable);
  }
}

void Fabric::plug_in(NodeId node) {
  const Topology& topology = config().topology;
  for (const std::uint32_t index : topology.links_of(node)) {
    const Link& link = topology.links()[index];
    if (link.a.node == node) port_at(link.a).plug_into(port_at(link.b));
    if (link.b.node == node) port_at(link.b).plug_into(port_at(link.a));
  }
}

Port& Fabric::port_at(LinkEnd end) const {
  const Topology& topology = config().topology;
  if (topology.is_host(end.node)) return *host_ports_[endpoint_of(end.node, end.port)];
  return *switches_[end.node - topology.host_count()]->ports()[end.port - 1];
}

void Fabric::add_tap(Tap& tap, sim::ZoneId zone) {
  media_[zone]->taps.push_back(&tap);
  if (tap.follows_arrivals()) media_[zone]->arrival_taps.push_back(&tap);
}

Counters Fabric::counters() const {
  Counters sum;
  for (const std::unique_ptr<Medium>& medium : media_) sum += medium->counters;
  return sum;
}

base::Strikes Fabric::strikes_of(std::size_t packet_fault) const {
  base::Strikes sum;
  for (const std::unique_ptr<Medium>& medium : media_) {
    const base::Strikes strikes = medium->faults.strikes_of(packet_fault);
    sum.occurrences += strikes.occurrences;
    sum.count += strikes.count;
  }
  return sum;
}

std::size_t Fabric::held_for_trigger() const {
  std::size_t sum = 0;
  for (const std::unique_ptr<Medium>& medium : media_) sum += medium->faults.held_for_trigger();
  return sum;
}

void Fabric::change_links(const LinkOutage& outage, bool up) {
  for (const std::size_t index : outage.links) {
    const Link& link = config().topology.links()[index];
    if (outage.rate != 0) {
      for (const LinkEnd& sender : {link.a, link.b}) change_rate(outage, sender, up);
      continue;
    }
    unsigned& outages = outages_[index];
    outages = up ? outages - 1 : outages + 1;
    if (outages != (up ? 0 : 1)) continue;
    port_at(link.a).set_up(up);
    port_at(link.b).set_up(up);
  }
}

// The lowest of overlapping rates counts.
void Fabric::change_rate(const LinkOutage& outage, LinkEnd sender, bool is_over) {
  if (outage.from.value_or(sender.node) != sender.node) return;
  Port& port = port_at(sender);
  std::multiset<std::uint64_t>& rates = slow_rates_[&port];
  if (is_over) {
    rates.extract(outage.rate);
  } else {
    rates.insert(outage.rate);
  }
  port.set_rate(rates.empty() ? port.cable().bits_per_second : *rates.begin());
}

void Fabric::repair_routes(const LinkOutage& outage, bool up) {
  for (const std::size_t index : outage.links) {
    if (up) {
      links_routed_round_.extract(index);
    } else {
      links_routed_round_.insert(index);
    }
  }
  Routes routes = compute_routes(config().topology, links_routed_round_);
  for (std::size_t i = 0; i < switches_.size(); ++i) switches_[i]->set_table(std::move(routes.tables[i]));
}

std::vector<Port*> Fabric::ports_between(NodeId from, NodeId to) const {
  std::vector<Port*> ports;
  for (const std::size_t index : config().topology.links_between(from, to)) {
    const Link& link = config().topology.links()[index];
    ports.push_back(&port_at(link.a.node == from ? link.a : link.b));
  }
  return ports;
}

std::vector<NodeId> Fabric::find_stopped_ring() const {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    std::set<const SwitchPort*> seen;
    for (const std::unique_ptr<Switch>& node : switches_) {
      for (const std::unique_ptr<SwitchPort>& port : node->ports()) {
        if (port->waits_for(lane) == nullptr) continue;
        std::vector<NodeId> ring = ring_from(port.get(), lane, seen);
        if (!ring.empty()) return ring;
      }
    }
  }
  return {};
}

}  // namespace rdmasim::fabric
