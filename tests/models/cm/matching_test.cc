// How an agent finds the connection for a MAD, what it answers without one, and the IDs in what it sends.
#include <gtest/gtest.h>

#include <utility>

#include "tests/support/cm_rig.h"

namespace rdmasim::cm {
namespace {

using namespace test::cm_inputs;
using test::CmRig;
using wire::MadHeader;
using wire::make_mad;
using wire::transaction_of;

struct CmMatching : testing::TestWithParam<bool>, CmRig {
  CmMatching() : CmRig({.dialect = dialect()}) {}

  static bool on_illumos() { return GetParam(); }
  static const Dialect* dialect() { return on_illumos() ? &kIllumosDialect : &kLinuxDialect; }

  std::string answer_to(const wire::Req& req, std::uint64_t transaction = kPeerTransaction) {
    deliver(make_mad(req, transaction));
    return sent_names();
  }

  void expect_ids_and_transaction(std::uint64_t transaction) const {
    EXPECT_EQ(last_sent<wire::CommIds>().local, id) << sent_names();
    EXPECT_EQ(last_sent<wire::CommIds>().remote, kPeerId) << sent_names();
    EXPECT_EQ(transaction_of(sent.back()), transaction) << sent_names();
  }
};

INSTANTIATE_TEST_SUITE_P(, CmMatching, testing::Bool(),
                         [](const auto& info) { return info.param ? "illumos" : "Linux"; });

TEST_P(CmMatching, AnswersTakeTheTransactionOfTheirQuestion) {
  apply({kNewReq, kSendRep});
  expect_ids_and_transaction(kPeerTransaction);
  EXPECT_EQ(last_sent<wire::Rep>().local_guid, kOwnGuid);
  apply({kRtu, kLap, kSendApr});
  expect_ids_and_transaction(kPeerTransaction + 2);
  apply({kDreq, kSendDrep});
  expect_ids_and_transaction(kPeerTransaction + 1);
}

TEST_P(CmMatching, AnRtuAndItsRepeatTakeTheReqsTransaction) {
  apply(kSendReq);
  const std::uint64_t transaction = transaction_of(sent.at(0));
  apply({kRep, kSendRtu});
  expect_ids_and_transaction(transaction);
  apply(kRep);
  expect_ids_and_transaction(transaction);
}

TEST_P(CmMatching, ALapAndADreqNameThePeersQp) {
  establish(true);
  apply(kSendLap);
  EXPECT_EQ(last_sent<wire::Lap>().remote_qpn, kPeerQpn);
  apply(kSendDreq);
  EXPECT_EQ(last_sent<wire::Dreq>().remote_qpn, kPeerQpn);
}

TEST_P(CmMatching, IllumosCountsIdsFromOneAndLinuxScramblesThem) {
  apply(kSendReq);
  EXPECT_EQ(id, on_illumos() ? 1U : 0x5a5a0000U);
  apply(kSendReq);
  EXPECT_EQ(id, on_illumos() ? 2U : 0x5a5a0001U);
}

TEST_P(CmMatching, ARejOfAFreshReqHasNoLocalId) {
  apply({kNewReq, kSendRej});
  EXPECT_EQ(last_sent<wire::Rej>().ids.local, 0U);
  EXPECT_EQ(last_sent<wire::Rej>().ids.remote, kPeerId);
  EXPECT_EQ(last_sent<wire::Rej>().answered, wire::Answered::kReq);
}

TEST_P(CmMatching, GivingUpTellsThePeerTheGuid) {
  apply({kSendReq, kDestroy});
  const auto rej = last_sent<wire::Rej>();
  EXPECT_EQ(rej.ids.local, id);
  EXPECT_EQ(rej.info_length, 8);
  EXPECT_EQ(wire::read_bits(rej.info, wire::whole(0, 8)), kOwnGuid);
}

TEST_P(CmMatching, ARej4IsMatchedByGuidAndSendersId) {
  apply(kNewReq);
  auto rej = wire::message_in<wire::Rej>(peer_message(kTimeoutRej));
  rej.ids.remote = 0;
  rej.info[7] ^= 1;
  EXPECT_FALSE(deliver(make_mad(rej, 1)));
  rej.info[7] ^= 1;
  EXPECT_TRUE(deliver(make_mad(rej, 1)));
  EXPECT_EQ(agent.connection_count(), 0U);
}

TEST_P(CmMatching, AReqThatCannotBeServedIsRejectedWithoutState) {
  wire::Req req = peer_req();
  ++req.service_id;
  EXPECT_EQ(answer_to(req), "REJ 8");
  req = peer_req();
  req.primary.remote_gid[15] = 9;
  EXPECT_EQ(answer_to(req), "REJ 12");
  req = peer_req();
  req.alternate = {.local_lid = 3, .remote_gid = {9}};
  EXPECT_EQ(answer_to(req), "REJ 18");
  EXPECT_EQ(last_sent<wire::Rej>().ids.remote, kPeerId);
  EXPECT_EQ(agent.connection_count(), 0U);
}

TEST_P(CmMatching, OnlyIllumosRejectsUc) {
  wire::Req req = peer_req();
  req.transport_type = wire::Req::kUc;
  EXPECT_EQ(answer_to(req), on_illumos() ? "REJ 9" : "");
  EXPECT_EQ(agent.connection_count(), on_illumos() ? 0U : 1U);
}

TEST_P(CmMatching, OnlyIllumosRejectsABadClassVersion) {
  wire::Mad mad = peer_message(kNewReq);
  mad[2] = 1;
  deliver(mad);
  EXPECT_EQ(agent.connection_count(), 0U);
  ASSERT_EQ(sent_names(), on_illumos() ? "REJ 31" : "");
  if (!on_illumos()) return;
  EXPECT_EQ(wire::decode<MadHeader>(sent[0]).status, 0x04);
  EXPECT_EQ(last_sent<wire::Rej>().info[0], 2);
}

TEST_P(CmMatching, OnlyIllumosRejectsWhenOutOfIds) {
  CmRig full({.dialect = dialect(), .most_ids = 1});
  full.apply({kSendReq, kNewReq});
  EXPECT_EQ(full.sent_names(), on_illumos() ? "REJ 3" : "");
  EXPECT_EQ(full.agent.send_req(0, peer(), {}, 0), 0U);
  EXPECT_EQ(full.agent.connection_count(), 1U);
}

TEST_P(CmMatching, TheSameIdWithAnotherQpIsADuplicateOnlyToLinux) {
  establish(false);
  wire::Req req = peer_req();
  ++req.local_qpn;
  EXPECT_EQ(answer_to(req), on_illumos() ? "REJ 30, DREQ" : "");
  EXPECT_EQ(agent.connection_count(), 1U);
}

TEST_P(CmMatching, TheSameReqInAnotherTransactionIsADuplicateOnlyToLinux) {
  establish(false);
  EXPECT_EQ(answer_to(peer_req(), kPeerTransaction + 1), on_illumos() ? "REJ 10, DREQ" : "");
}

TEST_P(CmMatching, AnotherGuidMayUseTheSameIdAndQp) {
  establish(false);
  wire::Req req = peer_req();
  ++req.local_guid;
  EXPECT_EQ(answer_to(req), "");
  EXPECT_EQ(agent.connection_count(), 2U);
  EXPECT_EQ(state(), State::kEstablished);
}

TEST_P(CmMatching, InTimeWaitACopyOfTheReqLooksNewOnlyToLinux) {
  establish(false);
  apply({kDreq, kSendDrep, kDuplicateReq});
  const bool is_illumos = GetParam();
  ASSERT_EQ(reports.size(), is_illumos ? 0U : 1U);
  EXPECT_EQ(agent.connection_count(), is_illumos ? 1U : 2U);
  if (is_illumos) return;
  EXPECT_EQ(reports[0].input, kNewReq);
  EXPECT_NE(reports[0].id, id);
}

TEST_P(CmMatching, ARepForAQpInUseIsStale) {
  establish(true);
  const Id old = id;
  apply(kSendReq);
  wire::Rep rep = peer_rep();
  ++rep.ids.local;
  deliver(make_mad(rep, req_transaction));
  ASSERT_EQ(sent_names(), "REJ 10, DREQ");
  EXPECT_EQ(wire::message_in<wire::Rej>(sent[0]).answered, wire::Answered::kRep);
  EXPECT_EQ(wire::message_in<wire::Rej>(sent[0]).ids.remote, rep.ids.local);
  EXPECT_EQ(last_sent<wire::Dreq>().ids.local, old);
  // Linux goes on repeating its REQ.
  EXPECT_EQ(state(), on_illumos() ? State::kRejSent : State::kReqSent);
  EXPECT_EQ(reports.size(), on_illumos() ? 1U : 0U);
}

TEST_P(CmMatching, OnlyIllumosRejectsARepWithAnIdInUse) {
  for (const bool same_qp : {true, false}) {
    CmRig rig({.dialect = dialect()});
    rig.establish(true);
    rig.apply(kSendReq);
    wire::Rep rep = rig.peer_rep();
    if (!same_qp) ++rep.local_qpn;
    const std::string rej = same_qp ? "REJ 10" : "REJ 30";
    rig.deliver(make_mad(rep, rig.req_transaction));
    EXPECT_EQ(rig.sent_names(), on_illumos() ? rej + ", DREQ" : "");
    rig.deliver(make_mad(rep, rig.req_transaction));
    EXPECT_EQ(rig.sent_names(), on_illumos() ? rej : "");
  }
}

TEST_P(CmMatching, OnlyIllumosRejectsAnAnswerForAnUnknownId) {
  id = 0x1234;
  for (const Input input : {kRep, kRtu, kMraForReq, kMraForRep}) {
    apply(input);
    ASSERT_EQ(sent_names(), on_illumos() ? "REJ 6" : "");
    if (!on_illumos()) continue;
    const auto rej = last_sent<wire::Rej>();
    EXPECT_EQ(rej.ids.local, 0U);
    EXPECT_EQ(rej.ids.remote, kPeerId);
    EXPECT_EQ(rej.answered, input == kRep ? wire::Answered::kRep : wire::Answered::kOther);
    EXPECT_EQ(transaction_of(sent[0]), kPeerTransaction);
  }
}

TEST_P(CmMatching, OnlyIllumosTakesARejThatLacksTheSendersId) {
  apply({kNewReq, kSendRep});
  const wire::Rej rej{{0, id}, wire::Answered::kRep, 0, wire::RejectReason::kInvalidCommId};
  deliver(make_mad(rej, kPeerTransaction));
  EXPECT_EQ(state(), on_illumos() ? State::kIdle : State::kRepSent);
}

TEST_P(CmMatching, OnlyIllumosDropsAnAnswerOfAnotherTransaction) {
  for (const Input input : {kRep, kMraForReq, kRtu, kMraForRep}) {
    CmRig rig({.dialect = dialect()});
    if (input == kRep || input == kMraForReq) {
      rig.apply(kSendReq);
    } else {
      rig.apply({kNewReq, kSendRep});
    }
    ++rig.req_transaction;
    EXPECT_EQ(rig.deliver(rig.peer_message(input)), !on_illumos()) << base::name_of(kInputs, input);
  }
}

TEST(CmTransactionId, IllumosPutsItsUptimeAndTheKindOfMessageAboveTheId) {
  CmRig rig({.dialect = &kIllumosDialect});
  rig.establish(true);
  // Of the rig's random number, 0x5a5a0000, the low 28 bits fit.
  EXPECT_EQ(rig.req_transaction, 0xa5a0000'0'00000001U);
  rig.now = 3 * (sim::kNanosecond << 20);
  rig.apply(kSendDreq);
  EXPECT_EQ(rig.dreq_transaction, 0xa5a0003'5'00000001U);
}

TEST_P(CmMatching, InTimeWaitOnlyIllumosEchoesADreqsTransaction) {
  establish(false);
  apply({kSendDreq, kDrep, kDreq});
  expect_ids_and_transaction(on_illumos() ? kPeerTransaction + 1 : kPeerTransaction);
}

TEST_P(CmMatching, InTimeWaitLinuxKeepsTheTransactionOfTheDreqThatItTook) {
  establish(false);
  apply({kDreq, kSendDrep});
  deliver(make_mad(wire::Dreq{{kPeerId, id}, kOwnQpn}, 77));
  expect_ids_and_transaction(on_illumos() ? 77 : kPeerTransaction + 1);
}

TEST_P(CmMatching, BothIdsMustMatch) {
  apply({kNewReq, kSendRep});
  EXPECT_FALSE(deliver(make_mad(wire::Rtu{{kPeerId + 1, id}}, kPeerTransaction)));
  deliver(make_mad(wire::Rtu{{kPeerId, id + 1}}, kPeerTransaction));
  EXPECT_EQ(state(), State::kRepSent);
}

TEST_P(CmMatching, ADreqForAnotherQpIsDropped) {
  establish(false);
  EXPECT_FALSE(deliver(make_mad(wire::Dreq{{kPeerId, id}, kOwnQpn + 1}, 1)));
  EXPECT_EQ(state(), State::kEstablished);
}

TEST_P(CmMatching, OnlyLinuxAnswersAnUnknownDreq) {
  id = 0x1234;
  apply(kDreq);
  ASSERT_EQ(sent_names(), on_illumos() ? "" : "DREP");
  if (!on_illumos()) expect_ids_and_transaction(kPeerTransaction + 1);
}

TEST_P(CmMatching, OnlyIllumosChecksADrepsTransaction) {
  establish(true);
  apply(kSendDreq);
  ++dreq_transaction;
  apply(kDrep);
  EXPECT_EQ(state(), on_illumos() ? State::kDreqSent : State::kTimeWait);
}

TEST_P(CmMatching, ASidrReqIsKnownByItsSourceAndId) {
  apply({kNewSidrReq, kDuplicateSidrReq});
  EXPECT_EQ(agent.connection_count(), 1U);
  deliver(peer_message(kNewSidrReq), peer(3));
  EXPECT_EQ(agent.connection_count(), 2U);
  apply(kSendSidrRep);
  EXPECT_EQ(last_sent<wire::SidrRep>().request_id, kPeerId);
  EXPECT_EQ(last_sent<wire::SidrRep>().service_id, kService);
}

TEST_P(CmMatching, ASidrReqWithoutAListenerGetsStatus1) {
  agent.stop_listening(kService);
  apply(kNewSidrReq);
  EXPECT_EQ(sent_names(), "SIDR_REP 1");
  EXPECT_EQ(agent.connection_count(), 0U);
}

TEST_P(CmMatching, OnlyIllumosGivesItsClassPortInfo) {
  wire::Mad get{};
  wire::encode(MadHeader{.method = 0x01, .transaction_id = 7, .attribute = wire::CmAttribute{1}}, get);
  deliver(get);
  ASSERT_EQ(sent.size(), 1U);
  const auto header = wire::decode<MadHeader>(sent[0]);
  EXPECT_EQ(header.method, 0x81);
  EXPECT_EQ(header.transaction_id, 7U);
  EXPECT_EQ(header.status, on_illumos() ? 0 : 0x0c);
  EXPECT_EQ(last_sent<wire::ClassPortInfo>().capabilities, on_illumos() ? 0x2200 : 0);
}

TEST_P(CmMatching, ServiceRangesMayTouchButNotOverlap) {
  ASSERT_TRUE(agent.listen(10, 19));
  for (const auto& [first, last] : {std::pair(5U, 10U), {19U, 25U}, {12U, 13U}, {0U, 30U}})
    EXPECT_FALSE(agent.listen(first, last)) << first << " to " << last;
  EXPECT_TRUE(agent.listen(20, 20));
  EXPECT_EQ(agent.range_of(9), std::nullopt);
  EXPECT_EQ(agent.range_of(19), 10U);
  EXPECT_EQ(agent.range_of(20), 20U);
  EXPECT_EQ(agent.range_of(21), std::nullopt);
}

}  // namespace
}  // namespace rdmasim::cm
