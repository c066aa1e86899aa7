#include <gtest/gtest.h>

#include <vector>

#include "tests/support/verbs_rig.h"

namespace rdmasim::hca {
namespace {

using enum Opcode;

constexpr std::uint32_t kRegister = 0x80680;
constexpr std::uint32_t kControl = kRegister + 0x18;
constexpr std::uint32_t kGo = 1U << 23;
constexpr std::uint32_t kEvent = 1U << 22;
constexpr std::uint32_t kToggle = 1U << 21;
constexpr sim::Time kLatency = 10 * sim::kMicrosecond;
constexpr std::uint32_t kQpn = 0x100;
constexpr std::uint32_t kCqn = 0x100;

// A device without a driver: the test writes the register's words itself.
struct BareDevice : testing::Test, Interrupts, Monitor {
  BareDevice() {
    device.attach(*this);
    device.set_monitor(*this);
  }

  void interrupt(std::uint32_t /*eqn*/) override {}
  void register_freed() override {}
  std::string_view management_datagram(std::uint8_t /*port*/, const wire::Packet& /*packet*/) override {
    return {};
  }

  bool busy() const { return (device.read(kControl) & kGo) != 0; }

  void post(Opcode opcode, std::uint32_t flags = 0, std::uint32_t token = 0xffff,
            std::uint32_t modifier = 0) {
    toggle ^= kToggle;
    const std::uint64_t words[] = {input >> 32,
                                   input,
                                   modifier,
                                   mailbox.address() >> 32,
                                   mailbox.address(),
                                   token << 16,
                                   kGo | toggle | flags | static_cast<std::uint32_t>(opcode)};
    for (std::uint32_t i = 0; i < 7; ++i)
      device.write(kRegister + 4 * i, static_cast<std::uint32_t>(words[i]));
  }

  // Polled. Returns the status.
  int execute(Opcode opcode, std::uint32_t modifier = 0, std::uint32_t flags = 0) {
    post(opcode, flags, 0xffff, modifier);
    network.queue.run();
    EXPECT_FALSE(busy());
    return static_cast<int>(device.read(kControl) >> 24);
  }

  template <class Mailbox>
  int execute_with(Opcode opcode, std::uint32_t modifier, const Mailbox& content) {
    mailbox.write(0, base::Payload::copy_of(wire::encode(content)));
    return execute(opcode, modifier);
  }

  // Starts the device, with an EQ for command completions and a CQ.
  void bring_up() {
    EXPECT_EQ(execute_with(kInitHca, 0, TableSizes()), 0);
    base::Bytes table(0x20);
    wire::write_bits(table, wire::whole(0x10, 8), eq_ring.address() | 1);
    wire::write_bits(table, wire::whole(0x18, 8), cq_ring.address() | 1);
    mailbox.write(0, base::Payload::copy_of(table));
    EXPECT_EQ(execute(kWriteMtt, 2), 0);
    EXPECT_EQ(execute_with(kSw2HwEq, 0, EqContext{.log_size = 6}), 0);
    const CqContext cq{
        .log_size = 3, .pages = {.mtt_address = 8}, .doorbell_record = cq_ring.address() + 2048};
    EXPECT_EQ(execute_with(kSw2HwCq, kCqn, cq), 0);
    input = 1 << 0x0a;
    EXPECT_EQ(execute(kMapEq), 0);
    input = mailbox.address();
  }

  int change_qp(Opcode opcode, std::uint32_t mask = 0) {
    return execute_with(opcode, kQpn, QpMailbox{mask, context});
  }

  QpContext query_qp() {
    EXPECT_EQ(execute(kQueryQp, kQpn), 0);
    return wire::decode<QpContext>(mailbox.read(8, QpContext::kSize).bytes());
  }

  // The token and status of each command-done entry in the EQ.
  std::vector<std::pair<int, int>> completions() const {
    std::vector<std::pair<int, int>> found;
    for (std::uint64_t at = 0;; at += 32) {
      const base::Bytes entry = eq_ring.read(at, 32).bytes();
      if (entry[0x01] != 0x0a) return found;
      found.emplace_back(entry[0x06] << 8 | entry[0x07], entry[0x0f]);
    }
  }

