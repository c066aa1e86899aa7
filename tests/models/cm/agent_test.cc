#include "models/cm/agent.h"

#include <gtest/gtest.h>

namespace rdmasim::cm {
namespace {

using sim::kMillisecond;
using wire::CmAttribute;
using wire::Mad;

// Linux takes an exponent n as 2^(n - 8) ms.
constexpr std::uint8_t kPacketLifetime = 16;
constexpr sim::Time kActiveWait = (2 * 256 + 4096) * kMillisecond;
constexpr sim::Time kPassiveWait = 4096 * kMillisecond;
constexpr sim::Time kPathTimeout = 512 * kMillisecond;  // exponent 17
constexpr std::uint64_t kService = wire::tcp_service_id(4420);

// The one message that an agent has to send.
Mad take(Agent& agent, CmAttribute attribute) {
  EXPECT_EQ(agent.outgoing().size(), 1U);
  const Mad mad = agent.outgoing().empty() ? Mad() : agent.outgoing().pop().mad;
  EXPECT_EQ(wire::decode<wire::MadHeader>(mad).attribute, attribute);
  return mad;
}

Report last_report(Agent& agent) {
  return agent.reports().empty() ? Report() : agent.reports().back();
}

// Lets a message go unanswered until the agent gives up.
void expect_fifteen_resends(Agent& agent, CmAttribute attribute, sim::Time interval) {
  const Mad first = take(agent, attribute);
  for (int resend = 1; resend <= 15; ++resend) {
    ASSERT_EQ(agent.deadline(), resend * interval);
    agent.expire(agent.deadline());
    EXPECT_EQ(take(agent, attribute), first);
  }
  agent.expire(16 * interval);
  EXPECT_EQ(last_report(agent).input, Input::kRetriesOut);
  EXPECT_TRUE(agent.outgoing().empty());
}

struct CmAgent : testing::Test {
  CmAgent() { server.listen(kService); }

  static Mad carry(Agent& from, Agent& to, CmAttribute attribute) {
    const Mad mad = take(from, attribute);
    EXPECT_EQ(to.receive(0, {}, mad), "");
    return mad;
  }

  void send_req(std::uint64_t service = kService) {
    const wire::Req req{.service_id = service,
                        .local_guid = 1,
                        .local_qpn = 0x41,
                        .path_mtu = 3,
                        .primary = {.ack_timeout = 17}};
    active = client.send_req(0, {}, req, kPacketLifetime);
  }

  Mad request() {
    send_req();
    const Mad req = carry(client, server, CmAttribute::kReq);
    passive = last_report(server).id;
    return req;
  }

  void send_rep() { EXPECT_TRUE(server.send_rep(0, passive, {.local_qpn = 0x42, .target_ack_delay = 15})); }

  Mad reply() {
    send_rep();
    return carry(server, client, CmAttribute::kRep);
  }

  Mad confirm() {
    EXPECT_TRUE(client.send_rtu(0, active));
    return carry(client, server, CmAttribute::kRtu);
  }

  void establish() {
    request();
    reply();
    confirm();
  }

