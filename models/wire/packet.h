#pragma once

#include <array>
#include <cstdint>

#include "models/base/payload.h"
#include "models/wire/address.h"
#include "models/wire/headers.h"
#include "models/wire/opcode.h"
#include "models/wire/own_headers.h"
#include "models/wire/tcp.h"
#include "sim/hash.h"

namespace rdmasim::wire {

enum class Framing : std::uint8_t { kRoceIpv4, kRoceIpv6, kIbLocal, kIbGlobal, kPause, kTcpIpv4, kTcpIpv6 };

inline constexpr std::uint16_t kRoceUdpPort = 4791;
inline constexpr std::uint32_t kGrhSize = 40;
inline constexpr std::uint32_t kCnpPayloadSize = 16;

// The low two bits of the traffic class.
inline constexpr std::uint8_t kEcnCapable = 2;
inline constexpr std::uint8_t kCongestionExperienced = 3;

// Everything below the BTH or the TCP header: Ethernet, IP and UDP, or the LRH and GRH.
struct Route {
  Gid source{};
  Gid destination{};
  Mac source_mac{};
  Mac destination_mac{};
  std::uint32_t flow_label = 0;
  std::uint16_t udp_source_port = 0;
  std::uint16_t ip_id = 0;
  std::uint16_t vlan = 0;
  std::uint16_t slid = 0;
  std::uint16_t dlid = 0;
  Framing framing = Framing::kRoceIpv4;
  bool tagged = false;
  std::uint8_t sl = 0;  // on Ethernet, the priority in the VLAN tag
  std::uint8_t vl = 0;
  std::uint8_t traffic_class = 0;
  std::uint8_t hop_limit = 0;

  bool is_infiniband() const { return framing == Framing::kIbLocal || framing == Framing::kIbGlobal; }

  bool is_tcp() const { return framing >= Framing::kTcpIpv4; }
  bool is_ipv4() const { return framing == Framing::kRoceIpv4 || framing == Framing::kTcpIpv4; }

  std::uint32_t ethernet_header_size() const { return tagged ? 18 : 14; }

  // The virtual lane or Ethernet priority, which flow control stops and starts. Without a tag, it is the DSCP
  // over 8.
  std::uint8_t lane() const {
    if (is_infiniband()) return vl;
    return tagged ? sl : traffic_class >> 5;
  }

  // On Ethernet. It keeps the ECN field.
  void move_to_lane(std::uint8_t priority) {
    traffic_class = static_cast<std::uint8_t>(priority << 5 | (traffic_class & kCongestionExperienced));
    if (tagged) sl = priority;
  }
  bool is_marked() const { return (traffic_class & kCongestionExperienced) == kCongestionExperienced; }
};

// An 802.1Qbb frame. Times are in quanta of 512 bit times.
struct Pause {
  std::uint8_t priorities = 0;
  std::array<std::uint16_t, 8> quanta{};
};

inline constexpr std::uint16_t kLongestPause = 0xffff;

// A packet as header structs and a described payload; codec.h turns it into bytes. The framing and the opcode
// say which headers count.
struct Packet {
  Route route;
  Bth bth;
  base::Payload payload;
  Aeth aeth;
  Reth reth;
  Deth deth;
  ImmediateData immediate;
  Ieth ieth;
  AtomicEth atomic;
  AtomicAckEth atomic_ack;
  Pause pause;
  TcpHeader tcp;
  FrameTag tag;
  OwnHeaders own;

  bool is_pause() const { return route.framing == Framing::kPause; }
  const OpcodeInfo& info() const { return kOpcodes[bth.opcode]; }
  std::uint32_t payload_size() const { return static_cast<std::uint32_t>(payload.size()); }
  std::uint32_t pad_count() const { return (0 - payload_size()) % 4; }

  // From the BTH to the ICRC inclusive.
  std::uint32_t transport_size() const {
    return std::uint32_t{Bth::kSize} + kExtensionHeaderBytes[bth.opcode] + own_header_bytes(bth.own_flags) +
           payload_size() + pad_count() + 4;
  }
  // A trimmed packet has lost its payload on the way. An ACK with that flag only reports one.
  bool is_trimmed() const { return bth.has(kTrimmed) && !bth.has(kSack); }

  // What must fit an Ethernet MTU.
  std::uint32_t ip_size() const { return (route.is_ipv4() ? 20 : kGrhSize) + ip_payload_size(); }
  std::uint32_t ip_payload_size() const {
    return route.is_tcp() ? tcp.size() + payload_size() : 8 + transport_size();
  }

  // The bytes that a capture holds: an Ethernet frame without its FCS, or LRH to VCRC.
  std::uint32_t frame_size() const;

  // The bytes that occupy the link: with preamble, FCS and gap on Ethernet, with delimiters on InfiniBand.
  std::uint32_t wire_size() const { return frame_size() + (route.is_infiniband() ? 2 : 24); }

  void add_to(sim::Hash& hash) const;
};

// Calls visit(header) for each extension header that the opcode calls for, in wire order.
void for_each_extension_header(auto& packet, auto&& visit) {
  const OpcodeInfo& info = packet.info();
  if (info.has(kDeth)) visit(packet.deth);
  if (info.has(kReth)) visit(packet.reth);
  if (info.has(kAtomicEth)) visit(packet.atomic);
  if (info.has(kAeth)) visit(packet.aeth);
  if (info.has(kAtomicAckEth)) visit(packet.atomic_ack);
  if (info.has(kImmediate)) visit(packet.immediate);
  if (info.has(kIeth)) visit(packet.ieth);
}

// Calls visit(header) for each of our own headers that the packet has after its preamble, in wire order.
void for_each_own_header(const Packet& packet, auto&& visit) {
  if (packet.bth.has(kPlacement)) visit(packet.reth);
  if (packet.bth.has(kSack)) visit(packet.own->sack);
  if (packet.bth.has(kTelemetry)) visit(packet.own->telemetry);
}

Packet pause_packet(const Mac& source, unsigned priority, std::uint16_t quanta);

// The largest path MTU whose packets fit an Ethernet MTU; 0 if none does.
std::uint32_t largest_path_mtu(std::uint32_t link_mtu, bool ipv6);

// Preamble, header with a VLAN tag, FCS and gap.
inline constexpr std::uint32_t kEthernetOverhead = 24 + 18;

// No packet with a BTH occupies the link for longer: a full RoCE write with immediate, over IPv6.
inline constexpr std::uint32_t kLargestWireSize =
    kEthernetOverhead + 40 + 8 + 12 + 16 + 4 + kLargestPathMtu + 4;

}  // namespace rdmasim::wire
