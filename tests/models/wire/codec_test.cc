#include "models/wire/codec.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "models/wire/cm_messages.h"
#include "models/wire/crc.h"
#include "models/wire/ip_cm.h"
#include "tests/support/captures.h"
#include "tests/support/random_bytes.h"

namespace rdmasim::wire {
namespace {

using base::Bytes;
using base::ByteView;
using test::frames_in;

constexpr Framing kFramings[] = {Framing::kRoceIpv4, Framing::kRoceIpv6, Framing::kIbLocal,
                                 Framing::kIbGlobal};

LinkLayer link_of(const Packet& packet) {
  return packet.route.is_infiniband() ? LinkLayer::kInfiniband : LinkLayer::kEthernet;
}

Bytes bytes_of(const Packet& packet) {
  Bytes frame;
  emit(packet, frame);
  return frame;
}

template <class T>
T draw(sim::Random& random, std::uint64_t bound = UINT64_MAX) {
  return static_cast<T>(random.below(bound));
}

// Fills in only what the framing carries, so that all of it must come back.
Route random_route(sim::Random& random, Framing framing) {
  Route route{.framing = framing};
  if (route.is_infiniband()) {
    route.slid = draw<std::uint16_t>(random);
    route.dlid = draw<std::uint16_t>(random);
    route.sl = draw<std::uint8_t>(random, 16);
    route.vl = draw<std::uint8_t>(random, 16);
  } else {
    for (std::uint8_t& byte : route.source_mac) byte = draw<std::uint8_t>(random);
    for (std::uint8_t& byte : route.destination_mac) byte = draw<std::uint8_t>(random);
    route.udp_source_port = draw<std::uint16_t>(random);
    route.tagged = random.chance(0.5);
    route.vlan = draw<std::uint16_t>(random, route.tagged ? 4096 : 1);
    route.sl = draw<std::uint8_t>(random, route.tagged ? 8 : 1);
  }
  if (framing == Framing::kIbLocal) return route;
  route.traffic_class = draw<std::uint8_t>(random);
  route.hop_limit = draw<std::uint8_t>(random);
  for (Gid* gid : {&route.source, &route.destination}) {
    const std::uint64_t low = random.next();
    *gid = framing == Framing::kRoceIpv4 ? ipv4_gid(static_cast<std::uint32_t>(low)) : make_gid(~low, low);
  }
  if (framing == Framing::kRoceIpv4) {
    route.ip_id = draw<std::uint16_t>(random);
  } else {
    route.flow_label = draw<std::uint32_t>(random, 1 << 20);
  }
  return route;
}

Packet random_packet(sim::Random& random, Framing framing, unsigned opcode, std::size_t payload_size) {
  Packet packet{.route = random_route(random, framing)};
  packet.bth = decode<Bth>(test::random_bytes(random, Bth::kSize));
  packet.bth.opcode = static_cast<std::uint8_t>(opcode);
  for_each_extension_header(packet, [&random]<class Header>(Header& header) {
    header = decode<Header>(test::random_bytes(random, Header::kSize));
  });
  packet.payload = base::Payload::copy_of(test::random_bytes(random, payload_size));
  return packet;
}

std::vector<std::uint64_t> fields_of(const Packet& packet) {
  const Route& route = packet.route;
  std::vector<std::uint64_t> fields = {
      route.flow_label, route.udp_source_port, route.ip_id,    route.vlan, route.slid, route.dlid, route.sl,
      route.vl,         route.traffic_class,   route.hop_limit};
  for (const ByteView bytes : {ByteView(route.source), ByteView(route.destination),
                               ByteView(route.source_mac), ByteView(route.destination_mac)}) {
    fields.insert(fields.end(), bytes.begin(), bytes.end());
  }
  const auto add = [&fields](std::string_view /*name*/, std::uint64_t value, Bits /*bits*/) {
    fields.push_back(value);
  };
  Bth::layout(packet.bth, add);
  for_each_extension_header(packet,
                            [&add]<class Header>(const Header& header) { Header::layout(header, add); });
  return fields;
}

template <class Message>
Message rping_message(std::size_t index) {
  const Mad mad = mad_of(parse(LinkLayer::kEthernet, frames_in("rxe-rping.pcap").at(index)).packet).value();
  EXPECT_EQ(decode<MadHeader>(mad).attribute, Message::kAttribute);
  return message_in<Message>(mad);
}

TEST(Codec, RoundTripsEveryOpcodeInEveryFraming) {
  sim::Random random(1, "test", "round trip");
  for (const Framing framing : kFramings) {
    for (unsigned opcode = 0; opcode < 256; ++opcode) {
      for (std::size_t remainder = 0; remainder < 4; ++remainder) {
        const Packet packet = random_packet(random, framing, opcode, 4 * random.below(20) + remainder);
        const Bytes frame = bytes_of(packet);
        const Parsed parsed = parse(link_of(packet), frame);
        ASSERT_EQ(parsed.error, "") << "opcode " << opcode;
        ASSERT_EQ(fields_of(parsed.packet), fields_of(packet)) << "opcode " << opcode;
        ASSERT_EQ(parsed.packet.payload.bytes(), packet.payload.bytes());
        ASSERT_EQ(bytes_of(parsed.packet), frame);
      }
    }
  }
}

TEST(Codec, GivesEachOpcodeItsExtensionHeaders) {
  const std::pair<unsigned, std::size_t> header_bytes[] = {
      {0x00, 0}, {0x01, 0}, {0x02, 0},  {0x03, 4},  {0x04, 0},  {0x05, 4},  {0x06, 16},
      {0x07, 0}, {0x08, 0}, {0x09, 4},  {0x0a, 16}, {0x0b, 20}, {0x0c, 16}, {0x0d, 4},
      {0x0e, 0}, {0x0f, 4}, {0x10, 4},  {0x11, 4},  {0x12, 12}, {0x13, 28}, {0x14, 28},
      {0x16, 4}, {0x17, 4}, {0x26, 16}, {0x2b, 20}, {0x64, 8},  {0x65, 12}};
  sim::Random random(1, "test", "sizes");
  for (const auto& [opcode, size] : header_bytes) {
    // LRH, BTH, ICRC and VCRC take 26 bytes.
    EXPECT_EQ(bytes_of(random_packet(random, Framing::kIbLocal, opcode, 0)).size(), 26 + size) << opcode;
  }
}

TEST(Codec, LaysOutAPauseFrame) {
  Packet packet{.route = {.framing = Framing::kPause}, .pause = {.priorities = 1 << 3}};
  packet.pause.quanta[3] = 0xabcd;
  const Bytes frame = bytes_of(packet);
  ASSERT_EQ(frame.size(), 60U);
  EXPECT_EQ(read_bits(frame, whole(12, 6)), 0x8808'0101'0008U);
  EXPECT_EQ(read_bits(frame, whole(24, 2)), 0xabcdU);
  EXPECT_EQ(bytes_of(parse(LinkLayer::kEthernet, frame).packet), frame);
}

TEST(Codec, RefusesEveryTruncation) {
  sim::Random random(1, "test", "truncation");
  for (const Framing framing : kFramings) {
    const Packet packet = random_packet(random, framing, 0x0b, 21);
    for (Bytes frame = bytes_of(packet); !frame.empty();) {
      frame = Bytes(frame.begin(), frame.end() - 1);  // a copy, so that the sanitizer sees an overrun
      EXPECT_NE(parse(link_of(packet), frame).error, "") << frame.size() << " bytes";
    }
  }
}

TEST(Codec, RefusesEveryFlippedBitThatACrcCovers) {
  sim::Random random(1, "test", "flips");
  for (const Framing framing : kFramings) {
    const Packet packet = random_packet(random, framing, 0x0b, 21);
    const Bytes sound = bytes_of(packet);
    // The VCRC covers everything. The ICRC leaves out byte 4 of the BTH, and parts of the headers before it.
    const bool infiniband = packet.route.is_infiniband();
    const std::size_t first = infiniband ? 0 : sound.size() - packet.transport_size();
    for (std::size_t bit = 8 * first; bit < 8 * sound.size(); ++bit) {
      Bytes frame = sound;
      frame[bit / 8] ^= static_cast<std::uint8_t>(1U << bit % 8);
      const bool may_change = !infiniband && bit / 8 == first + 4;
      EXPECT_EQ(parse(link_of(packet), frame).error.empty(), may_change) << "bit " << bit;
    }
  }
}

TEST(Crc, VcrcMatchesABitwiseImplementation) {
  sim::Random random(1, "test", "vcrc");
  for (std::size_t size = 0; size < 200; ++size) {
    const Bytes bytes = test::random_bytes(random, size);
    unsigned crc = 0xffff;
    for (const std::uint8_t byte : bytes) {
      crc ^= byte;
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0xd008U : 0U);
    }
    EXPECT_EQ(vcrc(bytes), crc ^ 0xffff) << size << " bytes";
  }
}

// RFC 1071: big-endian half words, with each carry added back in.
TEST(Crc, InternetChecksumMatchesTheDefinitionAtEveryLength) {
  sim::Random random(1, "test", "checksum");
  for (std::size_t length = 0; length < 200; ++length) {
    for (const base::Bytes& bytes : {test::random_bytes(random, length), base::Bytes(length, 0xff)}) {
      std::uint32_t sum = 0;
      for (std::size_t i = 0; i < length; ++i) {
        sum += std::uint32_t{bytes[i]} << (i % 2 == 0 ? 8 : 0);
        sum = (sum & 0xffff) + (sum >> 16);
      }
      EXPECT_EQ(internet_checksum(bytes), 0xffff - sum) << length;
    }
  }
}

TEST(Crc, Crc32cDoesNotDependOnHowTheBytesAreDescribed) {
  const std::string_view digits = "123456789";
  base::Payload data = base::Payload::copy_of(base::Bytes(digits.begin(), digits.end()));
  data.append(base::Extent::generated(1, 5000));
  data.append(base::Extent::zeros(3));
  EXPECT_EQ(crc32c(data, digits.size()), 0xe3069283);  // the algorithm's check value
  for (const std::uint64_t length : {4U, 10U, 2057U, 5010U, 5012U})
    EXPECT_EQ(crc32c(data, length), crc32c(base::Payload::copy_of(data.bytes()), length)) << length;
}

// The counts and fields from here on are those that tshark shows.
TEST(RealFrames, ComeOutAsTheyWentIn) {
  const std::pair<std::string, std::size_t> captures[] = {
      {"rxe-write-read.pcap", 28}, {"rxe-atomic.pcap", 11}, {"rxe-rping.pcap", 29}};
  for (const auto& [name, count] : captures) {
    const std::vector<Bytes> frames = frames_in(name);
    EXPECT_EQ(frames.size(), count) << name;
    for (const Bytes& frame : frames) {
      const Parsed parsed = parse(LinkLayer::kEthernet, frame);
      ASSERT_EQ(parsed.error, "") << name;
      EXPECT_EQ(bytes_of(parsed.packet), frame) << name;
    }
  }
}

TEST(RealFrames, ReqHasItsFields) {
  const auto req = rping_message<Req>(0);
  EXPECT_EQ(req.local_comm_id, 0x15c7444cU);
  EXPECT_EQ(req.service_id, 0x01061c06U);
  EXPECT_EQ(req.local_guid, 0xfffe000002U);
  EXPECT_EQ(req.local_qpn, 0x11U);
  EXPECT_EQ(req.responder_resources, 1);
  EXPECT_EQ(req.initiator_depth, 1);
  EXPECT_EQ(req.remote_response_timeout, 0x14);
  EXPECT_EQ(req.local_response_timeout, 0x14);
  EXPECT_EQ(req.starting_psn, 0x7738ebU);
  EXPECT_EQ(req.retry_count, 7);
  EXPECT_EQ(req.rnr_retry_count, 7);
  EXPECT_EQ(req.path_mtu, 3);
  EXPECT_EQ(req.max_cm_retries, 15);
  EXPECT_EQ(format_ip(req.primary.local_gid), "192.0.2.2");
  EXPECT_EQ(format_ip(req.primary.remote_gid), "192.0.2.1");
  // tshark misreads the flow label, but it must fold to the UDP port of the connection's packets.
  EXPECT_EQ(udp_source_port_for(req.primary.flow_label), 58211);
  EXPECT_EQ(req.primary.hop_limit, 0x40);
  EXPECT_EQ(req.primary.ack_timeout, 0x11);
  EXPECT_EQ(decode<IpCmHeader>(req.private_data).source_port, 0x90c1);
}

TEST(RealFrames, RepHasItsFields) {
  const auto rep = rping_message<Rep>(1);
  EXPECT_EQ(rep.ids.local, 0x7dd22377U);
  EXPECT_EQ(rep.ids.remote, 0x15c7444cU);
  EXPECT_EQ(rep.local_qpn, 0x11U);
  EXPECT_EQ(rep.starting_psn, 0xa59943U);
  EXPECT_EQ(rep.responder_resources, 1);
  EXPECT_EQ(rep.initiator_depth, 1);
  EXPECT_EQ(rep.target_ack_delay, 0x0f);
  EXPECT_EQ(rep.rnr_retry_count, 7);
  EXPECT_EQ(rep.local_guid, 0xfffe000001U);
}

}  // namespace
}  // namespace rdmasim::wire
