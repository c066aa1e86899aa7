#include "traces/reading/psn_history.h"

#include <gtest/gtest.h>

namespace rdmasim::traces {
namespace {

TEST(PsnHistory, PositionsGoOnWherePsnsWrap) {
  PsnHistory history;
  history.set_origin(0xfffffe);
  for (std::int64_t position = 0; position < 40'000'000; position += 4'000'000) {
    EXPECT_EQ(history.position_of((0xfffffe + position) & 0xffffff), position);
    history.add(position);
  }
}

TEST(PsnHistory, AHoleIsNewOnceWhenItIsFilled) {
  PsnHistory history;
  history.add(0);
  history.add(4);
  EXPECT_TRUE(history.add(2).is_new);
  EXPECT_FALSE(history.add(2).is_new);
  EXPECT_TRUE(history.add(1).is_behind);
  EXPECT_TRUE(history.add(3).is_new);
  EXPECT_TRUE(history.add(-1).is_new);
}

TEST(PsnHistory, OnlyWhatWasAcknowledgedCountsAsMissed) {
  PsnHistory history;
  history.add(0);
  history.add(4);
  EXPECT_EQ(history.missed(), 0U);
  history.acknowledge(3);
  EXPECT_EQ(history.missed(), 2U);
  history.acknowledge(7);
  EXPECT_EQ(history.missed(), 5U);
}

}  // namespace
}  // namespace rdmasim::traces
