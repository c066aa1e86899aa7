#pragma once

#include <vector>

#include "models/fabric/host_port.h"
#include "models/rnic/tcp_host.h"
#include "sim/zones.h"

namespace rdmasim::backends {

// Carries TCP segments from host to host in no time, past queues and faults. They open and close the
// connections of flows that come and go. The taps see them like any frame, so the rules can follow those
// connections and a capture has them whole.
//
// A segment for another zone goes as a letter, so the clock must be held: see sim::Zones::finish_instant.
class Shortcut : sim::Pinned {
 public:
  // Following a segment along its path costs time, so that is done only if some link is tapped.
  Shortcut(sim::Zones& zones, const fabric::Config& network, bool has_tapped_links)
      : zones_(zones),
        hosts_(network.iwarp ? network.hosts.size() : 0),
        has_tapped_links_(has_tapped_links) {}

  void attach(fabric::NodeId host, rnic::TcpHost& tcp);

 private:
  void send(const fabric::HostPort& from, wire::Packet segment);
  void deliver(const fabric::Cargo& cargo);

  sim::Zones& zones_;
  std::vector<rnic::TcpHost*> hosts_;
  bool has_tapped_links_;
};

}  // namespace rdmasim::backends
