#include "models/wire/codec.h"

#include "models/wire/crc.h"
#include "models/wire/network_headers.h"

namespace rdmasim::wire {
namespace {

constexpr std::size_t kIcrcSize = 4;
constexpr std::size_t kVcrcSize = 2;
constexpr Bits kIpv4InGid = word(12);

constexpr std::uint8_t kEndOfOptions = 0;
constexpr std::uint8_t kNoOperation = 1;
constexpr std::uint8_t kMssOption = 2;
constexpr std::uint8_t kWindowScaleOption = 3;

std::uint8_t protocol_of(const Route& route) {
  if (route.is_infiniband()) return kProtocolBth;
  return route.is_tcp() ? kProtocolTcp : kProtocolUdp;
}

class Writer {
 public:
  Writer(base::ByteSpan frame, const Forgery& given) : forgery(given), frame_(frame) {}

  const Forgery& forgery;

  std::size_t position() const { return position_; }
  base::ByteSpan since(std::size_t start) const { return frame_.subspan(start, position_ - start); }

  base::ByteSpan take(std::size_t size) {
    position_ += size;
    return since(position_ - size);
  }

  template <Structure T>
  void put(const T& header) {
    encode(header, take(T::kSize));
  }

  // Both CRCs go least significant byte first.
  void put_crc(std::uint32_t crc, std::size_t size) {
    for (std::uint8_t& byte : take(size)) {
      byte = static_cast<std::uint8_t>(crc);
      crc >>= 8;
    }
  }

 private:
  base::ByteSpan frame_;
  std::size_t position_ = 0;
};

Ipv4Header ipv4_header(const Packet& packet, const Forgery& forgery = {}) {
  const Route& route = packet.route;
  Ipv4Header header{.tos = route.traffic_class,
                    .total_length = forgery.ip_length.value_or(packet.ip_size()),
                    .id = route.ip_id,
                    .ttl = route.hop_limit,
                    .protocol = protocol_of(route),
                    .source = static_cast<std::uint32_t>(read_bits(route.source, kIpv4InGid)),
                    .destination = static_cast<std::uint32_t>(read_bits(route.destination, kIpv4InGid))};
  header.checksum = internet_checksum(encode(header));
  return header;
}

Grh global_header(const Packet& packet, const Forgery& forgery = {}) {
  const Route& route = packet.route;
  const std::uint32_t length = route.is_infiniband() ? packet.transport_size() : packet.ip_payload_size();
  return {.traffic_class = route.traffic_class,
          .flow_label = route.flow_label,
          .payload_length = forgery.ip_length.value_or(length),
          .next_header = protocol_of(route),
          .hop_limit = route.hop_limit,
          .source = route.source,
          .destination = route.destination};
}

void emit_transport(const Packet& packet, Writer& out, std::size_t icrc_start) {
  const base::ByteSpan bth = out.take(Bth::kSize);
  encode(packet.bth, bth);
  write_bits(bth, Bth::kPadCount, out.forgery.pad.value_or(packet.pad_count()));
  for_each_extension_header(packet, [&out](const auto& header) { out.put(header); });
  if (packet.bth.own_flags != 0) {
    write_bits(bth, OwnPreamble::kBitInBth, 1);
    out.put(OwnPreamble{.flags = static_cast<std::uint16_t>(packet.bth.own_flags)});
    for_each_own_header(packet, [&out](const auto& header) { out.put(header); });
  }
  packet.payload.copy_to(out.take(packet.payload_size() + packet.pad_count()).data());
  out.put_crc(out.forgery.icrc.value_or(icrc(packet.route.framing, out.since(icrc_start))), kIcrcSize);
}

void emit_pause(const Packet& packet, Writer& out) {
  out.put(EthernetHeader{packet.route.destination_mac, packet.route.source_mac, kEtherTypeMacControl});
  out.put(PfcHeader{.priorities = packet.pause.priorities});
  for (const std::uint16_t quanta : packet.pause.quanta) write_bits(out.take(2), whole(0, 2), quanta);
}

void emit_tcp(const Packet& packet, Writer& out) {
  const TcpHeader& header = packet.tcp;
  const std::size_t start = out.position();
  out.put(header);
  if (header.mss) write_bits(out.take(4), word(0), kMssOption << 24 | 4 << 16 | *header.mss);
  if (header.window_scale)
    write_bits(out.take(4), word(0),
               kNoOperation << 24 | kWindowScaleOption << 16 | 3 << 8 | *header.window_scale);
  packet.payload.copy_to(out.take(packet.payload_size()).data());
  const base::ByteSpan segment = out.since(start);
  write_bits(segment, TcpHeader::kWords, header.size() / 4);
  write_bits(segment, TcpHeader::kChecksum, tcp_checksum(packet.route, segment));
}

void emit_ip(const Packet& packet, Writer& out) {
  const Route& route = packet.route;
  const bool ipv4 = route.is_ipv4();
  const std::uint16_t type = ipv4 ? kEtherTypeIpv4 : kEtherTypeIpv6;
  out.put(EthernetHeader{route.destination_mac, route.source_mac, route.tagged ? kEtherTypeVlan : type});
  if (route.tagged) out.put(VlanTag{route.sl, route.vlan, type});
  const std::size_t ip_start = out.position();
  if (ipv4) {
    out.put(ipv4_header(packet, out.forgery));
  } else {
    out.put(global_header(packet, out.forgery));
  }
  if (route.is_tcp()) return emit_tcp(packet, out);
  const std::uint16_t udp_length =
      out.forgery.udp_length.value_or(UdpHeader::kSize + packet.transport_size());
  out.put(UdpHeader{route.udp_source_port, kRoceUdpPort, udp_length});
  emit_transport(packet, out, ip_start);
}

void emit_infiniband(const Packet& packet, Writer& out) {
  const Route& route = packet.route;
  const bool global = route.framing == Framing::kIbGlobal;
  out.put(Lrh{.vl = route.vl,
              .sl = route.sl,
              .next_header = global ? Lrh::kGrhFollows : Lrh::kBthFollows,
              .dlid = route.dlid,
              .words = out.forgery.lrh_length.value_or((packet.frame_size() - kVcrcSize) / 4),
              .slid = route.slid});
  if (global) out.put(global_header(packet, out.forgery));
  emit_transport(packet, out, 0);
  out.put_crc(out.forgery.vcrc.value_or(vcrc(out.since(0))), kVcrcSize);
}

// Reads headers off the front of some bytes. Once they run out it gives default headers and says so.
class Reader {
 public:
  explicit Reader(base::ByteView bytes) : rest_(bytes) {}

