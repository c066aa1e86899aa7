#include "traces/reading/dissect.h"

#include <algorithm>
#include <array>

#include "models/wire/codec.h"
#include "models/wire/crc.h"
#include "models/wire/mad.h"
#include "models/wire/memory_placement.h"
#include "models/wire/network_headers.h"
#include "models/wire/nvme_capsules.h"
#include "sim/hash.h"

namespace rdmasim::traces {
namespace {

using wire::Framing;
using Outcome = Dissection::Outcome;

constexpr std::uint16_t kEtherTypeRoceV1 = 0x8915;
constexpr std::uint16_t kEtherTypeOuterVlan = 0x88a8;
constexpr std::uint16_t kEtherTypeOldOuterVlan = 0x9100;
constexpr std::uint16_t kEtherTypeBridging = 0x6558;
constexpr std::uint16_t kEtherTypeErspan = 0x88be;
constexpr std::uint16_t kEtherTypeErspan3 = 0x22eb;
constexpr std::uint16_t kEtherTypeMpls = 0x8847;
constexpr std::uint8_t kProtocolIpv4 = 4;
constexpr std::uint8_t kProtocolIpv6 = 41;
constexpr std::uint8_t kProtocolFragment = 44;
constexpr std::uint8_t kProtocolGre = 47;
constexpr std::uint16_t kVxlanPort = 4789;
constexpr std::uint16_t kLinuxVxlanPort = 8472;
constexpr std::uint16_t kGenevePort = 6081;
constexpr std::size_t kCrcSize = 4;
constexpr unsigned kDeepestTunnel = 4;

// Each method takes the layer that starts at `at`. An `end` is where a length field says that the packet
// ends, which may be past the captured bytes.
class Dissector {
 public:
  Dissector(base::ByteView frame, wire::Packet& packet, Dissection& result)
      : frame_(frame), packet_(packet), route_(packet.route), result_(result) {}

  void run(LinkType type) {
    route_ = {};
    result_.outcome = link(type);
    add_to_vantage(mac_bits_);
    add_to_vantage(std::uint64_t{route_.vlan} << 16 | depth_ << 8 | route_.hop_limit);
  }

 private:
  bool has(std::size_t at, std::size_t size) const { return at + size <= frame_.size(); }
  // Works like has(), but also records that the frame ended before it showed whether it is RDMA.
  bool shows(std::size_t at, std::size_t size) {
    if (!has(at, size)) result_.ends_too_soon = true;
    return !result_.ends_too_soon;
  }
  void add_to_vantage(std::uint64_t value) {
    result_.vantage = static_cast<std::uint32_t>((value + result_.vantage) * sim::kGoldenGamma >> 32);
  }
  std::uint16_t half_word(std::size_t at) const {
    return static_cast<std::uint16_t>(wire::read_bits(frame_, wire::whole(at, 2)));
  }
  template <wire::Structure T>
  T header(std::size_t at) const {
    return wire::decode<T>(frame_.subspan(at));
  }

  Outcome link(LinkType type) {
    switch (type) {
      case LinkType::kEthernet: return ethernet(0);
      case LinkType::kCooked: return cooked(14, 16);
      case LinkType::kCooked2: return cooked(0, 20);
      case LinkType::kLoopback:
      case LinkType::kOpenBsdLoopback: return ip(4);
      case LinkType::kBsdRaw:
      case LinkType::kRaw:
      case LinkType::kIpv4:
      case LinkType::kIpv6: return ip(0);
      case LinkType::kErf: return erf_record();
      case LinkType::kInfiniband: return infiniband(0);
    }
    return Outcome::kUnknownLink;
  }

  // The rest of the header gives the interface and the direction.
  Outcome cooked(std::size_t type_at, std::size_t size) {
    if (!shows(0, size)) return Outcome::kUnrelated;
    for (std::size_t at = 0; at < size; at += 4) add_to_vantage(wire::read_bits(frame_, wire::word(at)));
    return by_type(half_word(type_at), size);
  }

