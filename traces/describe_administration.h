#pragma once

#include <string>

#include "models/wire/packet_kind.h"

namespace rdmasim::traces {

// Describes a query to the subnet administrator, or its answer. The result starts with a space.
std::string describe_administration(const wire::Packet& packet, wire::PacketKind kind);

}  // namespace rdmasim::traces
