#pragma once

#include <cstdint>

#include "models/fabric/config.h"
#include "models/fabric/directory.h"

namespace rdmasim::rnic {

// The headers below TCP's in the segments from one port to another.
inline wire::Route route_for(const fabric::Config& network, const fabric::PortAddress& own,
                             const fabric::PortAddress& peer, std::uint8_t priority) {
  constexpr std::uint8_t kHopLimit = 64;  // Linux's
  return {.source = own.ip,
          .destination = peer.ip,
          .source_mac = own.mac,
          .destination_mac = peer.mac,
          .vlan = network.vlan.value_or(0),
          .framing = network.ipv6 ? wire::Framing::kTcpIpv6 : wire::Framing::kTcpIpv4,
          .tagged = network.vlan.has_value(),
          .sl = static_cast<std::uint8_t>(network.vlan ? priority % fabric::kLanes : 0),
          .hop_limit = kHopLimit};
}

}  // namespace rdmasim::rnic
