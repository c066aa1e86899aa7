#include "models/wire/mad.h"

namespace rdmasim::wire {

std::optional<Mad> mad_of(const Packet& packet) {
  if (packet.is_pause() || !is_for_gsi(packet) || packet.payload.size() != sizeof(Mad)) return std::nullopt;
  Mad mad{};
  packet.payload.copy_to(mad.data());
  return mad;
}

Packet packet_for(const Mad& mad, const Route& route, std::uint16_t pkey, std::uint32_t psn) {
  return {.route = route,
          .bth = {.opcode = kOpcodeUdSend, .mig_req = true, .pkey = pkey, .dest_qp = kGsiQpn, .psn = psn},
          .payload = base::Payload::copy_of(mad),
          .deth = {kGsiQkey, kGsiQpn}};
}

}  // namespace rdmasim::wire
