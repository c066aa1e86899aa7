#pragma once

#include <string>

#include "models/wire/packet_kind.h"

namespace rdmasim::traces {

// What follows the name in the decode of a TCP segment.
std::string describe_segment(const wire::Packet& packet, wire::PacketKind kind);

}  // namespace rdmasim::traces
