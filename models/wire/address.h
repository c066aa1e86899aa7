#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace rdmasim::wire {

using Mac = std::array<std::uint8_t, 6>;

// An InfiniBand GID or an IP address; IPv4 is held as ::ffff:a.b.c.d, as in a RoCE GID.
using Gid = std::array<std::uint8_t, 16>;

Gid ipv4_gid(std::uint32_t address);
Gid make_gid(std::uint64_t prefix, std::uint64_t identifier);

inline bool is_ipv4(const Gid& gid) {
  constexpr std::array<std::uint8_t, 12> kPrefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  return std::equal(kPrefix.begin(), kPrefix.end(), gid.begin());
}

inline bool is_unicast(const Gid& ip) {
  constexpr Gid kUnspecified{};
  return is_ipv4(ip) ? ip[12] != 0 && ip[12] < 224 : ip[0] != 0xff && ip != kUnspecified;
}

std::optional<Gid> parse_ip(const std::string& text);
std::string format_ip(const Gid& gid);

// The flow label that Linux derives when a RoCE connection is given none, and the UDP source port for one.
std::uint32_t flow_label_for(std::uint32_t local_qpn, std::uint32_t remote_qpn);
std::uint16_t udp_source_port_for(std::uint32_t flow_label);

// The ports that Linux gives to the side that connects.
inline constexpr std::uint16_t kFirstEphemeralPort = 32768;
inline constexpr std::uint16_t kEphemeralPorts = 61000 - kFirstEphemeralPort;

}  // namespace rdmasim::wire