  Outcome erf_record() {
    if (!shows(0, erf::kHeaderSize)) return Outcome::kUnrelated;
    constexpr unsigned kCapturePort = 3;
    add_to_vantage(frame_[9] & kCapturePort);
    std::size_t at = erf::kHeaderSize;
    for (std::uint8_t first = frame_[8]; (first & erf::kMoreHeaders) != 0; at += 8) {
      if (!shows(at, 8)) return Outcome::kUnrelated;
      first = frame_[at];
    }
    switch (frame_[8] & ~erf::kMoreHeaders) {
      case erf::kInfiniband: return infiniband(at);
      // The other three are Ethernet with a colour or a hash in the header.
      case erf::kEthernet:
      case 11:
      case 16:
      case 20: return ethernet(at + 2);
      case 22:
      case 23: return ip(at);
      default: return Outcome::kUnrelated;
    }
  }

  Outcome ethernet(std::size_t at) {
    if (!shows(at, wire::EthernetHeader::kSize) || ++depth_ > kDeepestTunnel) return Outcome::kUnrelated;
    // The addresses come straight from the frame, since each copy of six bytes would stall the next.
    const base::ByteView macs = frame_.subspan(at, 2 * sizeof(wire::Mac));
    route_ = {};
    base::copy_bytes(macs.first<sizeof(wire::Mac)>(), route_.destination_mac.data());
    base::copy_bytes(macs.last<sizeof(wire::Mac)>(), route_.source_mac.data());
    mac_bits_ =
        sim::mix(base::from_little_endian(macs.first<8>())) + base::from_little_endian(macs.last<4>());
    return by_type(half_word(at + macs.size()), at + wire::EthernetHeader::kSize);
  }

  Outcome by_type(std::uint16_t type, std::size_t at) {
    while (type == wire::kEtherTypeVlan || type == kEtherTypeOuterVlan || type == kEtherTypeOldOuterVlan) {
      if (!shows(at, wire::VlanTag::kSize)) return Outcome::kUnrelated;
      const auto tag = header<wire::VlanTag>(at);
      route_.tagged = true;
      route_.sl = tag.priority;
      route_.vlan = tag.id;
      type = tag.type;
      at += wire::VlanTag::kSize;
    }
    if (type == wire::kEtherTypeIpv4 || type == wire::kEtherTypeIpv6) return ip(at);
    if (type == kEtherTypeMpls) return mpls(at);
    if (type == wire::kEtherTypeMacControl) return pause(at);
    return type == kEtherTypeRoceV1 ? roce_v1(at) : Outcome::kUnrelated;
  }

  Outcome mpls(std::size_t at) {
    for (bool is_last_label = false; !is_last_label; at += 4) {
      if (!shows(at, 4)) return Outcome::kUnrelated;
      is_last_label = (frame_[at + 2] & 1) != 0;
    }
    return ip(at);
  }

  Outcome pause(std::size_t at) {
    std::array<std::uint16_t, 8>& quanta = packet_.pause.quanta;
    if (!has(at, wire::PfcHeader::kSize + sizeof(quanta))) return Outcome::kUnrelated;
    const auto fields = header<wire::PfcHeader>(at);
    if (fields.opcode != wire::PfcHeader::kOpcode) return Outcome::kUnrelated;
    route_.framing = Framing::kPause;
    packet_.pause.priorities = fields.priorities;
    for (std::size_t i = 0; i < quanta.size(); ++i)
      quanta[i] = half_word(at + wire::PfcHeader::kSize + 2 * i);
    return Outcome::kPacket;
  }

  wire::Grh global_header(std::size_t at) {
    const auto fields = header<wire::Grh>(at);
    wire::take_global_header(fields, route_);
    return fields;
  }