  bool truncated() const { return truncated_; }
  base::ByteView rest() const { return rest_; }

  template <Structure T>
  T get() {
    truncated_ = truncated_ || rest_.size() < T::kSize;
    if (truncated_) return T();
    const T header = decode<T>(rest_);
    rest_ = rest_.subspan(T::kSize);
    return header;
  }

 private:
  base::ByteView rest_;
  bool truncated_ = false;
};

constexpr std::string_view kTruncated = "the frame is shorter than its headers say";
constexpr std::string_view kNotRdma = "not an RDMA packet";

// `covered` runs from the first byte that the ICRC covers to the end of the ICRC. The BTH is at `bth_offset`.
std::string_view parse_transport(base::ByteView covered, std::size_t bth_offset, Packet& packet) {
  if (covered.size() < bth_offset + Bth::kSize + kIcrcSize) return kTruncated;
  const base::ByteView body = covered.first(covered.size() - kIcrcSize);
  // The headers are read all the same, so that a caller can show the packet.
  const bool has_good_icrc =
      icrc(packet.route.framing, body) == base::from_little_endian(covered.last(kIcrcSize));

  Reader in(body.subspan(bth_offset));
  const std::size_t pad = read_bits(in.rest(), Bth::kPadCount);
  packet.bth = in.get<Bth>();
  for_each_extension_header(packet, [&in]<class Header>(Header& header) { header = in.get<Header>(); });
  if (!in.truncated())
    in = Reader(in.rest().subspan(take_own_headers(body.subspan(bth_offset), in.rest(), packet)));
  if (in.truncated() || in.rest().size() < pad) return has_good_icrc ? kTruncated : kBadIcrc;
  packet.payload = base::Payload::copy_of(in.rest().first(in.rest().size() - pad));
  if (!has_good_icrc) return kBadIcrc;
  return in.rest().size() % 4 == 0 ? "" : "the payload is not padded to four bytes";
}

std::string_view parse_pause(Reader in, Packet& packet) {
  const auto header = in.get<PfcHeader>();
  if (in.truncated() || in.rest().size() < 2 * packet.pause.quanta.size()) return kTruncated;
  if (header.opcode != PfcHeader::kOpcode) return kNotRdma;
  packet.route.framing = Framing::kPause;
  packet.pause.priorities = header.priorities;
  for (std::size_t i = 0; i < packet.pause.quanta.size(); ++i) {
    packet.pause.quanta[i] = static_cast<std::uint16_t>(read_bits(in.rest(), whole(2 * i, 2)));
  }
  return {};
}

void parse_tcp_options(base::ByteView options, TcpHeader& header) {
  while (!options.empty() && options[0] != kEndOfOptions) {
    if (options[0] == kNoOperation) {
      options = options.subspan(1);
      continue;
    }
    const std::size_t size = options.size() > 1 ? options[1] : 0;
    if (size < 2 || size > options.size()) return;
    if (options[0] == kMssOption && size == 4) header.mss = read_bits(options, whole(2, 2));
    if (options[0] == kWindowScaleOption && size == 3) header.window_scale = options[2];
    options = options.subspan(size);
  }
}

std::string_view parse_tcp(base::ByteView segment, Packet& packet) {
  if (segment.size() < TcpHeader::kSize) return kTruncated;
  const std::size_t header_size = 4 * read_bits(segment, TcpHeader::kWords);
  if (header_size < TcpHeader::kSize || header_size > segment.size()) return kTruncated;
  packet.route.framing = packet.route.is_ipv4() ? Framing::kTcpIpv4 : Framing::kTcpIpv6;
  packet.tcp = decode_tcp_header(segment.first(header_size));
  packet.payload = base::Payload::copy_of(segment.subspan(header_size));
  return tcp_checksum(packet.route, segment) == 0 ? "" : "bad TCP checksum";
}

std::string_view parse_ip_packet(bool ipv4, base::ByteView ip, Packet& packet) {
  Route& route = packet.route;
  Reader in(ip);
  std::size_t ip_size = 0;
  std::optional<std::uint8_t> protocol;  // none for a fragment, or with options
  if (ipv4) {
    const auto header = in.get<Ipv4Header>();
    route.framing = Framing::kRoceIpv4;
    take_ipv4_header(header, route);
    ip_size = header.total_length;
    const bool is_plain = header.version_and_length == Ipv4Header::kVersionAndPlainLength &&
                          (header.fragment & ~Ipv4Header::kDontFragment) == 0;
    if (is_plain) protocol = header.protocol;
  } else {
    const auto header = in.get<Grh>();
    route.framing = Framing::kRoceIpv6;
    take_global_header(header, route);
    ip_size = Grh::kSize + header.payload_length;
    protocol = header.next_header;
  }
  const std::size_t header_size = ip.size() - in.rest().size();
  if (protocol == kProtocolTcp && ip_size >= header_size && ip_size <= ip.size())
    return parse_tcp(ip.first(ip_size).subspan(header_size), packet);
  const auto udp = in.get<UdpHeader>();
  if (in.truncated() || ip_size > ip.size()) return kTruncated;
  if (protocol != kProtocolUdp || udp.destination_port != kRoceUdpPort) return kNotRdma;
  if (udp.length != ip_size - header_size) return "the UDP and IP lengths disagree";
  route.udp_source_port = udp.source_port;
  return parse_transport(ip.first(ip_size), ip.size() - in.rest().size(), packet);
}

std::string_view parse_ethernet(base::ByteView frame, Packet& packet) {
  Reader in(frame);
  const auto ethernet = in.get<EthernetHeader>();
  packet.route.destination_mac = ethernet.destination;
  packet.route.source_mac = ethernet.source;
  std::uint16_t type = ethernet.type;
  if (type == kEtherTypeVlan) {
    const auto tag = in.get<VlanTag>();
    packet.route.tagged = true;
    packet.route.sl = tag.priority;
    packet.route.vlan = tag.id;
    type = tag.type;
  }
  if (in.truncated()) return kTruncated;
  if (type == kEtherTypeMacControl) return parse_pause(in, packet);
  if (type != kEtherTypeIpv4 && type != kEtherTypeIpv6) return kNotRdma;
  return parse_ip_packet(type == kEtherTypeIpv4, in.rest(), packet);
}

std::string_view parse_infiniband(base::ByteView frame, Packet& packet) {
  Route& route = packet.route;
  Reader in(frame);
  const auto lrh = in.get<Lrh>();
  const bool global = lrh.next_header == Lrh::kGrhFollows;
  if (global) take_global_header(in.get<Grh>(), route);
  const std::size_t size = std::size_t{lrh.words} * 4;
  if (in.truncated() || size + kVcrcSize > frame.size()) return kTruncated;
  if (!global && lrh.next_header != Lrh::kBthFollows) return kNotRdma;
  if (vcrc(frame.first(size)) != base::from_little_endian(frame.subspan(size, kVcrcSize))) return "bad VCRC";
  take_local_header(lrh, route);
  return parse_transport(frame.first(size), frame.size() - in.rest().size(), packet);
}

}  // namespace

// The pseudo-headers of IPv4 and IPv6 have the same sum apart from their addresses.
std::uint16_t pseudo_header_checksum(const Route& route, std::size_t segment_size) {
  const std::size_t address_size = route.is_ipv4() ? kIpv4InGid.size : sizeof(Gid);
  std::uint64_t sum = kProtocolTcp + segment_size % 0x10000;
  for (std::size_t at = sizeof(Gid) - address_size; at < sizeof(Gid); at += 4)
    sum += read_bits(route.source, word(at)) + read_bits(route.destination, word(at));
  return static_cast<std::uint16_t>(~with_carries_added(sum));
}

std::uint16_t tcp_checksum(const Route& route, base::ByteView segment) {
  return internet_checksum(segment, pseudo_header_checksum(route, segment.size()));
}

TcpHeader decode_tcp_header(base::ByteView header) {
  auto fields = decode<TcpHeader>(header);
  parse_tcp_options(header.subspan(TcpHeader::kSize), fields);
  return fields;
}

std::size_t take_own_headers(base::ByteView bth, base::ByteView rest, Packet& packet) {
  if (read_bits(bth, OwnPreamble::kBitInBth) == 0) return 0;
  Reader in(rest);
  const auto [signature, flags] = in.get<OwnPreamble>();
  if (signature != OwnPreamble::kSignature || rest.size() < own_header_bytes(flags)) return 0;
  packet.bth.own_flags = flags;
  if (packet.bth.has(kPlacement)) packet.reth = in.get<Reth>();
  if (packet.bth.has(kSack)) packet.own.edit().sack = in.get<Sack>();
  if (packet.bth.has(kTelemetry)) packet.own.edit().telemetry = in.get<Telemetry>();
  return own_header_bytes(flags);
}

void take_ipv4_header(const Ipv4Header& header, Route& route) {
  route.traffic_class = header.tos;
  route.ip_id = header.id;
  route.hop_limit = header.ttl;
  route.source = ipv4_gid(header.source);
  route.destination = ipv4_gid(header.destination);
}

void take_global_header(const Grh& header, Route& route) {
  route.traffic_class = header.traffic_class;
  route.flow_label = header.flow_label;
  route.hop_limit = header.hop_limit;
  route.source = header.source;
  route.destination = header.destination;
}

void take_local_header(const Lrh& header, Route& route) {
  route.framing = header.next_header == Lrh::kGrhFollows ? Framing::kIbGlobal : Framing::kIbLocal;
  route.vl = header.vl;
  route.sl = header.sl;
  route.dlid = header.dlid;
  route.slid = header.slid;
}

void emit(const Packet& packet, base::Bytes& frame, const Forgery& forgery) {
  frame.assign(packet.frame_size(), 0);
  Writer out(frame, forgery);
  if (packet.is_pause()) {
    emit_pause(packet, out);
  } else if (packet.route.is_infiniband()) {
    emit_infiniband(packet, out);
  } else {
    emit_ip(packet, out);
  }
}

std::uint32_t right_icrc(const Packet& packet, Forgery forgery) {
  forgery.icrc.reset();
  base::Bytes frame;
  emit(packet, frame, forgery);
  const std::size_t from_end = kIcrcSize + (packet.route.is_infiniband() ? kVcrcSize : 0);
  return static_cast<std::uint32_t>(
      base::from_little_endian(base::ByteView(frame).last(from_end).first(kIcrcSize)));
}

Parsed parse(LinkLayer link, base::ByteView frame) {
  Parsed parsed;
  parsed.error = link == LinkLayer::kEthernet ? parse_ethernet(frame, parsed.packet)
                                              : parse_infiniband(frame, parsed.packet);
  return parsed;
}

std::array<std::uint8_t, kGrhSize> grh_space(const Packet& packet) {
  if (packet.route.framing != Framing::kRoceIpv4) return encode(global_header(packet));
  std::array<std::uint8_t, kGrhSize> space{};
  encode(ipv4_header(packet), base::ByteSpan(space).last(Ipv4Header::kSize));
  return space;
}

}  // namespace rdmasim::wire
