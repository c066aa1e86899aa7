#include "models/iwarp/mpa_parser.h"

#include <gtest/gtest.h>

#include <vector>

#include "models/iwarp/mpa_framer.h"
#include "tests/support/random_bytes.h"

namespace rdmasim::iwarp {
namespace {

using base::Bytes;
using wire::TerminateCause;

constexpr std::size_t kRequestSize = 20 + 4 + 3;

struct Sample {
  explicit Sample(wire::FpduFormat its_format) : format(its_format) {
    sim::Random random(1, "parser", "test");
    MpaFramer framer;
    base::Payload all = framer.start_frame({{.revision = 2}, wire::EnhancedWord(), {1, 2, 3}}).bytes;
    framer.begin_fpdus(format);
    // With markers, the first two end on and just before one.
    for (const std::size_t size : {484U, 480U, 0U, 1U, 2U, 3U, 1100U}) {
      wire::DdpSegment send = wire::DdpSegment::of(wire::RdmapOpcode::kSend);
      send.payload = base::Payload::copy_of(messages.emplace_back(test::random_bytes(random, size)));
      all.append(framer.fpdu(send).bytes);
    }
    stream = all.bytes();
  }

  wire::FpduFormat format;
  std::vector<Bytes> messages;
  Bytes stream;
};

struct Reading {
  Reading(const Sample& sample, std::size_t first_piece, std::size_t later_pieces) {
    MpaParser parser(wire::kMpaRequestKey);
    parser.begin_fpdus(sample.format);
    base::ByteView rest = sample.stream;
    for (std::size_t size = first_piece; !rest.empty(); size = later_pieces) {
      size = std::min(size, rest.size());
      parser.push(base::Payload::copy_of(rest.first(size)));
      rest = rest.subspan(size);
      while (const std::optional<ParsedFrame> frame = parser.next()) {
        if (frame->start) private_data = frame->start->private_data;
        if (frame->segment) messages.push_back(frame->segment->payload.bytes());
        if (frame->defect) defects.push_back(*frame->defect);
      }
    }
  }

  Bytes private_data;
  std::vector<Bytes> messages;
  std::vector<TerminateCause> defects;
};

TEST(MpaParser, TakesTheStreamCutAtAnyByte) {
  for (const wire::FpduFormat format : {wire::FpduFormat{false, true}, {true, true}, {true, false}}) {
    const Sample sample(format);
    for (std::size_t cut = 0; cut <= sample.stream.size(); ++cut) {
      const Reading reading(sample, cut, SIZE_MAX);
      ASSERT_EQ(reading.messages, sample.messages) << cut;
      ASSERT_EQ(reading.private_data, (Bytes{1, 2, 3}));
    }
    EXPECT_EQ(Reading(sample, 1, 1).messages, sample.messages);
  }
}

TEST(MpaParser, DeliversNothingFromADamagedByteOn) {
  const Sample sound({true, true});
  for (std::size_t place = kRequestSize; place < sound.stream.size(); ++place) {
    Sample damaged = sound;
    damaged.stream[place] ^= 0x10;
    const Reading reading(damaged, SIZE_MAX, SIZE_MAX);
    ASSERT_LT(reading.messages.size(), sound.messages.size()) << place;
    ASSERT_TRUE(std::equal(reading.messages.begin(), reading.messages.end(), sound.messages.begin()));
    ASSERT_LE(reading.defects.size(), 1U);
  }
}

TEST(MpaParser, ChecksMarkersButNotTheirReservedBitsOrAnUnusedCrc) {
  Sample sample({true, false});
  sample.stream[kRequestSize] = 0xff;
  sample.stream[kRequestSize + 3] = 3;
  sample.stream.back() = 0xff;
  EXPECT_EQ(Reading(sample, SIZE_MAX, SIZE_MAX).messages, sample.messages);
  sample.stream[kRequestSize + 3] = 4;
  EXPECT_EQ(Reading(sample, SIZE_MAX, SIZE_MAX).defects, std::vector{TerminateCause::kBadMarker});
}

}  // namespace
}  // namespace rdmasim::iwarp