  Outcome ip(std::size_t at) {
    if (!shows(at, wire::Ipv4Header::kSize) || ++depth_ > 2 * kDeepestTunnel) return Outcome::kUnrelated;
    if (frame_[at] >> 4 == 6) return ipv6(at);
    const auto fields = header<wire::Ipv4Header>(at);
    const std::size_t size = std::size_t{4} * (fields.version_and_length & 0xf);
    const bool is_later_fragment = (fields.fragment & 0x1fff) != 0;
    if (frame_[at] >> 4 != 4 || size < wire::Ipv4Header::kSize || is_later_fragment)
      return Outcome::kUnrelated;
    constexpr unsigned kMoreFragments = 0x2000;
    if ((fields.fragment & kMoreFragments) != 0) result_.is_fragment = true;
    route_.framing = Framing::kRoceIpv4;
    wire::take_ipv4_header(fields, route_);
    // With segmentation offload the length is 0, because the adapter fills it in later.
    const std::size_t end = fields.total_length == 0 ? frame_.size() : at + fields.total_length;
    return by_protocol(fields.protocol, at, at + size, end);
  }

  Outcome ipv6(std::size_t start) {
    if (!shows(start, wire::Grh::kSize)) return Outcome::kUnrelated;
    const wire::Grh fields = global_header(start);
    route_.framing = Framing::kRoceIpv6;
    std::size_t at = start + wire::Grh::kSize;
    const std::size_t end = fields.payload_length == 0 ? frame_.size() : at + fields.payload_length;
    std::uint8_t protocol = fields.next_header;
    // Hop-by-hop options, routing and destination options.
    while ((protocol == 0 || protocol == 43 || protocol == 60) && shows(at, 2)) {
      protocol = frame_[at];
      at += 8 * (std::size_t{1} + frame_[at + 1]);
    }
    if (protocol == kProtocolFragment && shows(at, 8) && half_word(at + 2) >> 3 == 0) {
      if ((half_word(at + 2) & 1) != 0) result_.is_fragment = true;
      protocol = frame_[at];
      at += 8;
    }
    return by_protocol(protocol, start, at, end);
  }

  Outcome by_protocol(std::uint8_t protocol, std::size_t ip_start, std::size_t at, std::size_t end) {
    if (protocol == wire::kProtocolTcp) return tcp(at, end);
    if (protocol == kProtocolGre) return gre(at);
    if (protocol == kProtocolIpv4 || protocol == kProtocolIpv6) return ip(at);
    if (protocol != wire::kProtocolUdp || !shows(at, wire::UdpHeader::kSize)) return Outcome::kUnrelated;
    const auto udp = header<wire::UdpHeader>(at);
    if (udp.destination_port == kVxlanPort || udp.destination_port == kLinuxVxlanPort)
      return ethernet(at + wire::UdpHeader::kSize + 8);
    if (udp.destination_port == kGenevePort) return geneve(at + wire::UdpHeader::kSize);
    if (udp.destination_port != wire::kRoceUdpPort) return Outcome::kUnrelated;
    route_.udp_source_port = udp.source_port;
    const bool is_plain = at - ip_start == (route_.is_ipv4() ? wire::Ipv4Header::kSize : wire::Grh::kSize);
    if (is_plain) check_icrc(route_.framing, ip_start, at + wire::UdpHeader::kSize, end);
    return transport(at + wire::UdpHeader::kSize, end);
  }

  Outcome geneve(std::size_t at) {
    if (!shows(at, 8)) return Outcome::kUnrelated;
    const std::uint16_t type = half_word(at + 2);
    at += 8 + std::size_t{4} * (frame_[at] & 0x3f);
    return type == kEtherTypeBridging ? ethernet(at) : by_type(type, at);
  }

