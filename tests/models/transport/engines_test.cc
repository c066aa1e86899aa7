#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <tuple>

#include "tests/support/transport_rig.h"

namespace rdmasim::transport {
namespace {

using enum SendOpcode;
using enum Syndrome;
using test::Packets;
using test::RcRig;
using Completions = test::FlatOwner::Completions;
using Numbers = std::vector<std::uint32_t>;

template <class Field>
Numbers each(const Packets& packets, const Field& field) {
  Numbers numbers;
  numbers.reserve(packets.size());
  for (const wire::Packet& packet : packets) numbers.push_back(field(packet));
  return numbers;
}

Numbers opcodes(const Packets& packets) {
  return each(packets, [](const wire::Packet& packet) { return packet.bth.opcode; });
}
Numbers psns(const Packets& packets) {
  return each(packets, [](const wire::Packet& packet) { return packet.bth.psn; });
}
Numbers syndromes(const Packets& packets) {
  return each(packets, [](const wire::Packet& packet) { return packet.aeth.syndrome; });
}

TEST(Rc, ChoosesOpcodesByPlaceInTheMessage) {
  const std::tuple<SendOpcode, std::uint32_t, Numbers> cases[] = {{kSend, 0, {0x04}},
                                                                  {kSend, 256, {0x04}},
                                                                  {kSend, 257, {0x00, 0x02}},
                                                                  {kSendImmediate, 1, {0x05}},
                                                                  {kSendImmediate, 513, {0x00, 0x01, 0x03}},
                                                                  {kSendInvalidate, 1, {0x17}},
                                                                  {kSendInvalidate, 512, {0x00, 0x16}},
                                                                  {kWrite, 1, {0x0a}},
                                                                  {kWrite, 768, {0x06, 0x07, 0x08}},
                                                                  {kWriteImmediate, 1, {0x0b}},
                                                                  {kWriteImmediate, 512, {0x06, 0x09}},
                                                                  {kRead, 768, {0x0c}},
                                                                  {kCompareSwap, 8, {0x13}},
                                                                  {kFetchAdd, 8, {0x14}}};
  for (const auto& [opcode, length, expected] : cases) {
    RcRig rig;
    rig.post(opcode, length);
    EXPECT_EQ(opcodes(rig.requests()), expected);
  }
}

TEST(Rc, PadsOnlyTheLastPacketAndDeliversNoPad) {
  RcRig rig;
  const base::Bytes beyond = rig.server.bytes(513, 3);
  rig.post_receive(0);
  rig.post(kSend, 513);
  const Packets packets = rig.requests();
  EXPECT_EQ(each(packets, [](const wire::Packet& packet) { return packet.pad_count(); }), (Numbers{0, 0, 3}));
  rig.answers_to(packets);
  EXPECT_EQ(rig.server.received_lengths, Numbers{513});
  EXPECT_EQ(rig.server.bytes(0, 513), rig.client.bytes(0, 513));
  EXPECT_EQ(rig.server.bytes(513, 3), beyond);
}

TEST(Rc, WrapsPsnsAt24Bits) {
  RcRig rig(0xfffffe);
  rig.post(kWrite, 1024);
  const Packets packets = rig.requests();
  EXPECT_EQ(psns(packets), (Numbers{0xfffffe, 0xffffff, 0, 1}));
  rig.deliver(rig.answers_to(packets));
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}}));
  EXPECT_EQ(rig.responder.expected_psn(), 2U);
}

TEST(Rc, AsksForAnAckAtItsIntervalAndAtTheEnd) {
  RcRig rig;
  rig.parameters.ack_interval = 2;
  rig.post(kWrite, 5 * RcRig::kMtu);
  EXPECT_EQ(each(rig.requests(), [](const wire::Packet& packet) { return packet.bth.ack_req; }),
            (Numbers{0, 1, 0, 1, 1}));
}

TEST(Rc, OneAckCompletesEveryEarlierRequest) {
  RcRig rig;
  for (int i = 0; i < 3; ++i) rig.post(kWrite, 8);
  const Packets acks = rig.answers_to(rig.requests());
  ASSERT_EQ(psns(acks), Numbers{2});
  EXPECT_EQ(acks[0].aeth.msn, 3U);
  rig.deliver(acks);
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}, {1, kSuccess}, {2, kSuccess}}));
  EXPECT_EQ(rig.requester.deadline(), sim::kNever);
}

