#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "models/fabric/host_port.h"
#include "models/fabric/medium.h"
#include "models/fabric/switch.h"

namespace rdmasim::fabric {

// The fabric: the links and switches of a run. It is used in this order:
// 1. The constructor builds every port and switch, and plugs the links in.
// 2. Each adapter attaches to its port(), and observers call add_tap().
// 3. An adapter calls wake() on its port when it has something to send. The event queue does the rest: the
//    port pulls packets, switches forward them, and the far port hands them to its adapter.
// 4. The owner calls change_links() when an outage begins or ends.
// `config` and `faults` must outlive the fabric.
class Fabric : sim::Pinned {
 public:
  Fabric(sim::Zones& zones, const Config& config, const Faults& faults, std::uint64_t seed);

  // A tap sees what happens in one zone.
  void add_tap(Tap& tap, sim::ZoneId zone = 0);
  const std::vector<Tap*>& taps(sim::ZoneId zone) const { return media_[zone]->taps; }

  HostPort& port(NodeId host, unsigned port) { return *host_ports_[endpoint_of(host, port)]; }
  const Config& config() const { return common_.config; }
  const Directory& directory() const { return common_.directory; }

  // These three are sums over the zones.
  Counters counters() const;
  base::Strikes strikes_of(std::size_t packet_fault) const;
  std::size_t held_for_trigger() const;

  // Returns the ports of `from` whose links lead to `to`.
  std::vector<Port*> ports_between(NodeId from, NodeId to) const;

  // Begins or ends an outage now; the caller schedules the calls. Outages may overlap.
  void change_links(const LinkOutage& outage, bool up);
  // Lets the routes know that such an outage has begun or ended.
  void repair_routes(const LinkOutage& outage, bool up);

  // Returns a cycle of switches in which each has stopped the one before it by flow control, or nothing if
  // there is no cycle. The cycle is a deadlock if no packet moves any more.
  std::vector<NodeId> find_stopped_ring() const;

 private:
  void build_node(NodeId node, std::uint64_t seed);
  void plug_in(NodeId node);
  void change_rate(const LinkOutage& outage, LinkEnd sender, bool is_over);
  Port& port_at(LinkEnd end) const;

  Medium::Common common_;
  std::vector<std::unique_ptr<Medium>> media_;  // by zone
  std::vector<std::unique_ptr<HostPort>> host_ports_;
  std::vector<std::unique_ptr<Switch>> switches_;
  std::map<std::size_t, unsigned> outages_;  // how many are under way, by link
  std::multiset<std::size_t> links_routed_round_;
  std::map<const Port*, std::multiset<std::uint64_t>> slow_rates_;
};

}  // namespace rdmasim::fabric
