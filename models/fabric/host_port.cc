#include "models/fabric/host_port.h"

#include "models/wire/mad.h"
#include "sim/hash.h"

namespace rdmasim::fabric {
namespace {

// Ethernet switches hash addresses and ports; InfiniBand switches forward by destination LID alone.
std::uint64_t flow_hash(const wire::Route& route) {
  if (route.is_infiniband()) return sim::mix(route.dlid);
  sim::Hash hash;
  hash.add(wire::read_bits(route.source, wire::whole(8, 8)));
  hash.add(wire::read_bits(route.destination, wire::whole(8, 8)));
  hash.add(route.udp_source_port);
  return hash.value();
}

}  // namespace

HostPort::HostPort(Medium& medium, LinkEnd place, Cable cable)
    : Port(medium, place, cable), link_mtu_(medium.config.hosts[place.node].link_mtu) {}

void HostPort::set_up(bool up) {
  Port::set_up(up);
  if (adapter_ != nullptr) adapter_->link_changed(up);
}

std::uint32_t HostPort::active_mtu() const {
  const Config& config = medium().config;
  return config.is_infiniband() ? wire::kLargestPathMtu : wire::largest_path_mtu(link_mtu_, config.ipv6);
}

bool HostPort::exceeds_mtu(const wire::Packet& packet) const {
  return !packet.route.is_infiniband() && packet.ip_size() > link_mtu_;
}

void HostPort::send_packet(LaneSet open) {
  Frame* const frame = medium().pool.take(Frame::Type::kPacket);
  wire::Packet& packet = frame->packet;
  if (adapter_ == nullptr || !adapter_->next_packet(open, packet)) {
    medium().pool.give_back(frame);
    return;
  }
  if (packet.route.framing == wire::Framing::kRoceIpv4) packet.route.ip_id = next_ip_id_++;
  frame->lane = packet.route.lane();
  frame->carries_data = !packet.payload.empty() && !wire::is_for_gsi(packet);
  frame->flow_hash = flow_hash(packet.route);
  frame->destination = medium().directory.destination_of(packet.route);
  frame->oversized = exceeds_mtu(packet);
  const bool known = frame->destination != kNoEndpoint;
  frame->exit = known ? medium().routes.attachments[frame->destination] : Attachment();
  originate(frame, known ? host_of(frame->destination) : kNoNode);
}

void HostPort::receive_packet(Frame* frame) {
  if (!inspect(frame)) return;
  if (frame->destination != endpoint_of(place().node, place().port)) {
    drop(frame, {"not addressed to the port that it reached"});
    return;
  }
  if (frame->oversized || exceeds_mtu(frame->packet)) {
    drop(frame, {"larger than the link MTU"});
    return;
  }
  const std::string_view refusal = adapter_->receive(frame->packet);
  if (!refusal.empty()) {
    ++medium().counters.discards;
    for (Tap* tap : medium().taps) tap->lost(frame->serial, {refusal});
  }
  medium().pool.give_back(frame);
}

}  // namespace rdmasim::fabric
