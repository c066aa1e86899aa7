#include "backends/sim/scripted_host.h"

#include "models/verbs/cm_paths.h"

namespace rdmasim::backends {

ScriptedHost::ScriptedHost(const Surroundings& around, fabric::NodeId id) : around_(around), id_(id) {
  for (unsigned port = 1; port <= fabric::kPortsPerHost; ++port)
    ports_.emplace_back(*this, around.fabric.port(id, port));
}

wire::Route ScriptedHost::route_for(const verbs::AhAttr& address, std::uint8_t port) {
  return verbs::route_for(around_.scenario.network, around_.fabric.directory(),
                          ports_[port - 1U].link.address(), address,
                          verbs::entropy_for(address, wire::kGsiQpn, wire::kGsiQpn));
}

wire::CmPath ScriptedHost::path_for(const verbs::AhAttr& address, std::uint8_t port) {
  const bool infiniband = around_.scenario.network.is_infiniband();
  return verbs::path_from(ports_[port - 1U].link, address, verbs::usual_ack_timeout(infiniband), infiniband);
}

void ScriptedHost::send(std::uint8_t port, wire::Packet packet, const wire::Forgery& forgery) {
  ports_[port - 1U].outgoing.push({std::move(packet), forgery});
  ports_[port - 1U].link.wake();
}

bool ScriptedHost::Port::has_packet(fabric::LaneSet open) const {
  if (outgoing.empty()) return false;
  const wire::Packet& next = outgoing.front().packet;
  return next.is_pause() || (open & fabric::lane_bit(next.route.lane())) != 0;
}

bool ScriptedHost::Port::next_packet(fabric::LaneSet open, wire::Packet& packet) {
  if (!has_packet(open)) return false;
  Outgoing next = outgoing.pop();
  if (next.forgery != wire::Forgery()) link.forge(next.forgery);
  packet = std::move(next.packet);
  return true;
}

std::string_view ScriptedHost::Port::receive(const wire::Packet& packet) {
  Referee& referee = host_.around_.referee;
  if (wire::is_for_gsi(packet)) referee.mad_received(host_.id_);
  if (host_.receiver_) host_.receiver_(packet, referee.arriving().source, referee.arriving().serial);
  return {};
}

}  // namespace rdmasim::backends