TEST(Rc, NaksAGapOnceAndGoesBackToIt) {
  RcRig rig;
  rig.post(kWrite, 5 * RcRig::kMtu);
  const Packets sent = rig.requests();
  const Packets nak = rig.answers_to({sent[0], sent[2], sent[3], sent[4]});
  EXPECT_EQ(syndromes(nak), Numbers{0x60});
  EXPECT_EQ(psns(nak), Numbers{1});
  rig.deliver(nak);
  EXPECT_EQ(psns(rig.requests()), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(rig.client.retransmissions, 4U);
  EXPECT_EQ(psns(rig.answers_to({sent[1], sent[3], sent[4]})), Numbers{2}) << "a new gap earns a new NAK";
}

TEST(Rc, GivesUpAfterItsRetryCount) {
  for (std::uint8_t retries = 0; retries <= 7; ++retries) {
    RcRig rig;
    rig.parameters.retry_count = retries;
    rig.post(kWrite, 8);
    rig.post(kWrite, 8);
    for (int attempt = 0; attempt <= retries; ++attempt) {
      ASSERT_EQ(psns(rig.requests()), (Numbers{0, 1}));
      rig.expire();
    }
    EXPECT_EQ(rig.now, (retries + 1) * (4096 * sim::kNanosecond << 14));
    rig.requester.flush();
    EXPECT_EQ(rig.client.sends, (Completions{{0, kRetryExceeded}, {1, kFlushed}}));
  }
}

TEST(Rc, SelectiveRepeatSendsOnlyTheOldestPacketAfterATimeout) {
  RcRig rig;
  rig.parameters.repeats_selectively = rig.parameters.probes_after_timeout = true;
  rig.post(kWrite, 4 * RcRig::kMtu);
  const Packets sent = rig.requests();
  // The first packet is lost, and so is the NAK for it.
  rig.answers_to({sent[1], sent[2], sent[3]});
  rig.expire();
  const Packets probe = rig.requests();
  EXPECT_EQ(psns(probe), Numbers{0});
  rig.deliver(rig.answers_to(probe));
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}}));
  EXPECT_EQ(rig.client.retransmissions, 1U);
}

TEST(Rc, ProgressReloadsTheRetryCount) {
  RcRig rig;
  rig.parameters.retry_count = 1;
  for (int i = 0; i < 2; ++i) {
    rig.post(kWrite, 8);
    rig.requests();
    rig.expire();
    rig.round_trip();
  }
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}, {1, kSuccess}}));
}

TEST(Rc, AnRnrNakReloadsTheRetryCount) {
  RcRig rig;
  rig.parameters.retry_count = 1;
  rig.post(kSend, 8);
  // Twice over, the send is lost, and its one retry is refused for want of a receive.
  for (int round = 0; round < 2; ++round) {
    ASSERT_EQ(psns(rig.requests()), Numbers{0});
    rig.expire();
    ASSERT_TRUE(rig.client.sends.empty());
    rig.round_trip();
    rig.expire();
  }
  rig.post_receive(0);
  rig.round_trip();
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}}));
}

TEST(Rc, ACopyOfANakCostsNoSecondRetry) {
  RcRig rig;
  rig.parameters.retry_count = 1;
  rig.post(kWrite, 2 * RcRig::kMtu);
  const Packets nak = rig.answers_to({rig.requests().at(1)});
  ASSERT_EQ(syndromes(nak), Numbers{0x60});
  rig.deliver(nak);
  const Packets again = rig.requests();
  ASSERT_EQ(psns(again), (Numbers{0, 1}));
  rig.deliver(nak);
  EXPECT_FALSE(rig.requester.has_packet());
  rig.deliver(rig.answers_to(again));
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}}));
}

TEST(Rc, TimeoutZeroWaitsForEver) {
  RcRig rig;
  rig.parameters.ack_timeout = 0;
  rig.post(kWrite, 8);
  EXPECT_EQ(rig.requests().size(), 1U);
  EXPECT_EQ(rig.requester.deadline(), sim::kNever);
}

