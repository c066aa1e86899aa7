#include "models/wire/mad.h"

namespace rdmasim::wire {

std::optional<Mad> mad_of(const Packet& packet) {
  if (packet.is_pause() || !is_for_gsi(packet) || packet.payload.size() != sizeof(Mad)) return std::nullopt;
  Mad mad{};
  packet.payload.copy_to(mad.data());
  return mad;
}

}  // namespace rdmasim::wire