  Outcome gre(std::size_t at) {
    if (!shows(at, 4)) return Outcome::kUnrelated;
    constexpr unsigned kChecksumKeyAndSequence = 0xb0;
    const bool has_sequence = (frame_[at] & 0x10) != 0;
    const std::uint16_t type = half_word(at + 2);
    at += 4 + 4 * static_cast<std::size_t>(std::popcount(frame_[at] & kChecksumKeyAndSequence));
    // ERSPAN's type I has neither a sequence number nor a header.
    if (type == kEtherTypeErspan) return ethernet(at + (has_sequence ? 8 : 0));
    if (type == kEtherTypeErspan3 && shows(at, 12))
      return ethernet(at + ((frame_[at + 11] & 1) != 0 ? 20 : 12));
    return type == kEtherTypeBridging ? ethernet(at) : by_type(type, at);
  }

  Outcome roce_v1(std::size_t at) {
    if (!has(at, wire::Grh::kSize)) return Outcome::kHeadersCut;
    const std::size_t bth = at + wire::Grh::kSize;
    const std::size_t end = bth + global_header(at).payload_length;
    route_.framing = Framing::kRoceIpv6;
    result_.transport = Transport::kRoceV1;
    // The end of the link's header stands in for the LRH, which the ICRC takes as all ones.
    check_icrc(Framing::kIbGlobal, at - wire::Lrh::kSize, bth, end);
    return transport(bth, end);
  }

  Outcome infiniband(std::size_t start) {
    if (!shows(start, wire::Lrh::kSize)) return Outcome::kUnrelated;
    const auto lrh = header<wire::Lrh>(start);
    const bool is_global = lrh.next_header == wire::Lrh::kGrhFollows;
    if (!is_global && lrh.next_header != wire::Lrh::kBthFollows) return Outcome::kUnrelated;
    const std::size_t bth = start + wire::Lrh::kSize + (is_global ? wire::Grh::kSize : 0);
    if (!has(bth, 0)) return Outcome::kHeadersCut;
    if (is_global) global_header(start + wire::Lrh::kSize);
    wire::take_local_header(lrh, route_);
    result_.transport = Transport::kInfiniband;
    const std::size_t end = start + std::size_t{4} * lrh.words;
    check_icrc(route_.framing, start, bth, end);
    return transport(bth, end);
  }

  void check_icrc(Framing framing, std::size_t start, std::size_t bth, std::size_t end) {
    if (!has(end, 0) || end < bth + wire::Bth::kSize + kCrcSize) return;
    const std::uint64_t given = base::from_little_endian(frame_.subspan(end - kCrcSize, kCrcSize));
    result_.fingerprint = given;
    result_.icrcs = {static_cast<std::uint32_t>(given),
                     wire::icrc(framing, frame_.subspan(start, end - kCrcSize - start))};
    if (given == result_.icrcs.expected) {
      result_.checksum = Checksum::kGood;
    } else if (given != 0) {
      result_.checksum = Checksum::kBad;
    }
  }

  Outcome transport(std::size_t at, std::size_t end) {
    if (!has(at, wire::Bth::kSize)) return Outcome::kHeadersCut;
    const base::ByteView bth_bytes = frame_.subspan(at);
    packet_.bth = header<wire::Bth>(at);
    const std::size_t pad = wire::read_bits(bth_bytes, wire::Bth::kPadCount);
    const auto as_rc = static_cast<std::uint8_t>(packet_.bth.opcode - kXrcOpcodes);
    result_.is_xrc = wire::service_of(as_rc) == wire::Service::kRc &&
                     wire::kOpcodes[as_rc].operation != wire::Operation::kInvalid;
    if (result_.is_xrc) packet_.bth.opcode = as_rc;
    const std::size_t xrceth_size = result_.is_xrc && !packet_.info().is_response() ? 4 : 0;
    at += wire::Bth::kSize + xrceth_size;
    const std::size_t data = at + wire::kExtensionHeaderBytes[packet_.bth.opcode];
    if (!has(data, 0) || end < data + pad + kCrcSize) return Outcome::kHeadersCut;
    if (xrceth_size > 0)
      result_.xrc_srq =
          static_cast<std::uint32_t>(wire::read_bits(frame_.subspan(at - xrceth_size), wire::whole(1, 3)));
    wire::for_each_extension_header(packet_, [this, &at]<class Header>(Header& fields) {
      fields = header<Header>(at);
      at += Header::kSize;
    });
    const std::size_t data_end = end - pad - kCrcSize;
    at += wire::take_own_headers(bth_bytes, frame_.subspan(at, std::min(data_end, frame_.size()) - at),
                                 packet_);
    take_data(at, data_end - at);
    const wire::Bth& bth = packet_.bth;
    add_to_fingerprint(std::uint64_t{bth.opcode} << 48 | std::uint64_t{bth.dest_qp} << 24 | bth.psn);
    return Outcome::kPacket;
  }