TEST(Rc, WaitsAsLongAsEachRnrCodeSaysAndSevenRetriesMeansForEver) {
  constexpr sim::Time kMicroseconds[] = {655360, 10,    20,    30,     40,     60,     80,     120,
                                         160,    240,   320,   480,    640,    960,    1280,   1920,
                                         2560,   3840,  5120,  7680,   10240,  15360,  20480,  30720,
                                         40960,  61440, 81920, 122880, 163840, 245760, 327680, 491520};
  RcRig rig;
  rig.post(kSend, 8);
  for (std::uint8_t code = 0; code < 32; ++code) {
    rig.parameters.min_rnr_timer = code;
    const Packets nak = rig.answers_to(rig.requests());
    ASSERT_EQ(syndromes(nak), Numbers{0x20U + code});
    rig.deliver(nak);
    EXPECT_FALSE(rig.requester.has_packet());
    EXPECT_EQ(rig.requester.deadline() - rig.now, kMicroseconds[code] * sim::kMicrosecond);
    rig.expire();
  }
  rig.post_receive(0);
  rig.round_trip();
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}}));
}

TEST(Rc, GivesUpAfterItsRnrRetryCount) {
  for (std::uint8_t retries = 0; retries < 7; ++retries) {
    RcRig rig;
    rig.parameters.rnr_retry = retries;
    rig.post(kSend, 8);
    rig.round_trip();
    for (int retry = 0; retry < retries; ++retry) {
      ASSERT_TRUE(rig.client.sends.empty());
      rig.expire();
      rig.round_trip();
    }
    EXPECT_EQ(rig.client.sends, (Completions{{0, kRnrRetryExceeded}}));
  }
}

TEST(Rc, KeepsReadsWithinTheInitiatorDepth) {
  RcRig rig;
  rig.parameters.initiator_depth = 2;
  for (int i = 0; i < 3; ++i) rig.post(kRead, 768);
  const Packets first = rig.requests();
  EXPECT_EQ(psns(first), (Numbers{0, 3})) << "a read takes a PSN for each response";
  const Packets responses = rig.answers_to(first);
  EXPECT_EQ(opcodes(responses), (Numbers{0x0d, 0x0e, 0x0f, 0x0d, 0x0e, 0x0f}));
  rig.deliver(responses);
  EXPECT_EQ(psns(rig.requests()), Numbers{6});
}

TEST(Rc, RefusesOneReadTooMany) {
  RcRig rig;
  rig.parameters.responder_resources = 2;
  for (int i = 0; i < 3; ++i) rig.post(kRead, 8);
  rig.round_trip();
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}, {1, kSuccess}, {2, kRemoteInvalidRequest}}));
}

TEST(Rc, AsksAgainForOnlyTheMissingPartOfARead) {
  RcRig rig;
  rig.post(kRead, 768);
  const Packets responses = rig.answers_to(rig.requests());
  rig.deliver({responses.at(0), responses.at(2)});
  const Packets again = rig.requests();
  ASSERT_EQ(psns(again), Numbers{1});
  EXPECT_EQ(again[0].reth.va, 256U);
  EXPECT_EQ(again[0].reth.dma_length, 512U);
  rig.deliver(rig.answers_to(again));
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}}));
  EXPECT_EQ(rig.client.bytes(0, 768), rig.server.bytes(0, 768));
}

TEST(Rc, ExecutesADuplicateReadAgainUnlessItDiffers) {
  RcRig rig;
  rig.post(kRead, 1);
  Packets read = rig.requests();
  rig.answers_to(read);
  ++rig.server.memory[0];
  EXPECT_EQ(rig.answers_to(read).at(0).payload.bytes(), rig.server.bytes(0, 1));
  ++read[0].reth.rkey;
  EXPECT_TRUE(rig.answers_to(read).empty());
}

TEST(Rc, AnswersADuplicateAtomicFromTheSavedResult) {
  RcRig rig;
  const std::uint64_t before = rig.server.word(0);
  rig.post(kFetchAdd, 8);
  const Packets atomic = rig.requests();
  for (int copy = 0; copy < 2; ++copy) EXPECT_EQ(rig.answers_to(atomic).at(0).atomic_ack.original, before);
  EXPECT_EQ(rig.server.word(0), before + 1);
}

