#include "models/wire/packet.h"

#include <algorithm>

namespace rdmasim::wire {
namespace {

constexpr std::uint32_t kShortestEthernetFrame = 60;

// Packs small fields into one word, so that the hash takes fewer steps per packet.
template <class... Fields>
std::uint64_t pack(Fields... fields) {
  static_assert((sizeof(Fields) + ...) <= 8);
  std::uint64_t packed = 0;
  ((packed = packed << (8 * sizeof(Fields)) | static_cast<std::uint64_t>(fields)), ...);
  return packed;
}

void add_route(sim::Hash& hash, const Route& route) {
  const auto half = [](const Gid& gid, std::size_t at) {
    return base::from_little_endian(base::ByteView(gid).subspan(at, 8));
  };
  // Copying six bytes into a word stalls the processor, so a MAC address goes in two pieces.
  const auto mac = [](base::ByteView bytes, std::uint16_t lid) {
    return base::from_little_endian(bytes.first(4)) << 32 | base::from_little_endian(bytes.last(2)) << 16 |
           lid;
  };
  hash.add(half(route.source, 0));
  hash.add(half(route.source, 8));
  hash.add(half(route.destination, 0));
  hash.add(half(route.destination, 8));
  hash.add(mac(route.source_mac, route.slid));
  hash.add(mac(route.destination_mac, route.dlid));
  hash.add(pack(route.flow_label, route.udp_source_port, route.ip_id));
  hash.add(pack(route.vlan, route.framing, route.tagged, route.sl, route.vl, route.traffic_class,
                route.hop_limit));
}

}  // namespace

std::uint32_t Packet::frame_size() const {
  switch (route.framing) {
    case Framing::kPause: return kShortestEthernetFrame;
    case Framing::kIbLocal: return 8 + transport_size() + 2;
    case Framing::kIbGlobal: return 8 + kGrhSize + transport_size() + 2;
    default: return std::max(kShortestEthernetFrame, (route.tagged ? 18 : 14) + ip_size());
  }
}

void Packet::add_to(sim::Hash& hash) const {
  add_route(hash, route);
  if (is_pause()) {
    for (const std::uint16_t quanta : pause.quanta) hash.add(pack(pause.priorities, quanta));
    return;
  }
  hash.add(pack(bth.opcode, bth.solicited, bth.mig_req, bth.ack_req, bth.version, bth.congestion, bth.pkey));
  hash.add(pack(bth.dest_qp, bth.psn));
  for_each_extension_header(*this, [&hash]<class Header>(const Header& header) {
    Header::layout(
        header, [&hash](std::string_view /*name*/, std::uint64_t value, Bits /*bits*/) { hash.add(value); });
  });
  payload.add_to(hash);
}

std::uint32_t largest_path_mtu(std::uint32_t link_mtu, bool ipv6) {
  // IP, UDP, BTH, RETH, immediate data, ICRC.
  const std::uint32_t headers = (ipv6 ? 40 : 20) + 8 + 12 + 16 + 4 + 4;
  std::uint32_t largest = 0;
  for (unsigned code = 1; is_mtu_code(code) && mtu_bytes(code) + headers <= link_mtu; ++code) {
    largest = mtu_bytes(code);
  }
  return largest;
}

}  // namespace rdmasim::wire