  test::Network network;
  Config config{.command_latency = kLatency, .command_latencies = {{kSyncTpt, 5 * kLatency}}};
  base::HostMemory memory;
  base::Buffer mailbox{memory, base::Memory(4096)};
  base::Buffer eq_ring{memory, base::Memory(4096)};
  base::Buffer cq_ring{memory, base::Memory(4096)};
  Device device{network.queue, memory, network.fabric, 0, config};
  std::uint32_t toggle = 0;
  std::uint64_t input = mailbox.address();
  QpContext context{.mtu = 5, .send_cqn = kCqn, .receive_cqn = kCqn};
};

TEST_F(BareDevice, OwnsTheRegisterUntilAPolledCommandEnds) {
  EXPECT_EQ(device.read(kControl) & (kGo | kToggle), 0U);
  post(kNop);
  device.write(kControl, 0);
  network.queue.run(kLatency - 1);
  EXPECT_TRUE(busy());
  network.queue.run(kLatency);
  EXPECT_EQ(device.read(kControl) & (0xff000000 | kGo | kToggle), kToggle);
  EXPECT_EQ(execute(kNop), 0);
  EXPECT_EQ(device.read(kControl) & kToggle, 0U);
}

TEST_F(BareDevice, IgnoresAStaleToggleUntilItIsReset) {
  EXPECT_EQ(execute(kNop), 0);
  toggle = 0;
  post(kNop);
  network.queue.run();
  EXPECT_TRUE(busy());
  device.write(0xf0010, 1);
  toggle = 0;
  EXPECT_EQ(execute(kNop), 0);
}

TEST_F(BareDevice, CompletesByEventInTheOrderThatCommandsEnd) {
  bring_up();
  post(kSyncTpt, kEvent, 0xa001);
  EXPECT_FALSE(busy());
  post(kNop, kEvent, 0xb002);
  post(Opcode{0x777}, kEvent, 0xc003);
  EXPECT_TRUE(completions().empty());
  network.queue.run();
  EXPECT_EQ(completions(),
            (std::vector<std::pair<int, int>>{{0xb002, 0x00}, {0xc003, 0x02}, {0xa001, 0x00}}));
}

TEST_F(BareDevice, RunsAsManyCommandsAtOnceAsQueryFwSays) {
  bring_up();
  ASSERT_EQ(execute(kQueryFw), 0);
  const std::uint32_t limit = 1U << mailbox.read(0x0f, 1).bytes()[0];
  for (std::uint32_t token = 0; token <= limit; ++token) {
    ASSERT_FALSE(busy());
    post(kNop, kEvent, token);
  }
  EXPECT_TRUE(busy());
  network.queue.run(network.queue.now() + kLatency);
  EXPECT_EQ(completions().size(), limit);
  network.queue.run();
  EXPECT_EQ(completions().size(), limit + 1);
}

TEST_F(BareDevice, AnswersEachMistakeWithItsStatus) {
  EXPECT_EQ(execute(Opcode{0x777}), 0x02);
  EXPECT_EQ(execute(kNop, 0, 5 << 12), 0x02) << "an unknown opcode modifier";
  EXPECT_EQ(execute(kInitPort, 1), 0x04) << "before INIT_HCA";
  EXPECT_EQ(execute_with(kInitHca, 0, TableSizes{.log_qps = 31}), 0x08);
  bring_up();
  EXPECT_EQ(execute(kInitPort, 3), 0x03);
  EXPECT_EQ(execute(kQueryQp, 1), 0x05) << "a reserved QP";
  EXPECT_EQ(execute(kQueryCq, kCqn + 1), 0x09);
  EXPECT_EQ(execute(kQueryQp, 0xffffff), 0x0a);
  EXPECT_EQ(change_qp(kRtr2Rts), 0x10);
  EXPECT_EQ(change_qp(kRst2Init), 0x00);
  EXPECT_EQ(execute(kHw2SwCq, kCqn), 0x06) << "the QP uses it";
  input += 8;
  EXPECT_EQ(change_qp(kInit2Rtr), 0x20) << "a misaligned mailbox";
}

TEST_F(BareDevice, FillsANewCqWithOwnerBits) {
  bring_up();
  for (std::uint64_t entry = 0; entry < 8; ++entry)
    EXPECT_EQ(cq_ring.read(32 * entry + 0x1f, 1).bytes()[0] >> 7, 1);
}

TEST_F(BareDevice, TakesRequiredFieldsWithoutTheirMaskBits) {
  bring_up();
  context.remote_qpn = 0x77;
  context.retry_count = 3;
  context.min_rnr_timer = 9;
  ASSERT_EQ(change_qp(kRst2Init), 0);
  EXPECT_EQ(query_qp().remote_qpn, 0U);
  ASSERT_EQ(change_qp(kInit2Rtr), 0);
  EXPECT_EQ(query_qp().remote_qpn, 0x77U);
  EXPECT_EQ(query_qp().min_rnr_timer, 0) << "the device treats it as optional";
  ASSERT_EQ(change_qp(kRtr2Rts), 0);
  EXPECT_EQ(query_qp().retry_count, 3);
  EXPECT_EQ(query_qp().state, QpState::kRts);
}

TEST_F(BareDevice, TakesOnlyWhatBothMaskAndTransitionAllow) {
  bring_up();
  for (const Opcode opcode : {kRst2Init, kInit2Rtr, kRtr2Rts}) ASSERT_EQ(change_qp(opcode), 0);
  context.min_rnr_timer = 9;
  context.remote_write = true;
  context.retry_count = 3;
  context.rnr_retry = 4;
  ASSERT_EQ(change_qp(kRts2Rts, 1 << 6 | 1 << 12), 0);
  EXPECT_EQ(query_qp().min_rnr_timer, 9);
  EXPECT_FALSE(query_qp().remote_write) << "not in the mask";
  EXPECT_EQ(query_qp().retry_count, 0) << "not for this transition";

  ASSERT_EQ(change_qp(kRts2Sqd), 0);
  ASSERT_EQ(change_qp(kSqd2Sqd, 1 << 12 | 1 << 15), 0);
  EXPECT_EQ(query_qp().retry_count, 3);
  EXPECT_EQ(query_qp().rnr_retry, 0) << "bit 15 is reserved";
  ASSERT_EQ(change_qp(kSqd2Sqd, 1 << 13 | 1 << 3), 0);
  EXPECT_EQ(query_qp().rnr_retry, 4);
  EXPECT_TRUE(query_qp().remote_write);
}

}  // namespace
}  // namespace rdmasim::hca
