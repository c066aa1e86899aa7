#include "models/nvme/subsystem.h"

#include <gtest/gtest.h>

#include <string>
#include <tuple>

namespace rdmasim::nvme {
namespace {

using base::Payload;
using wire::ConnectArguments;
using wire::NvmeOpcode;
using wire::NvmeRequest;
using Answer = Subsystem::Answer;
using Queue = Subsystem::Queue;

constexpr std::uint32_t kCap = 0x00, kVs = 0x08, kCc = 0x14, kCsts = 0x1c;
// What Linux's host writes to CC: enable, all command sets, and entries of 64 and 16 bytes.
constexpr std::uint64_t kEnabled = 0x460061;
constexpr std::uint64_t kBlocks = 4096;
constexpr NvmeRequest kAdminRequest = {.hrqsize = 32, .hsqsize = 31};
constexpr NvmeRequest kIoRequest = {.qid = 1, .hrqsize = 128, .hsqsize = 127, .cntlid = 1};

int status_of(const Answer& answer) {
  return static_cast<int>(answer.status);
}

// In a Connect's result, the offset of the bad field; bit 16 places it in the data.
void expect_bad_parameter(const Answer& answer, std::uint64_t where) {
  EXPECT_EQ(status_of(answer), 0x182);
  EXPECT_EQ(answer.result, where);
}

struct NvmeSubsystem : testing::Test {
  // The status of the REJ, or 0.
  int refusal(const NvmeRequest& request, std::uint8_t ird = 16, std::uint8_t ord = 0) const {
    return static_cast<int>(subsystem.judge(wire::encode(request), ird, ord).value_or(wire::NvmeRefusal{}));
  }

  Answer connect(Queue& queue, const ConnectArguments& arguments, std::uint16_t cntlid,
                 const std::string& nqn = kUsualNqn) {
    wire::ConnectData data{.cntlid = cntlid};
    std::copy(nqn.begin(), nqn.end(), data.subsystem.begin());
    return subsystem.execute(queue, {.nsid = 1, .arguments = wire::encode(arguments)},
                             Payload::copy_of(wire::encode(data)));
  }

  Answer connect_admin() { return connect(admin, {.sqsize = 31, .keep_alive_ms = 5000}, 0xffff); }
  Answer connect_io(std::uint16_t sqsize = 127) { return connect(io, {.qid = 1, .sqsize = sqsize}, 1); }

  Answer property(std::uint32_t type, const wire::PropertyArguments& arguments) {
    return subsystem.execute(admin, {.nsid = type, .arguments = wire::encode(arguments)}, {});
  }
  Answer get(std::uint32_t offset, bool wide = false) { return property(4, {wide, offset}); }
  Answer set(std::uint32_t offset, std::uint64_t value) { return property(0, {false, offset, value}); }

  void bring_up() {
    ASSERT_EQ(status_of(connect_admin()), 0);
    ASSERT_EQ(status_of(set(kCc, kEnabled)), 0);
    ASSERT_EQ(status_of(connect_io()), 0);
  }

  static wire::NvmeCommand transfer(NvmeOpcode opcode, std::uint64_t first, std::uint16_t blocks) {
    const wire::BlockArguments arguments{first, static_cast<std::uint16_t>(blocks - 1)};
    return {
        .opcode = opcode, .nsid = 1, .sgl = {.length = blocks * 512U}, .arguments = wire::encode(arguments)};
  }
  Answer read(std::uint64_t first, std::uint16_t blocks) {
    return subsystem.execute(io, transfer(NvmeOpcode::kRead, first, blocks), {});
  }

