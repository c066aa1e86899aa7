#include "models/wire/mpa.h"

#include <gtest/gtest.h>

#include "models/base/text.h"
#include "models/wire/codec.h"
#include "models/wire/crc.h"
#include "models/wire/terminate.h"
#include "tests/support/random_bytes.h"

namespace rdmasim::wire {
namespace {

using base::Payload;

std::string hex_of(const Payload& payload) {
  return base::to_hex(payload.bytes());
}

Payload sealed_send_of_zeros(std::uint32_t msn, std::uint64_t stream_offset) {
  DdpSegment send = DdpSegment::of(RdmapOpcode::kSend);
  send.untagged.msn = msn;
  send.payload = Payload(base::Extent::zeros(24));
  Payload fpdu = with_markers(plain_fpdu(send.ulpdu()), first_marker_at(stream_offset, {.markers = true}));
  seal(fpdu);
  return fpdu;
}

const std::string kTwentyFourZeros(48, '0');

TEST(Mpa, FirstFpduIsFigure5OfRfc5044) {
  EXPECT_EQ(hex_of(sealed_send_of_zeros(1, 0)),
            "00000000002a414300000000000000000000000100000000" + kTwentyFourZeros + "52239983");
}

TEST(Mpa, FpduWithAMarkerInsideIsFigure6OfRfc5044) {
  EXPECT_EQ(hex_of(sealed_send_of_zeros(2, 0x1ec)),
            "002a41430000000000000000000000020000000000000014" + kTwentyFourZeros + "84925898");
}

TEST(Mpa, CrcOfThirtyTwoZerosIsThatOfRfc3720) {
  EXPECT_EQ(crc32c(Payload(base::Extent::zeros(32)), 32), 0x8a9136aaU);
}

TEST(Mpa, AMarkerBetweenTwoFpdusBelongsToTheLater) {
  // 2 + 18 + 4 bytes, and a marker due just behind them, or just before the CRC.
  EXPECT_EQ(fpdu_size(18, 24), 24U);
  EXPECT_EQ(fpdu_size(18, 20), 28U);
  EXPECT_EQ(fpdu_pointer(0, 0), 0U);
  EXPECT_EQ(fpdu_pointer(512, 0), 508U);
}

TEST(Mpa, LargestUlpduFollowsTheFormula) {
  EXPECT_EQ(FpduFormat().largest_ulpdu(1460), 1460U - 6);
  EXPECT_EQ(FpduFormat().largest_ulpdu(1463), 1463U - 6 - 3);
  EXPECT_EQ(FpduFormat{.markers = true}.largest_ulpdu(1460), 1460U - 6 - 4 * 3);
  EXPECT_EQ(FpduFormat().largest_ulpdu(100), 128U);
}

TEST(Mpa, MarkersComeOutAsTheyWentInAndTheLargestFpduFits) {
  sim::Random random(1, "mpa", "test");
  for (int round = 0; round < 500; ++round) {
    const auto segment_size = static_cast<std::uint32_t>(256 + random.below(9000));
    const std::uint32_t length = FpduFormat{.markers = true}.largest_ulpdu(segment_size);
    const FirstMarker marker = first_marker_at(4 * random.below(1000), {.markers = true});
    const Payload plain = plain_fpdu(Payload::copy_of(test::random_bytes(random, length)));
    const Payload fpdu = with_markers(plain, marker);
    ASSERT_EQ(fpdu.size(), fpdu_size(length, marker));
    ASSERT_LE(fpdu.size(), segment_size);
    ASSERT_TRUE(has_good_markers(fpdu, marker));
    ASSERT_EQ(without_markers(fpdu, marker).bytes(), plain.bytes());
  }
}

TEST(Mpa, EnhancedWordHasTheBitsOfRfc6581) {
  EXPECT_EQ(base::to_hex(encode(EnhancedWord{true, {.write = true, .read = true}, 1, 2})), "8001c002");
  EXPECT_EQ(base::to_hex(encode(EnhancedWord{false, {.send = true}, 0x3fff, 0x3fff})), "7fff3fff");
}

TEST(Rdmap, TerminateCopiesTheLengthAndHeadersOfARead) {
  DdpSegment read = DdpSegment::of(RdmapOpcode::kReadRequest);
  read.untagged.msn = 5;
  read.payload = Payload::copy_of(encode(ReadRequest{1, 2, 3, 4, 6}));
  EXPECT_EQ(base::to_hex(Terminate::refusing(read, TerminateCause::kReadOutOfBounds).bytes()),
            "0101e000002e"
            "414100000000000000010000000500000000"
            "00000001000000000000000200000003000000040000000000000006");
}

TEST(Tcp, SegmentsSurviveEncodingOverBothIpVersions) {
  sim::Random random(1, "tcp", "test");
  for (const Framing framing : {Framing::kTcpIpv4, Framing::kTcpIpv6}) {
    const Packet sent{.route = {.source = ipv4_gid(1), .destination = ipv4_gid(2), .framing = framing},
                      .payload = Payload::copy_of(test::random_bytes(random, 33)),
                      .tcp = {1000, 2000, 0xfffffff0, 7, TcpHeader::kSyn, 512, 1460, 7}};
    base::Bytes frame;
    emit(sent, frame);
    const Parsed parsed = parse(LinkLayer::kEthernet, frame);
    ASSERT_EQ(parsed.error, "");
    EXPECT_EQ(encode(parsed.packet.tcp), encode(sent.tcp));
    EXPECT_EQ(parsed.packet.tcp.mss, 1460);
    EXPECT_EQ(parsed.packet.tcp.window_scale, 7);
    EXPECT_EQ(parsed.packet.payload.bytes(), sent.payload.bytes());
    frame.back() ^= 1;
    EXPECT_EQ(parse(LinkLayer::kEthernet, frame).error, "bad TCP checksum");
  }
}

}  // namespace
}  // namespace rdmasim::wire
