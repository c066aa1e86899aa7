#include "scenarios/run/disk.h"

#include <gtest/gtest.h>

namespace rdmasim::scenarios {
namespace {

using base::Extent;
using base::Payload;

constexpr std::uint64_t kBlock = 512;

// One block of a write's data.
Payload block_of(std::uint64_t pattern, std::uint64_t index = 0) {
  return Payload(Extent::generated(pattern, (index + 1) * kBlock).slice(index * kBlock, kBlock));
}

const Payload kBlank(Extent::zeros(kBlock));

struct DiskRecord : testing::Test {
  void write(std::uint64_t pattern, std::uint64_t first, std::uint64_t blocks = 1) {
    disk.begin_write(pattern, first * kBlock, blocks * kBlock);
    disk.end_write(pattern);
  }

  bool could_read(std::uint64_t block, const Payload& data) {
    return Disk::Read(disk, block * kBlock, kBlock).could_return(data);
  }

  Disk disk{16 * kBlock};
};

TEST_F(DiskRecord, CatchesALostWrite) {
  EXPECT_TRUE(could_read(0, kBlank));
  write(1, 0);
  EXPECT_TRUE(could_read(0, block_of(1)));
  EXPECT_FALSE(could_read(0, kBlank));
}

TEST_F(DiskRecord, CatchesStaleData) {
  write(1, 0);
  write(2, 0);
  EXPECT_TRUE(could_read(0, block_of(2)));
  EXPECT_FALSE(could_read(0, block_of(1)));
}

TEST_F(DiskRecord, CatchesMisplacedData) {
  write(1, 4, 2);
  EXPECT_TRUE(could_read(5, block_of(1, 1)));
  EXPECT_FALSE(could_read(5, block_of(1, 0)));
  EXPECT_FALSE(could_read(6, block_of(1, 1)));
  disk.begin_write(2, 8 * kBlock, kBlock);
  EXPECT_FALSE(could_read(9, block_of(2)));
}

TEST_F(DiskRecord, CatchesForeignAndShortData) {
  write(1, 0);
  EXPECT_FALSE(could_read(0, block_of(99)));
  EXPECT_FALSE(could_read(0, block_of(1).slice(0, kBlock - 1)));
}

TEST_F(DiskRecord, JudgesEveryPartOfARead) {
  write(1, 0, 2);
  write(2, 1);
  const Disk::Read read(disk, 0, 2 * kBlock);
  Payload right = block_of(1);
  right.append(block_of(2));
  EXPECT_TRUE(read.could_return(right));
  EXPECT_FALSE(read.could_return(Payload(Extent::generated(1, 2 * kBlock))));
}

TEST_F(DiskRecord, AWriteThatOverlapsAReadMayShowOrNot) {
  write(1, 0);
  const Disk::Read read(disk, 0, kBlock);
  write(2, 0);
  EXPECT_TRUE(read.could_return(block_of(1)));
  EXPECT_TRUE(read.could_return(block_of(2)));
  EXPECT_FALSE(read.could_return(kBlank));
}

TEST_F(DiskRecord, AWriteThatNeverEndedMayShowAtAnyTime) {
  disk.begin_write(1, 0, kBlock);
  EXPECT_TRUE(could_read(0, kBlank));
  write(2, 0);
  EXPECT_TRUE(could_read(0, block_of(1)));
}

TEST_F(DiskRecord, OfTwoRacingWritesEitherMayWin) {
  disk.begin_write(1, 0, kBlock);
  write(2, 0);
  disk.end_write(1);
  EXPECT_TRUE(could_read(0, block_of(1)));
  EXPECT_TRUE(could_read(0, block_of(2)));
  EXPECT_FALSE(could_read(0, kBlank));
}

TEST_F(DiskRecord, NeighboursDoNotRace) {
  disk.begin_write(1, 0, kBlock);
  write(2, 1);
  disk.end_write(1);
  write(3, 0, 2);
  EXPECT_FALSE(could_read(0, block_of(1)));
  EXPECT_FALSE(could_read(1, block_of(2)));
}

TEST_F(DiskRecord, WritesThatRacedExpireWhereALaterOneSucceeds) {
  disk.begin_write(1, 0, 2 * kBlock);
  write(2, 0, 2);
  disk.end_write(1);
  write(3, 0);
  EXPECT_FALSE(could_read(0, block_of(1)));
  EXPECT_FALSE(could_read(0, block_of(2)));
  EXPECT_TRUE(could_read(1, block_of(1, 1)));
  EXPECT_TRUE(could_read(1, block_of(2, 1)));
}

TEST_F(DiskRecord, AnUnansweredWriteMayLandUntilItsControllerIsGone) {
  disk.add_controller({7, 1});
  disk.begin_write(1, 0, kBlock);
  disk.end_write(1, true, {{7, 1}});
  write(2, 0);
  EXPECT_TRUE(could_read(0, block_of(1)));
  disk.remove_controllers_of(7);
  EXPECT_TRUE(could_read(0, block_of(1)));
  EXPECT_TRUE(could_read(0, block_of(2)));
  write(3, 0);
  EXPECT_FALSE(could_read(0, block_of(1)));
  EXPECT_FALSE(could_read(0, block_of(2)));
}

TEST_F(DiskRecord, AFailedWriteMayShowUntilItIsOverwritten) {
  disk.begin_write(1, 0, kBlock);
  disk.end_write(1, false, {{7, 1}});
  EXPECT_TRUE(could_read(0, kBlank));
  EXPECT_TRUE(could_read(0, block_of(1)));
  write(2, 0);
  EXPECT_FALSE(could_read(0, block_of(1)));
}

TEST_F(DiskRecord, DoesNotGrowWhileWritesKeepRacing) {
  disk.begin_write(1, 0, kBlock);
  for (std::uint64_t pattern = 2; pattern < 1000; ++pattern) {
    const Disk::Read read(disk, 0, kBlock);
    disk.begin_write(pattern, 0, kBlock);
    disk.end_write(pattern - 1);
  }
  // The last is under way. It raced the one before, which raced the one before that.
  EXPECT_EQ(disk.writes_kept(), 3U);
}

}  // namespace
}  // namespace rdmasim::scenarios