  TargetConfig config;
  base::Memory storage{kBlocks * 512};
  Subsystem subsystem{config, storage};
  Queue admin{kAdminRequest};
  Queue io{kIoRequest};
};

TEST_F(NvmeSubsystem, ChecksLengthFormatAndAdminSizeInThatOrder) {
  EXPECT_EQ(subsystem.judge(base::Bytes(31, 0xff), 16, 0), wire::NvmeRefusal{1});
  EXPECT_EQ(refusal({.recfmt = 1, .hsqsize = 32}), 2);
  EXPECT_EQ(refusal({.hrqsize = 33, .hsqsize = 32}), 4);
  EXPECT_EQ(refusal(kAdminRequest), 0);
}

TEST_F(NvmeSubsystem, LikeLinuxChecksNothingElseByDefault) {
  EXPECT_EQ(refusal({}), 0);
  EXPECT_EQ(refusal({.qid = 999, .hrqsize = 1, .hsqsize = 1023, .cntlid = 77}, 0, 5), 0);
}

TEST_F(NvmeSubsystem, AStrictTargetChecksTheRest) {
  config.strict = true;
  EXPECT_EQ(refusal({.qid = 128, .hrqsize = 128, .hsqsize = 127}), 0);
  EXPECT_EQ(refusal({.qid = 129, .hrqsize = 128, .hsqsize = 127}), 3);
  EXPECT_EQ(refusal({.qid = 1, .hrqsize = 129, .hsqsize = 128}), 4);
  EXPECT_EQ(refusal({.qid = 1, .hrqsize = 127, .hsqsize = 127}), 5);
  EXPECT_EQ(refusal(kIoRequest, 0, 0), 7);
  EXPECT_EQ(refusal(kIoRequest, 1, 1), 8);
}

TEST_F(NvmeSubsystem, ACheckedCntlidMustNameALiveController) {
  config.check_cntlid = true;
  EXPECT_EQ(refusal(kAdminRequest), 0);
  EXPECT_EQ(refusal(kIoRequest), 9);
  connect_admin();
  EXPECT_EQ(refusal(kIoRequest), 0);
  subsystem.remove(admin);
  EXPECT_EQ(refusal(kIoRequest), 9);
}

TEST_F(NvmeSubsystem, EachAdminConnectMakesAController) {
  EXPECT_EQ(connect_admin().result, 1U);
  EXPECT_EQ(admin.entries, 32U);
  EXPECT_EQ(subsystem.keep_alive_timeout(1), 5 * sim::kSecond);
  Queue second{kAdminRequest};
  EXPECT_EQ(connect(second, {.sqsize = 31}, 0xffff).result, 2U);
  EXPECT_EQ(connect_io().result, 1U);
}

TEST_F(NvmeSubsystem, RefusesBadAdminConnects) {
  EXPECT_EQ(status_of(connect(admin, {.recfmt = 1, .sqsize = 31}, 0xffff)), 0x180);
  expect_bad_parameter(connect(admin, {.sqsize = 31}, 0), 1 << 16 | 16);
  expect_bad_parameter(connect(admin, {.sqsize = 31}, 0xffff, "nqn.other"), 1 << 16 | 256);
  expect_bad_parameter(connect(admin, {.sqsize = 0}, 0xffff), 44);
  EXPECT_EQ(status_of(connect_admin()), 0);
  EXPECT_EQ(status_of(connect_admin()), 0x181);
}

TEST_F(NvmeSubsystem, RefusesBadIoConnects) {
  expect_bad_parameter(connect_io(), 1 << 16 | 16);
  connect_admin();
  expect_bad_parameter(connect(io, {.qid = 129, .sqsize = 127}, 1), 42);
  expect_bad_parameter(connect_io(128), 44);
  EXPECT_EQ(status_of(connect_io()), 0);

  Queue twin{kIoRequest};
  EXPECT_EQ(status_of(connect(twin, {.qid = 1, .sqsize = 127}, 1)), 0x0c);
  subsystem.remove(io);
  EXPECT_EQ(status_of(connect(twin, {.qid = 1, .sqsize = 127}, 1)), 0);
}

TEST_F(NvmeSubsystem, AStrictTargetHoldsSqsizeToHsqsize) {
  config.strict = true;
  connect_admin();
  expect_bad_parameter(connect_io(126), 44);
  EXPECT_EQ(status_of(connect_io(127)), 0);
}

TEST_F(NvmeSubsystem, MqesIsTheClampedQueueSizeLessOne) {
  connect_admin();
  const std::tuple<std::uint32_t, bool, std::uint64_t> cases[] = {
      {1, false, 15},    {16, false, 15},       {100, false, 99}, {256, false, 255},
      {257, false, 255}, {0x10010, false, 255}, {256, true, 127}, {64, true, 63}};
  for (const auto& [size, metadata, mqes] : cases) {
    config.max_queue_size = size;
    config.metadata = metadata;
    EXPECT_EQ(get(kCap, true).result & 0xffff, mqes) << size;
  }
}

TEST_F(NvmeSubsystem, ListsAndDescribesItsNamespaceAsALinuxHostNeeds) {
  bring_up();
  const auto identify = [this](std::uint8_t cns, std::uint32_t nsid) {
    return subsystem.execute(
        admin, {.opcode = NvmeOpcode::kIdentify, .nsid = nsid, .sgl = {.length = 4096}, .arguments = {cns}},
        {});
  };
  const auto page_starting = [](base::Bytes start) {
    start.resize(4096);
    return start;
  };
  EXPECT_EQ(identify(2, 0).data.bytes(), page_starting({1}));
  EXPECT_EQ(identify(2, 1).data.bytes(), page_starting({}));
  EXPECT_EQ(status_of(identify(2, 0xfffffffe)), 0x0b);
  // A descriptor of type 4 and length 1, which names the NVM command set, and then a UUID's of type 3.
  const Payload descriptors = identify(3, 1).data;
  EXPECT_EQ(descriptors.slice(0, 9).bytes(), (base::Bytes{4, 1, 0, 0, 0, 3, 16, 0, 0}));
  EXPECT_NE(descriptors.slice(9, 16).bytes(), base::Bytes(16));
  EXPECT_EQ(descriptors.slice(25, 4071).bytes(), base::Bytes(4071));
  EXPECT_EQ(status_of(identify(3, 2)), 0x0b);
}

TEST_F(NvmeSubsystem, HoldsFourEventRequestsAndRefusesTheFifth) {
  bring_up();
  const wire::NvmeCommand request{.opcode = NvmeOpcode{0x0c}};
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(subsystem.execute(admin, request, {}).is_withheld);
  EXPECT_EQ(status_of(subsystem.execute(admin, request, {})), 0x105);
}

TEST_F(NvmeSubsystem, ADiscoveryControllerHasOnlyItsLogAndNoIoQueues) {
  ASSERT_EQ(status_of(connect(admin, {.sqsize = 31}, 0xffff, "nqn.2014-08.org.nvmexpress.discovery")), 0);
  set(kCc, kEnabled);
  const auto get_log = [this](std::uint8_t log, std::uint64_t offset) {
    const wire::LogArguments arguments{log, 255, offset};
    return status_of(subsystem.execute(
        admin, {.opcode = NvmeOpcode{0x02}, .sgl = {.length = 1024}, .arguments = wire::encode(arguments)},
        {}));
  };
  EXPECT_EQ(get_log(0x70, 0), 0);
  EXPECT_EQ(get_log(0x70, 2), 0x02);
  EXPECT_EQ(get_log(0x70, 1 << 20), 0x02);
  EXPECT_EQ(get_log(0x02, 0), 0x02);
  EXPECT_EQ(status_of(connect_io()), 0x182);
  EXPECT_EQ(subsystem.keep_alive_timeout(1), 120 * sim::kSecond);
}

TEST_F(NvmeSubsystem, HasLinuxsProperties) {
  connect_admin();
  EXPECT_EQ(get(kCap, true).result, 0x0820'0f00'007fU);
  EXPECT_EQ(get(kVs).result, 0x010300U);
  EXPECT_EQ(get(kCsts).result, 0U);
  set(kCc, kEnabled);
  EXPECT_EQ(get(kCc).result, kEnabled);
  EXPECT_EQ(get(kCsts).result, 1U);
}

TEST_F(NvmeSubsystem, RefusesOtherPropertiesSizesAndWrites) {
  connect_admin();
  EXPECT_EQ(status_of(get(0x0c)), 0x02);
  EXPECT_EQ(status_of(get(kCap)), 0x02);
  EXPECT_EQ(status_of(get(kVs, true)), 0x02);
  EXPECT_EQ(status_of(set(kCsts, 1)), 0x02);
  EXPECT_EQ(status_of(property(0, {true, kCc, kEnabled})), 0x02);
}

TEST_F(NvmeSubsystem, EnablingWithABadConfigurationIsFatal) {
  connect_admin();
  // The page size, the arbitration and the two entry sizes.
  for (const unsigned bit : {7U, 11U, 16U, 20U}) {
    set(kCc, 0);
    set(kCc, kEnabled | 1U << bit);
    EXPECT_EQ(get(kCsts).result, 2U) << "bit " << bit;
  }
}

TEST_F(NvmeSubsystem, CommandsNeedAConnectedQueueAndAReadyController) {
  EXPECT_EQ(status_of(get(kVs)), 0x0c);
  connect_admin();
  connect_io();
  EXPECT_EQ(status_of(read(0, 1)), 0x0c);
  set(kCc, kEnabled);
  EXPECT_EQ(status_of(read(0, 1)), 0);
  subsystem.remove(admin);
  EXPECT_EQ(status_of(read(0, 1)), 0x0c);
}

TEST_F(NvmeSubsystem, ReturnsWhatWasWritten) {
  bring_up();
  const Payload data(base::Extent::generated(7, 1024));
  ASSERT_EQ(status_of(subsystem.execute(io, transfer(NvmeOpcode::kWrite, 10, 2), data)), 0);
  EXPECT_EQ(read(10, 2).data.bytes(), data.bytes());
  EXPECT_EQ(read(11, 1).data.bytes(), data.slice(512, 512).bytes());
  EXPECT_EQ(read(12, 1).data.bytes(), base::Bytes(512));
}

TEST_F(NvmeSubsystem, KeepsTransfersInsideTheNamespace) {
  bring_up();
  EXPECT_EQ(status_of(read(kBlocks - 2, 2)), 0);
  EXPECT_EQ(status_of(read(kBlocks - 1, 2)), 0x80);
  EXPECT_EQ(status_of(read(kBlocks, 1)), 0x80);
  // Its offset in bytes wraps to 0.
  EXPECT_EQ(status_of(read(std::uint64_t{1} << 55, 1)), 0x80);
}

TEST_F(NvmeSubsystem, KeepsTransfersWithinMdts) {
  bring_up();
  EXPECT_EQ(status_of(read(0, 2048)), 0);
  EXPECT_EQ(status_of(read(0, 2049)), 0x02);
  config.metadata = true;
  EXPECT_EQ(status_of(read(0, 256)), 0);
  EXPECT_EQ(status_of(read(0, 257)), 0x02);
}

TEST_F(NvmeSubsystem, RefusesAWrongNamespaceOrSglLength) {
  bring_up();
  wire::NvmeCommand command = transfer(NvmeOpcode::kRead, 0, 2);
  command.sgl.length = 512;
  EXPECT_EQ(status_of(subsystem.execute(io, command, {})), 0x0f);
  command.nsid = 2;
  EXPECT_EQ(status_of(subsystem.execute(io, command, {})), 0x0b);
}

}  // namespace
}  // namespace rdmasim::nvme
