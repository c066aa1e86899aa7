#include "models/wire/mad.h"

namespace rdmasim::wire {

bool holds_mad(const Packet& packet) {
  return !packet.is_pause() && is_for_gsi(packet) && packet.payload.size() == sizeof(Mad);
}

std::optional<Mad> mad_of(const Packet& packet) {
  std::optional<Mad> mad;
  if (holds_mad(packet)) packet.payload.copy_to(mad.emplace().data());
  return mad;
}

MadHeader mad_header_of(const Packet& packet) {
  std::array<std::uint8_t, MadHeader::kSize> start{};
  packet.payload.copy_part(0, start);
  return decode<MadHeader>(start);
}

Packet packet_for(const Mad& mad, const Route& route, std::uint16_t pkey, std::uint32_t psn) {
  return {.route = route,
          .bth = {.opcode = kOpcodeUdSend, .mig_req = true, .pkey = pkey, .dest_qp = kGsiQpn, .psn = psn},
          .payload = base::Payload::copy_of(mad),
          .deth = {kGsiQkey, kGsiQpn}};
}

}  // namespace rdmasim::wire
