#include "backends/sim/shortcut.h"

namespace rdmasim::backends {

void Shortcut::attach(fabric::NodeId host, rnic::TcpHost& tcp) {
  hosts_[host] = &tcp;
  tcp.on_instant_segment(std::bind_front(&Shortcut::send, this));
}

void Shortcut::send(const fabric::HostPort& from, wire::Packet segment) {
  fabric::Medium& medium = from.medium();
  const fabric::EndpointId destination = medium.directory.destination_of(segment.route);
  fabric::Cargo cargo{medium.number_packet(), destination, from.node(), nullptr, std::move(segment)};
  const fabric::NodeId to = fabric::host_of(destination);
  const sim::Time now = medium.queue.now();
  const fabric::SentPacket sent{cargo.serial, now, from.node(), to, wire::kind_of(cargo.packet),
                                cargo.packet};
  for (fabric::Tap* tap : medium.taps) tap->sent(sent, {});
  if (has_tapped_links_) {
    fabric::NodeId last = from.node();
    for (const fabric::Hop& hop : from.hops_for(cargo.packet)) {
      for (fabric::Tap* tap : medium.arrival_taps) tap->crossed(cargo, last, hop.to, now);
      last = hop.to;
    }
  }
  zones_.tell(medium.zone, zones_.of(to), [this, cargo = std::move(cargo)] { deliver(cargo); });
}

void Shortcut::deliver(const fabric::Cargo& cargo) {
  const fabric::NodeId to = fabric::host_of(cargo.destination);
  rnic::TcpHost& host = *hosts_[to];
  const fabric::Medium& medium = host.link(1).medium();
  const sim::Time now = medium.queue.now();
  for (fabric::Tap* tap : medium.arrival_taps) tap->arrived(cargo, to, now);
  const std::string_view refusal = host.receive_instantly(cargo.packet);
  if (refusal.empty()) {
    for (fabric::Tap* tap : medium.arrival_taps) tap->delivered(cargo, to, now);
  } else {
    for (fabric::Tap* tap : medium.taps) tap->lost(cargo.serial, {.reason = refusal, .by_receiver = true});
  }
}

}  // namespace rdmasim::backends