  Agent client{{}, 0x1000};
  Agent server{{}, 0x2000};
  Id active = 0;
  Id passive = 0;
};

TEST_F(CmAgent, ConnectsInThreeMessagesOfOneTransaction) {
  const std::uint64_t transaction = wire::decode<wire::MadHeader>(request()).transaction_id;
  EXPECT_EQ(client.state(active), State::kReqSent);
  EXPECT_EQ(server.state(passive), State::kReqReceived);
  const Mad rep = reply();
  EXPECT_EQ(wire::message_in<wire::Rep>(rep).ids.local, passive);
  EXPECT_EQ(wire::message_in<wire::Rep>(rep).ids.remote, active);
  EXPECT_EQ(wire::decode<wire::MadHeader>(rep).transaction_id, transaction);
  EXPECT_EQ(wire::decode<wire::MadHeader>(confirm()).transaction_id, transaction);
  EXPECT_EQ(client.state(active), State::kEstablished);
  EXPECT_EQ(server.state(passive), State::kEstablished);
  EXPECT_EQ(client.deadline(), sim::kNever);
  EXPECT_EQ(server.deadline(), sim::kNever);
}

TEST_F(CmAgent, ResendsAReqAndThenForgetsIt) {
  send_req();
  expect_fifteen_resends(client, CmAttribute::kReq, kActiveWait);
  EXPECT_EQ(client.connection_count(), 0U);
}

TEST_F(CmAgent, ResendsARepAndThenForgetsIt) {
  request();
  send_rep();
  expect_fifteen_resends(server, CmAttribute::kRep, kPassiveWait);
  EXPECT_EQ(server.connection_count(), 0U);
}

TEST_F(CmAgent, ResendsADreqAndThenEntersTimeWait) {
  establish();
  ASSERT_TRUE(client.send_dreq(0, active));
  expect_fifteen_resends(client, CmAttribute::kDreq, kActiveWait);
  EXPECT_EQ(client.state(active), State::kTimeWait);
}

TEST_F(CmAgent, ADuplicateReqEarnsAnMraThatLengthensTheWait) {
  server.receive(0, {}, request());
  EXPECT_EQ(server.connection_count(), 1U);
  const Mad mra = carry(server, client, CmAttribute::kMra);
  client.receive(kMillisecond, {}, mra);  // only the first counts
  EXPECT_EQ(client.deadline(), 65536 * kMillisecond + kPathTimeout);
  reply();
  confirm();
  EXPECT_EQ(server.state(passive), State::kEstablished);
}

TEST_F(CmAgent, ADuplicateReqDoesNotResendTheRep) {
  const Mad req = request();
  reply();
  EXPECT_NE(server.receive(0, {}, req), "");
  EXPECT_TRUE(server.outgoing().empty());
}

TEST_F(CmAgent, ADuplicateRepResendsTheRtu) {
  request();
  const Mad rep = reply();
  const Mad rtu = confirm();
  client.receive(0, {}, rep);
  EXPECT_EQ(take(client, CmAttribute::kRtu), rtu);
  EXPECT_EQ(client.reports().size(), 1U);
}

TEST_F(CmAgent, RejectsAServiceWithoutAListener) {
  send_req(kService + 1);
  carry(client, server, CmAttribute::kReq);
  const auto rej = wire::message_in<wire::Rej>(carry(server, client, CmAttribute::kRej));
  EXPECT_EQ(static_cast<int>(rej.reason), 8);
  EXPECT_EQ(last_report(client).input, Input::kRej);
  EXPECT_EQ(client.connection_count() + server.connection_count(), 0U);
}

TEST_F(CmAgent, AConsumersRejectCarriesNoLocalId) {
  request();
  ASSERT_TRUE(server.send_rej(0, passive, {}));
  const auto rej = wire::message_in<wire::Rej>(carry(server, client, CmAttribute::kRej));
  EXPECT_EQ(static_cast<int>(rej.reason), 28);
  EXPECT_EQ(rej.ids.local, 0U);
  EXPECT_EQ(client.connection_count() + server.connection_count(), 0U);
}

TEST_F(CmAgent, RefusesCallsOutOfTurn) {
  request();
  EXPECT_FALSE(client.send_rtu(0, active));
  EXPECT_FALSE(client.send_dreq(0, active));
  EXPECT_FALSE(server.send_drep(0, passive));
  EXPECT_FALSE(server.send_rep(0, passive + 1, {}));
}

TEST_F(CmAgent, AnswersADreqInTimeWaitAndAfterIt) {
  establish();
  client.send_dreq(0, active);
  const Mad dreq = carry(client, server, CmAttribute::kDreq);
  server.send_drep(0, passive);
  const Mad drep = carry(server, client, CmAttribute::kDrep);
  EXPECT_EQ(client.deadline(), kPathTimeout);
  EXPECT_EQ(server.deadline(), kPathTimeout);
  server.receive(0, {}, dreq);
  EXPECT_EQ(take(server, CmAttribute::kDrep), drep);

  server.expire(kPathTimeout);
  EXPECT_EQ(last_report(server).input, Input::kTimeWaitOver);
  EXPECT_EQ(server.connection_count(), 0U);
  server.receive(kPathTimeout, {}, dreq);
  EXPECT_EQ(take(server, CmAttribute::kDrep), drep);
}

TEST_F(CmAgent, CrossingDreqsEndInTimeWait) {
  establish();
  client.send_dreq(0, active);
  server.send_dreq(0, passive);
  carry(client, server, CmAttribute::kDreq);
  carry(server, client, CmAttribute::kDreq);
  EXPECT_EQ(server.state(passive), State::kDreqReceived);
  EXPECT_TRUE(client.send_drep(0, active));
  carry(client, server, CmAttribute::kDrep);
  EXPECT_EQ(client.state(active), State::kTimeWait);
  EXPECT_EQ(server.state(passive), State::kTimeWait);
}

TEST_F(CmAgent, DropsADreqForAnotherQp) {
  establish();
  EXPECT_NE(server.receive(0, {}, wire::make_mad(wire::Dreq{{active, passive}, 0x43}, 1)), "");
  EXPECT_EQ(server.state(passive), State::kEstablished);
}

TEST(AckTimeout, AddsExponentsAsLinuxDoes) {
  EXPECT_EQ(ack_timeout_for(15, 8), 15);
  EXPECT_EQ(ack_timeout_for(15, 16), 17);
  EXPECT_EQ(ack_timeout_for(16, 16), 18);
  EXPECT_EQ(ack_timeout_for(15, 18), 19);
  EXPECT_EQ(ack_timeout_for(31, 30), 31);
}

}  // namespace
}  // namespace rdmasim::cm