TEST(Rc, AcknowledgesADuplicateSendWithoutTakingAReceive) {
  RcRig rig;
  rig.post_receive(0);
  rig.post_receive(1);
  rig.post(kSend, 8);
  const Packets send = rig.requests();
  for (int copy = 0; copy < 2; ++copy) EXPECT_EQ(syndromes(rig.answers_to(send)), Numbers{0x1f});
  EXPECT_EQ(rig.server.receives, (Completions{{0, kSuccess}}));
}

TEST(Rc, RefusesBadOpcodeSequences) {
  // The opcodes of a three-packet send, with one of them wrong.
  const std::pair<std::uint32_t, std::uint8_t> changes[] = {{0, 0x01}, {0, 0x02}, {1, 0x00}, {1, 0x04},
                                                            {1, 0x07}, {1, 0x0c}, {2, 0x08}, {0, 0x1f}};
  for (const auto& [psn, opcode] : changes) {
    RcRig rig;
    rig.post_receive(0);
    rig.post(kSend, 768);
    Packets packets = rig.requests();
    packets.at(psn).bth.opcode = opcode;
    const Packets nak = rig.answers_to(packets);
    EXPECT_EQ(syndromes(nak), Numbers{0x61});
    EXPECT_EQ(psns(nak), Numbers{psn});
    EXPECT_EQ(rig.responder.fault(), ResponderFault::kInvalidRequest);
  }
}

TEST(Rc, RefusesBadAddressesBeforeAnyByteLands) {
  constexpr std::uint64_t kEnd = RcRig::kSlots * RcRig::kSlot;
  const std::tuple<SendOpcode, std::uint32_t, std::uint64_t, Syndrome> cases[] = {
      {kWrite, 512, kEnd - 511, kRemoteAccess},
      {kRead, 512, kEnd - 511, kRemoteAccess},
      {kFetchAdd, 8, kEnd, kRemoteAccess},
      {kFetchAdd, 8, 4, kRemoteInvalidRequest}};
  for (const auto& [opcode, length, address, syndrome] : cases) {
    RcRig rig;
    const base::Bytes before = rig.server.memory;
    SendRequest request = rig.request(opcode, length);
    request.remote_address = address;
    rig.requester.post(SendRequest(request));
    rig.round_trip();
    EXPECT_EQ(rig.client.sends, (Completions{{0, syndrome}}));
    EXPECT_TRUE(rig.server.memory == before);
  }
}

TEST(Rc, ASendTooLargeForItsReceiveFailsAtBothEnds) {
  RcRig rig;
  rig.post_receive(0, 63);
  rig.post(kSend, 64);
  rig.round_trip();
  EXPECT_EQ(rig.server.receives, (Completions{{0, kLocalLength}}));
  EXPECT_EQ(rig.client.sends, (Completions{{0, kRemoteInvalidRequest}}));
}

TEST(Uc, AGapLosesItsMessageAndKeepsTheReceive) {
  test::UcRig rig;
  rig.post_receive(0);
  rig.post(kSend, 768);
  rig.post(kSend, 10);
  const Packets sent = rig.requests();
  ASSERT_EQ(opcodes(sent), (Numbers{0x20, 0x21, 0x22, 0x24}));
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}, {1, kSuccess}}));
  EXPECT_TRUE(rig.answers_to({sent[0], sent[2], sent[3]}).empty());
  EXPECT_EQ(rig.server.received_lengths, Numbers{10});
  EXPECT_EQ(rig.server.bytes(0, 10), rig.client.bytes(test::UcRig::kSlot, 10));
}

TEST(Uc, HasNoReads) {
  test::UcRig rig;
  rig.post(kRead, 8);
  EXPECT_TRUE(rig.requests().empty());
  EXPECT_EQ(rig.client.sends, (Completions{{0, kLocalQpOperation}}));
}

void post_datagram(test::UdRig& rig, std::uint32_t length, std::uint32_t qkey) {
  SendRequest request = rig.request(kSend, length);
  request.destination = std::make_shared<const DatagramDestination>(DatagramDestination{.qkey = qkey});
  rig.requester.post(SendRequest(request));
}

TEST(Ud, ChecksTheQkeyAndLeavesRoomForTheGrh) {
  test::UdRig rig;
  rig.parameters.qkey = 7;
  rig.post_receive(0);
  post_datagram(rig, 20, 8);
  post_datagram(rig, 10, 7);
  rig.round_trip();
  EXPECT_EQ(rig.server.received_lengths, Numbers{40 + 10});
  EXPECT_EQ(rig.server.bytes(40, 10), rig.client.bytes(test::UdRig::kSlot, 10));
}

