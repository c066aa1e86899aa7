// How rdma_cm maps IP addresses and ports onto the CM.
#pragma once

#include <algorithm>
#include <cstdint>

#include "models/wire/address.h"
#include "models/wire/layout.h"

namespace rdmasim::wire {

enum class PortSpace : std::uint16_t { kTcp = 0x0106, kUdp = 0x0111, kInfiniband = 0x013f };

constexpr std::uint64_t service_id_of(PortSpace space, std::uint16_t port) {
  return std::uint64_t{static_cast<std::uint16_t>(space)} << 16 | port;
}

// Whether requests for that service ID start with an IP CM header. The specification gives the IP protocols
// the IDs 0x01xxxxxx, and Linux has a further port space 2.
constexpr bool is_ip_service(std::uint64_t service_id) {
  return service_id >> 24 == 1 || service_id >> 16 == 2;
}

// The service ID is at the same place in a REQ and a SIDR_REQ.
inline constexpr Bits kServiceId = whole(8, 8);
// The port, in a REQ's or a SIDR_REQ's service ID.
inline constexpr Bits kServicePort = whole(14, 2);
inline constexpr std::uint32_t kUdpSpaceQkey = 0x01234567;

// The start of the private data of a REQ or SIDR_REQ.
struct IpCmHeader {
  static constexpr std::size_t kSize = 36;

  std::uint8_t version = 0;
  std::uint8_t ip_version = 4;
  std::uint16_t source_port = 0;
  Gid source{};
  Gid destination{};

  static IpCmHeader between(Gid source, std::uint16_t source_port, Gid destination) {
    if (!is_ipv4(source)) return {0, 6, source_port, source, destination};
    // An IPv4 address has only zeros before it.
    std::fill_n(source.begin(), 12, 0);
    std::fill_n(destination.begin(), 12, 0);
    return {0, 4, source_port, source, destination};
  }

  bool is_sound() const { return version == 0 && (ip_version == 4 || ip_version == 6); }
  Gid source_ip() const {
    return ip_version == 4 ? ipv4_gid(static_cast<std::uint32_t>(read_bits(source, word(12)))) : source;
  }

  static void layout(auto& self, auto&& field) {
    field("ip_cm_version", self.version, byte(0));
    field("ip_version", self.ip_version, byte(1, 7, 4));
    field("source_port", self.source_port, whole(2, 2));
    field("source_ip", self.source, At{4});
    field("destination_ip", self.destination, At{20});
  }
};

}  // namespace rdmasim::wire
