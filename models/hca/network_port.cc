#include "models/hca/network_port.h"

#include <utility>

#include "models/fabric/destination.h"
#include "models/hca/resources.h"

namespace rdmasim::hca {

wire::Route NetworkPort::route_for(const Path& path, std::uint16_t entropy) const {
  return fabric::route_to(network_, link_.address(),
                          {.gid = path.remote_gid,
                           .mac = path.remote_mac,
                           .lid = path.remote_lid,
                           .is_global = path.grh,
                           .sl = path.sl(!network_.is_infiniband()),
                           .traffic_class = path.traffic_class,
                           .hop_limit = path.hop_limit,
                           .flow_label = path.flow_label,
                           .udp_source_port = entropy});
}

NetworkPort::NetworkPort(std::uint8_t number, fabric::HostPort& link, const fabric::Config& network)
    : link_(link), network_(network), number_(number) {
  link_.attach(*this);
}

void NetworkPort::open(Resources* resources) {
  resources_ = resources;
  // Closing the port drops the packets that QP1 has not sent yet.
  if (!is_open()) {
    for (Lane& lane : lanes_) lane.ready.clear();
  }
  if (has_packet(fabric::kAllLanes)) link_.wake();
}

NetworkPort::Lane& NetworkPort::busy_lane(unsigned lane) {
  waiting_ |= fabric::lane_bit(lane);
  // The link needs no wake while it is pulling a packet, because it asks again afterwards.
  if (!pulling_) link_.wake();
  return lanes_[lane];
}

void NetworkPort::enqueue(Turn& turn, unsigned lane, bool urgent) {
  Lane& queues = busy_lane(lane);
  (urgent ? queues.acknowledgements : queues.data).push_back(turn);
}

void NetworkPort::send_mad(const wire::Route& route, std::uint16_t pkey, const wire::Mad& mad) {
  if (!is_open()) return;
  const std::uint32_t psn = std::exchange(mad_psn_, (mad_psn_ + 1) & wire::kPsnMask);
  send(wire::packet_for(mad, route, pkey, psn));
}

void NetworkPort::send(wire::Packet packet) {
  Lane& lane = busy_lane(packet.route.lane());
  lane.ready.push(std::move(packet));
}

bool NetworkPort::take_turn(unsigned lane, wire::Packet& packet) {
  Lane& queues = lanes_[lane];
  if (queues.acknowledgements.empty() && !queues.ready.empty()) {
    packet = queues.ready.pop();
    return true;
  }
  Turns& turns = queues.acknowledgements.empty() ? queues.data : queues.acknowledgements;
  if (turns.empty()) return false;
  Turn& turn = turns.front();
  turn.unlink();
  return turn.qp.take_turn(turn.half, lane, packet);
}

bool NetworkPort::next_packet(fabric::LaneSet open, wire::Packet& packet) {
  bool found = false;
  pulling_ = true;
  while (!found && has_packet(open)) {
    last_lane_ = fabric::next_lane(waiting_ & open, last_lane_);
    found = take_turn(last_lane_, packet);
    if (lanes_[last_lane_].empty()) waiting_ &= static_cast<fabric::LaneSet>(~fabric::lane_bit(last_lane_));
  }
  pulling_ = false;
  return found;
}

std::string_view NetworkPort::receive(const wire::Packet& packet) {
  if (!is_open()) return "the host or its adapter's port is down";
  if (packet.bth.version != 0) return "an unknown transport version";
  if (wire::is_for_gsi(packet) && resources_->has_special_qps) {
    if (packet.deth.qkey != wire::kGsiQkey) return "wrong Q_Key";
    return resources_->board.driver->management_datagram(number_, packet);
  }
  QueuePair* const qp = resources_->find_qp(packet.bth.dest_qp);
  return qp == nullptr ? "no such QP, or it is in RESET" : qp->receive(*this, packet);
}

void NetworkPort::anticipate_receiving(const wire::Packet& packet) const {
  sim::prefetch(&lanes_[last_lane_], 1);
  if (const QueuePair* const qp = is_open() ? resources_->find_qp(packet.bth.dest_qp) : nullptr)
    qp->anticipate_receiving(packet);
}

void NetworkPort::anticipate_sending() const {
  const Turns& turns = lanes_[last_lane_].data;
  if (!turns.empty()) QueuePair::anticipate_turn(turns.front());
}

void NetworkPort::link_changed(bool up) {
  if (!is_open()) return;
  resources_->raise(
      {.type = EventType::kPortChange, .subtype = up ? Eqe::kPortActive : Eqe::kPortDown, .port = number_});
}

}  // namespace rdmasim::hca
