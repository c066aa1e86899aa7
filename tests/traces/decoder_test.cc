#include "traces/reading/decoder.h"

#include <gtest/gtest.h>

namespace rdmasim::traces {
namespace {

Fate fate_of_packet_noted(std::string_view note) {
  Fate fate = Fate::kUntouched;
  Decoder decoder([&fate](const Captured& item) { fate = item.fate; });
  const wire::Packet packet;
  decoder.take({1, 0, 0, 1, wire::kind_of(packet), packet}, note);
  return fate;
}

TEST(Decoder, KnowsWhetherAPacketThatSeveralFaultsHitArrives) {
  EXPECT_EQ(fate_of_packet_noted("fault: delayed by 1 us"), Fate::kMoved);
  EXPECT_EQ(fate_of_packet_noted("fault: dropped, delayed by 1 us"), Fate::kLost);
  EXPECT_EQ(fate_of_packet_noted("fault: dropped, duplicated"), Fate::kMoved);
}

}  // namespace
}  // namespace rdmasim::traces
