#include <gtest/gtest.h>

#include "models/cm/timing.h"
#include "tests/support/cm_rig.h"

namespace rdmasim::cm {
namespace {

using namespace test::cm_inputs;
using sim::kMillisecond;
using test::CmRig;

// What an exponent means on the wire.
constexpr sim::Time exact(unsigned exponent) {
  return 4096 * sim::kNanosecond << exponent;
}

// Leaves the message that has just gone unanswered, until the agent gives up.
void expect_resends(CmRig& rig, int count, sim::Time interval) {
  const std::vector<wire::Mad> first = rig.sent;
  const State waiting = rig.state();
  ASSERT_EQ(first.size(), 1U);
  for (int resend = 0; resend < count; ++resend) {
    ASSERT_EQ(rig.agent.deadline() - rig.now, interval);
    rig.expire();
    ASSERT_EQ(rig.sent, first) << "resend " << resend;
  }
  ASSERT_EQ(rig.agent.deadline() - rig.now, interval);
  rig.expire();
  EXPECT_NE(rig.state(), waiting);
}

struct LinuxTimers : testing::Test, CmRig {
  LinuxTimers() : CmRig({}) {}
};

struct IllumosTimers : testing::Test, CmRig {
  IllumosTimers() : CmRig({.dialect = &kIllumosDialect}) {}
};

TEST(AckTimeout, AddsExponentsAsLinuxDoes) {
  EXPECT_EQ(ack_timeout_for(15, 8), 15);
  EXPECT_EQ(ack_timeout_for(15, 12), 15);
  EXPECT_EQ(ack_timeout_for(15, 13), 16);
  EXPECT_EQ(ack_timeout_for(15, 16), 17);
  EXPECT_EQ(ack_timeout_for(16, 16), 18);
  EXPECT_EQ(ack_timeout_for(15, 18), 19);
  EXPECT_EQ(ack_timeout_for(31, 30), 31);
}

TEST_F(LinuxTimers, ExponentsAreRoundedToMilliseconds) {
  const Timing timing({});
  EXPECT_EQ(timing.of(0), kMillisecond);
  EXPECT_EQ(timing.of(8), kMillisecond);
  EXPECT_EQ(timing.of(9), 2 * kMillisecond);
  EXPECT_EQ(timing.of(20), 4096 * kMillisecond);
  EXPECT_EQ(timing.of(31), 8'388'608 * kMillisecond);
}

TEST_F(LinuxTimers, AReqWaitsForARoundTripAndTheResponse) {
  apply(kSendReq);
  EXPECT_EQ(last_sent<wire::Req>().remote_response_timeout, 20);
  EXPECT_EQ(last_sent<wire::Req>().local_response_timeout, 20);
  EXPECT_EQ(last_sent<wire::Req>().max_cm_retries, 15);
  expect_resends(*this, 15, (2 * 256 + 4096) * kMillisecond);
  EXPECT_EQ(agent.connection_count(), 0U);
}

TEST_F(LinuxTimers, ARepGoesByTheReqsTimeoutAndRetries) {
  apply({kNewReq, kSendRep});
  expect_resends(*this, kPeerRetries, 128 * kMillisecond);
}

TEST_F(LinuxTimers, TheActiveSidesDreqWaitsAsItsReqDid) {
  establish(true);
  apply(kSendDreq);
  expect_resends(*this, 15, (2 * 256 + 4096) * kMillisecond);
  // A(19, 16) = 19.
  EXPECT_EQ(agent.deadline() - now, 2048 * kMillisecond);
}

TEST_F(LinuxTimers, ThePassiveSidesDreqWaitsAsItsRepDid) {
  establish(false);
  apply(kSendDreq);
  expect_resends(*this, kPeerRetries, 128 * kMillisecond);
  // The REQ's ack timeout, 13.
  EXPECT_EQ(agent.deadline() - now, 32 * kMillisecond);
}

TEST_F(LinuxTimers, OnlyTheFirstMraLengthensTheWait) {
  apply({kSendReq, kMraForReq});
  // The service timeout, 22, and the packet lifetime plus one.
  EXPECT_EQ(agent.deadline(), (16384 + 512) * kMillisecond);
  now = kMillisecond;
  apply(kMraForReq);
  EXPECT_EQ(agent.deadline(), (16384 + 512) * kMillisecond);
}

TEST_F(LinuxTimers, AnMraForTheRepAddsTheReqsAckTimeout) {
  apply({kNewReq, kSendRep, kMraForRep});
  EXPECT_EQ(agent.deadline(), (16384 + 32) * kMillisecond);
}

TEST_F(LinuxTimers, AnMraAsksForAServiceTimeoutOf24) {
  apply({kNewReq, kDefer, kDuplicateReq});
  EXPECT_EQ(last_sent<wire::Mra>().service_timeout, 24);
}

TEST_F(LinuxTimers, NoneRunsWhileTheConsumerDecidesOrOnceEstablished) {
  apply({kSendReq, kRep});
  EXPECT_EQ(agent.deadline(), sim::kNever);
  apply(kSendRtu);
  EXPECT_EQ(agent.deadline(), sim::kNever);
}

TEST_F(LinuxTimers, SettingsReplaceTheTimeoutAndTheRetries) {
  CmRig rig({.response_timeout = 10, .max_retries = 2});
  rig.apply(kSendReq);
  EXPECT_EQ(rig.last_sent<wire::Req>().remote_response_timeout, 10);
  expect_resends(rig, 2, (2 * 256 + 4) * kMillisecond);
}

TEST_F(IllumosTimers, AReqWaitsForARoundTripAnd300Milliseconds) {
  apply(kSendReq);
  // 300 ms lie between the exponents 16 and 17; with a round trip of 537 ms, between 17 and 18.
  EXPECT_EQ(last_sent<wire::Req>().remote_response_timeout, 17);
  EXPECT_EQ(last_sent<wire::Req>().local_response_timeout, 18);
  EXPECT_EQ(last_sent<wire::Req>().max_cm_retries, 11);
  expect_resends(*this, 11, exact(18));
}

TEST_F(IllumosTimers, ThePacketLifetimeIsCapped) {
  const Timing timing({.dialect = &kIllumosDialect});
  // For MADs at 18: 2 x 1074 ms + 300 ms lie between the exponents 19 and 20.
  EXPECT_EQ(timing.for_req(25), exact(20));
  EXPECT_EQ(timing.time_wait({.packet_lifetime = 25, .remote_ack_delay = 3}, true), exact(3) + 2 * exact(20));
  // For SIDR it is 9: 2 x 2 ms + 300 ms.
  EXPECT_EQ(timing.for_sidr_req(), exact(17));
}

TEST_F(IllumosTimers, TheActiveSidesDreqAndTimeWaitAddARoundTripToTheAckDelay) {
  constexpr sim::Time kWait = exact(kPeerAckDelay) + 2 * exact(kPacketLifetime);
  establish(true);
  apply(kSendDreq);
  expect_resends(*this, 11, kWait);
  EXPECT_EQ(agent.deadline() - now, kWait);
}

TEST_F(IllumosTimers, ThePassiveSidesDreqAndTimeWaitTakeTheAckDelayAlone) {
  establish(false);
  apply(kSendDreq);
  expect_resends(*this, kPeerRetries, exact(kPeerAckTimeout));
  EXPECT_EQ(agent.deadline() - now, exact(kPeerAckTimeout));
}

TEST_F(IllumosTimers, ADuplicateReqRestartsTheRepsRetries) {
  apply({kNewReq, kSendRep});
  expire();
  expire();
  apply(kDuplicateReq);
  expect_resends(*this, kPeerRetries, exact(kPeerResponseTimeout));
}

TEST_F(IllumosTimers, ALateCopyOfAReqIsStale) {
  establish(false);
  now = 4 * sim::kSecond + exact(kPeerAckTimeout) * kPeerRetries / 2;
  apply(kDuplicateReq);
  EXPECT_EQ(sent_names(), "");
  ++now;
  apply(kDuplicateReq);
  EXPECT_EQ(sent_names(), "REJ 10, DREQ");
}

TEST_F(IllumosTimers, ASidrRepIsKeptForExponent18) {
  apply({kNewSidrReq, kSendSidrRep});
  EXPECT_EQ(agent.deadline(), exact(18));
}

}  // namespace
}  // namespace rdmasim::cm