TEST(Ud, RefusesAMessageOverTheMtu) {
  test::UdRig rig;
  post_datagram(rig, 256, 0);
  post_datagram(rig, 257, 0);
  EXPECT_EQ(opcodes(rig.requests()), Numbers{0x64});
  EXPECT_EQ(rig.client.sends, (Completions{{0, kSuccess}, {1, kLocalLength}}));
}

// Carries packets both ways, and loses, duplicates and delays some, until nothing is left to happen.
void run_over_bad_wire(RcRig& rig, sim::Random& random) {
  std::multimap<sim::Time, wire::Packet> in_flight;
  const auto launch = [&](const Packets& packets) {
    for (const wire::Packet& packet : packets) {
      if (random.chance(0.03)) continue;
      for (int copies = random.chance(0.03) ? 2 : 1; copies > 0; --copies) {
        const auto delay = static_cast<sim::Time>(random.chance(0.03) ? random.below(10) : 0);
        in_flight.emplace(rig.now + (1 + delay) * sim::kMicrosecond, packet);
      }
    }
  };
  for (launch(rig.requests()); !in_flight.empty() || rig.requester.deadline() != sim::kNever;
       launch(rig.requests())) {
    if (in_flight.empty() || rig.requester.deadline() < in_flight.begin()->first) {
      rig.expire();
      continue;
    }
    const auto arrival = in_flight.extract(in_flight.begin());
    rig.now = arrival.key();
    if (arrival.mapped().info().is_response()) {
      rig.deliver({arrival.mapped()});
    } else {
      launch(rig.answers_to({arrival.mapped()}));
    }
  }
}

TEST(RcProperty, DeliversEachRequestOnceInOrderAndIntact) {
  constexpr SendOpcode kKinds[] = {kSend, kWrite, kRead, kFetchAdd};
  constexpr std::uint16_t kRequests = RcRig::kSlots - 1;
  constexpr std::uint64_t kCounter = kRequests * RcRig::kSlot;
  unsigned retransmissions = 0;
  for (std::uint32_t seed = 1; seed <= 100; ++seed) {
    sim::Random random(seed, "test", "wire");
    RcRig rig(wire::kPsnMask - seed);
    rig.parameters.ack_interval = 1U << random.below(4);
    rig.parameters.initiator_depth = rig.parameters.responder_resources = 1U << random.below(5);

    // What a perfect wire would leave behind. All atomics share a word, so their results show their order.
    test::FlatOwner client = rig.client;
    test::FlatOwner server = rig.server;
    for (std::uint16_t index = 0; index < kRequests; ++index) {
      const SendOpcode opcode = kKinds[random.below(4)];
      SendRequest request =
          rig.request(opcode, opcode == kFetchAdd ? 8 : static_cast<std::uint32_t>(random.below(1200)));
      const std::uint64_t at = request.remote_address;
      if (opcode == kFetchAdd) {
        request.remote_address = kCounter;
        client.write(request.rkey, at, base::Payload::copy_of(server.bytes(kCounter, 8)));
        server.atomic(wire::Operation::kFetchAdd, {kCounter, request.rkey, 1});
      } else if (opcode == kRead) {
        client.write(request.rkey, at, base::Payload::copy_of(server.bytes(at, request.length)));
      } else {
        server.write(request.rkey, at, base::Payload::copy_of(client.bytes(at, request.length)));
      }
      if (opcode == kSend) {
        rig.post_receive(index);
        server.receives.emplace_back(index, kSuccess);
      }
      client.sends.emplace_back(index, kSuccess);
      rig.requester.post(SendRequest(request));
    }

    run_over_bad_wire(rig, random);
    SCOPED_TRACE(seed);
    ASSERT_EQ(rig.client.sends, client.sends);
    ASSERT_EQ(rig.server.receives, server.receives);
    ASSERT_TRUE(rig.client.memory == client.memory);
    ASSERT_TRUE(rig.server.memory == server.memory);
    retransmissions += rig.client.retransmissions;
  }
  EXPECT_GT(retransmissions, 0U);
}

}  // namespace
}  // namespace rdmasim::transport
