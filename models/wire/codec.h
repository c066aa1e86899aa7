#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "models/base/payload.h"
#include "models/wire/network_headers.h"
#include "models/wire/packet.h"

namespace rdmasim::wire {

enum class LinkLayer : std::uint8_t { kEthernet, kInfiniband };

// Values to write in place of the right ones.
struct Forgery {
  std::optional<std::uint16_t> ip_length;  // IPv4's total length, or the payload length of IPv6 or a GRH
  std::optional<std::uint16_t> udp_length;
  std::optional<std::uint16_t> lrh_length;
  std::optional<std::uint8_t> pad;
  std::optional<std::uint32_t> icrc;
  std::optional<std::uint16_t> vcrc;

  bool operator==(const Forgery&) const = default;
};

// Replaces `frame` with the packet's bytes; lengths, pad, checksum and CRCs are worked out here.
void emit(const Packet& packet, base::Bytes& frame, const Forgery& forgery = {});

// Does nothing past the frame's end.
inline void flip_bit(base::Bytes& frame, std::size_t bit) {
  if (bit / 8 < frame.size()) frame[bit / 8] ^= static_cast<std::uint8_t>(1U << (bit % 8));
}

// The ICRC that fits the packet's bytes, whatever else is forged.
std::uint32_t right_icrc(const Packet& packet, Forgery forgery = {});

inline constexpr std::string_view kBadIcrc = "bad ICRC";

struct Parsed {
  Packet packet;
  std::string_view error;  // empty if the frame is a sound packet
};

// Accepts any bytes, and checks lengths and CRCs.
Parsed parse(LinkLayer link, base::ByteView frame);

// The capture reader shares these parts of the parser.
void take_ipv4_header(const Ipv4Header& header, Route& route);
void take_global_header(const Grh& header, Route& route);
void take_local_header(const Lrh& header, Route& route);
// `rest` follows the extension headers. Returns how much of it the simulator's own headers take.
std::size_t take_own_headers(base::ByteView bth, base::ByteView rest, Packet& packet);
TcpHeader decode_tcp_header(base::ByteView header);  // with its options
std::uint16_t pseudo_header_checksum(const Route& route, std::size_t segment_size);
std::uint16_t tcp_checksum(const Route& route, base::ByteView segment);

// The 40 bytes that precede a datagram in its receive buffer: the GRH or IPv6 header, or 20 zero bytes and
// the IPv4 header.
std::array<std::uint8_t, kGrhSize> grh_space(const Packet& packet);

}  // namespace rdmasim::wire
