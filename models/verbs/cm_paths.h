// Converts between paths in the CM's messages and addresses in QP attributes.
#pragma once

#include <cstdint>

#include "models/fabric/host_port.h"
#include "models/verbs/qp_attributes.h"
#include "models/wire/cm_messages.h"
#include "models/wire/ip_cm.h"

namespace rdmasim::verbs {

// What Linux assumes on RoCE, and what OpenSM hands out.
inline constexpr std::uint8_t kRocePacketLifetime = 16;
inline constexpr std::uint8_t kInfinibandPacketLifetime = 18;

// The ack timeout that a Linux host puts in its REQ by default.
constexpr std::uint8_t usual_ack_timeout(bool infiniband) {
  return infiniband ? 19 : 17;
}

wire::PortSpace port_space_of(QpType type);
// The code of the fastest standard rate that a link reaches.
std::uint8_t rate_code(std::uint64_t bits_per_second);

// Returns `usual` with `peer` as its destination.
AhAttr address_towards(const fabric::PortAddress& peer, AhAttr usual);
// These convert an address into the path that a message from `link` names, and such a path into the address
// by which the peer answers.
wire::CmPath path_from(const fabric::HostPort& link, const AhAttr& address, std::uint8_t ack_timeout,
                       bool infiniband);
AhAttr way_back(const wire::CmPath& path, bool infiniband);
AhAttr way_back(const wire::Route& route);

// The UDP source port of a RoCE flow.
std::uint16_t entropy_for(const AhAttr& address, std::uint32_t local_qpn, std::uint32_t remote_qpn);
// The headers of packets that leave the port `own` for an address.
wire::Route route_for(const fabric::Config& network, const fabric::Directory& directory,
                      const fabric::PortAddress& own, const AhAttr& address, std::uint16_t entropy);

}  // namespace rdmasim::verbs