  void take_data(std::size_t at, std::size_t size) {
    const std::size_t captured = std::min(size, frame_.size() - at);
    result_.bytes_cut = static_cast<std::uint32_t>(size - captured);
    const wire::OpcodeInfo& info = packet_.info();
    std::size_t kept = 0;
    if (route_.is_tcp() || wire::is_for_gsi(packet_) || wire::is_placement_opcode(packet_.bth.opcode)) {
      kept = captured;
    } else if (info.operation == wire::Operation::kSend && info.starts()) {
      const std::size_t capsule = std::min(size, wire::NvmeCommand::kSize);
      kept = captured < capsule ? 0 : capsule;
    }
    packet_.payload = kept == 0 ? base::Payload() : base::Payload::copy_of(frame_.subspan(at, kept));
    if (kept < size) packet_.payload.append(base::Extent::zeros(size - kept));
  }

  Outcome tcp(std::size_t at, std::size_t end) {
    if (!shows(at, wire::TcpHeader::kSize)) return Outcome::kUnrelated;
    const std::size_t data = at + 4 * wire::read_bits(frame_.subspan(at), wire::TcpHeader::kWords);
    if (data < at + wire::TcpHeader::kSize || data > end || !shows(data, 0)) return Outcome::kUnrelated;
    route_.framing = route_.is_ipv4() ? Framing::kTcpIpv4 : Framing::kTcpIpv6;
    result_.transport = Transport::kIwarp;
    packet_.tcp = wire::decode_tcp_header(frame_.subspan(at, data - at));
    packet_.tag = {};
    take_data(data, end - data);
    if (has(end, 0)) result_.checksum = check_tcp(frame_.subspan(at, end - at));
    const wire::TcpHeader& fields = packet_.tcp;
    add_to_fingerprint(std::uint64_t{fields.sequence} << 32 | fields.acknowledgement);
    add_to_fingerprint(std::uint64_t{fields.source_port} << 40 | std::uint64_t{fields.flags} << 32 |
                       (end - data));
    return Outcome::kPacket;
  }

  Checksum check_tcp(base::ByteView segment) const {
    if (wire::tcp_checksum(route_, segment) == 0) return Checksum::kGood;
    // With checksum offload, the stack writes only the pseudo-header's sum, with or without the length.
    const auto inverse = static_cast<std::uint16_t>(~wire::read_bits(segment, wire::TcpHeader::kChecksum));
    const bool is_offloaded = inverse == 0xffff || inverse == wire::pseudo_header_checksum(route_, 0) ||
                              inverse == wire::pseudo_header_checksum(route_, segment.size());
    return is_offloaded ? Checksum::kUnknown : Checksum::kBad;
  }

  void add_to_fingerprint(std::uint64_t value) {
    result_.fingerprint = sim::mix(sim::mix(result_.fingerprint + route_.ip_id) + value);
  }

  base::ByteView frame_;
  wire::Packet& packet_;
  wire::Route& route_;
  Dissection& result_;
  std::uint64_t mac_bits_ = 0;  // a hash of the innermost Ethernet header's addresses
  unsigned depth_ = 0;
};

}  // namespace

Dissection dissect(LinkType link, base::ByteView frame, wire::Packet& packet) {
  Dissection result;
  Dissector(frame, packet, result).run(link);
  return result;
}

}  // namespace rdmasim::traces
