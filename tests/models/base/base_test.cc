#include <gtest/gtest.h>

#include <algorithm>

#include "models/base/memory.h"
#include "models/base/names.h"
#include "models/base/number.h"
#include "models/base/table_index.h"
#include "models/base/text.h"
#include "tests/support/random_bytes.h"

namespace rdmasim::base {
namespace {

constexpr std::size_t kSize = 512;

Payload any_payload(sim::Random& random, const Memory& memory, std::uint64_t length) {
  switch (random.below(4)) {
    case 0: return Payload(Extent::zeros(length));
    case 1: return Payload(Extent::generated(1 + random.below(2), kSize)).slice(random.below(9), length);
    case 2: return Payload::copy_of(test::random_bytes(random, length));
    default: return memory.read(random.below(kSize - length + 1), length);
  }
}

void compare_with_vector(Memory& memory, std::uint64_t seed) {
  sim::Random random(seed, "test", "memory");
  Bytes reference(kSize);
  for (int step = 0; step < 200; ++step) {
    const std::uint64_t length = random.below(100);
    const std::uint64_t offset = random.below(kSize - length + 1);
    const Payload data = any_payload(random, memory, length);
    const Bytes bytes = data.bytes();
    ASSERT_EQ(bytes.size(), length);
    memory.write(offset, data);
    std::copy(bytes.begin(), bytes.end(), reference.data() + offset);

    ASSERT_EQ(memory.read(0, kSize).bytes(), reference) << "seed " << seed << ", step " << step;
    const std::uint64_t from = random.below(kSize - length + 1);
    ASSERT_EQ(memory.read(from, length).bytes(),
              Bytes(reference.data() + from, reference.data() + from + length));
  }
}

TEST(Memory, BehavesLikeAByteVector) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Memory described(kSize);
    compare_with_vector(described, seed);
    Bytes backing(kSize);
    Memory backed{ByteSpan(backing)};
    compare_with_vector(backed, seed);
    EXPECT_EQ(described.read(0, kSize).bytes(), backing);
  }
}

TEST(Memory, ShowsItsFillerWhereverNothingWasWritten) {
  Memory memory(2000, 0xcc);
  memory.write(700, Payload::copy_of(Bytes{5, 6}));
  Bytes expected(memory.size(), 0xcc);
  expected[700] = 5;
  expected[701] = 6;
  EXPECT_EQ(memory.read(0, memory.size()).bytes(), expected);
}

TEST(Memory, AllocatesOnlyTheBytesThatAreLookedAt) {
  const Memory terabyte(std::uint64_t{1} << 40, 0xcc);
  EXPECT_EQ(terabyte.read(100, 2).bytes(), (Bytes{0xcc, 0xcc}));
}

TEST(Memory, DescribesATerabyteWrittenInOrderAsOnePiece) {
  constexpr std::uint64_t kTerabyte = std::uint64_t{1} << 40;
  constexpr std::uint64_t kChunk = kTerabyte / 64;
  const Payload pattern(Extent::generated(7, kTerabyte));
  Memory memory(kTerabyte);
  for (std::uint64_t at = 0; at < kTerabyte; at += kChunk) memory.write(at, pattern.slice(at, kChunk));
  EXPECT_EQ(memory.piece_count(), 1U);
  EXPECT_TRUE(same_bytes(memory.read(0, kTerabyte), pattern));
}

TEST(Memory, KnowsItsBoundsWithoutOverflow) {
  const Memory memory(16);
  EXPECT_TRUE(memory.holds(0, 16));
  EXPECT_TRUE(memory.holds(16, 0));
  EXPECT_FALSE(memory.holds(1, 16));
  EXPECT_FALSE(memory.holds(8, UINT64_MAX));
}

TEST(Payload, IsUnchangedByLaterWritesToItsSource) {
  Bytes backing(4);
  for (Memory& memory : std::array{Memory(4), Memory(ByteSpan(backing)), Memory(4, 0)}) {
    memory.write(0, Payload::copy_of(Bytes{1, 2, 3, 4}));
    const Payload before = memory.read(0, 4);
    memory.write(1, Payload::copy_of(Bytes{9, 9}));
    EXPECT_EQ(before.bytes(), (Bytes{1, 2, 3, 4}));
    EXPECT_EQ(memory.read(0, 4).bytes(), (Bytes{1, 9, 9, 4}));
  }
}

TEST(Payload, OfSeveralExtentsCopiesLikeAValue) {
  Payload original = Payload::copy_of(Bytes{1});
  original.append(Extent::zeros(2));
  Payload copy = original;
  original.append(Extent::zeros(1));
  EXPECT_EQ(copy.bytes(), (Bytes{1, 0, 0}));
  const Payload single = Payload::copy_of(Bytes{7});
  copy = single;
  EXPECT_EQ(copy.extent_count(), 1U);
  copy = original;
  EXPECT_EQ(copy.bytes(), (Bytes{1, 0, 0, 0}));
}

TEST(Payload, ComparesBytesAndNotTheirDescriptions) {
  const Payload pattern(Extent::generated(3, 65));
  const Payload described = pattern.slice(0, 64);
  Bytes bytes = described.bytes();
  EXPECT_TRUE(same_bytes(described, Payload::copy_of(bytes)));
  EXPECT_FALSE(same_bytes(described, pattern.slice(1, 64)));
  bytes.back() ^= 1;
  EXPECT_FALSE(same_bytes(described, Payload::copy_of(bytes)));
}

TEST(Printable, KeepsOrdinaryText) {
  EXPECT_EQ(printable("5 µs, 日本語, 🙂"), "5 µs, 日本語, 🙂");
}

TEST(Printable, EscapesControlsAndBrokenUtf8) {
  EXPECT_EQ(printable("\x1b[2J\n\x7f"), "\\x1b[2J\\x0a\\x7f");
  EXPECT_EQ(printable("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "\\u202e");  // right-to-left override
  EXPECT_EQ(printable("\xc0\xaf"), "\\xc0\\xaf");                        // overlong
  EXPECT_EQ(printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");               // a surrogate
  EXPECT_EQ(printable("x\xe6\x97"), "x\\xe6\\x97");                      // cut short
}

TEST(NumberIn, TakesAllOfTheTextOrNothing) {
  EXPECT_EQ(decimal_or_hex_in<std::uint8_t>("255"), 255);
  EXPECT_EQ(decimal_or_hex_in<std::uint8_t>("0x1f"), 31);
  for (const std::string_view text : {"", "0x", "256", "-1", "1 ", " 1", "1f"})
    EXPECT_EQ(decimal_or_hex_in<std::uint8_t>(text), std::nullopt) << text;
}

constexpr Named<int> kPrimes[] = {{5, "five"}, {2, "two"}, {7, "seven"}};

TEST(TableIndex, FindsEachRowAndNoOther) {
  const TableIndex<kPrimes, &Named<int>::value> rows;
  EXPECT_EQ(rows.find(5), 0U);
  EXPECT_EQ(rows.find(2), 1U);
  EXPECT_EQ(rows.find(7), 2U);
  for (const int code : {-1, 0, 6, 8}) EXPECT_EQ(rows.find(code), std::nullopt) << code;
}

TEST(FormatTime, IsExactInTheLargestUnitThatFits) {
  EXPECT_EQ(format_time(999), "999 ps");
  EXPECT_EQ(format_time(1'050'000), "1.05 us");
  EXPECT_EQ(format_time(4096 * sim::kNanosecond << 14), "67.108864 ms");
}

}  // namespace
}  // namespace rdmasim::base
