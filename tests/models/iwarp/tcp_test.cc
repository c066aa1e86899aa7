#include <gtest/gtest.h>

#include <cerrno>
#include <vector>

#include "models/iwarp/tcp_connection.h"

namespace rdmasim::iwarp {
namespace {

using sim::kMillisecond;
using wire::Packet;
using wire::TcpHeader;
using Segments = std::vector<Packet>;

constexpr std::uint32_t kMss = 1000;
// The first data byte has the last number before the wrap.
constexpr std::uint32_t kClientIsn = 0xfffffffe;

struct Pump final : StreamUser {
  void connected(sim::Time /*now*/, std::uint32_t size) override { segment_size = size; }
  void received(sim::Time /*now*/, const base::Payload& bytes) override { got.append(bytes); }
  void acknowledged(sim::Time /*now*/, std::uint64_t total) override { acknowledged_bytes = total; }
  void peer_finished() override { saw_fin = true; }
  void lost(int why) override { error = why; }
  bool has_output() const override { return sent < to_send; }
  std::optional<Chunk> take_output(sim::Time /*now*/) override {
    sent += segment_size;
    return Chunk{{base::Payload(base::Extent::generated(1, sent).slice(sent - segment_size, segment_size))},
                 false};
  }
  Intent intent() const override { return wish; }

  std::uint32_t segment_size = 0;
  std::uint64_t to_send = 0;
  std::uint64_t sent = 0;
  std::uint64_t acknowledged_bytes = 0;
  base::Payload got;
  bool saw_fin = false;
  int error = 0;
  Intent wish = Intent::kStayOpen;
};

class TcpTest : public testing::Test {
 public:
  void open(std::uint32_t server_mss = kMss) {
    client.emplace(settings, client_user, kClientIsn, kMss);
    const Packet syn = drain(*client).at(0);
    now += kMillisecond;
    server.emplace(settings, server_user, 5000, server_mss, &syn.tcp);
    deliver(deliver(drain(*server), *client), *server);
  }

  Segments drain(TcpConnection& end) const {
    Segments segments;
    for (Packet packet; end.has_segment() && end.next_segment(now, packet);) segments.push_back(packet);
    return segments;
  }

  // Returns what the receiver sends in answer, given its turn after each.
  Segments deliver(const Segments& segments, TcpConnection& end) const {
    Segments answers;
    for (const Packet& segment : segments) {
      end.receive(now, segment);
      for (Packet& answer : drain(end)) answers.push_back(std::move(answer));
    }
    return answers;
  }

  Segments round_trip(const Segments& data) { return deliver(deliver(data, *server), *client); }

  Segments expire(TcpConnection& end) {
    now = end.deadline();
    end.expire(now);
    return drain(end);
  }

  Segments start_sending(std::uint64_t segments) {
    client_user.to_send += segments * kMss;
    return drain(*client);
  }

  sim::Time now = 0;
  TcpSettings settings;
  Pump client_user;
  Pump server_user;
  std::optional<TcpConnection> client;
  std::optional<TcpConnection> server;
};

TEST_F(TcpTest, BothEndsUseTheSmallerMss) {
  open(600);
  EXPECT_EQ(client_user.segment_size, 600U);
  EXPECT_EQ(server_user.segment_size, 600U);
}

TEST_F(TcpTest, SlowStartDoublesTheWindowAcrossTheWrap) {
  open();
  Segments flight = start_sending(70);
  EXPECT_EQ(flight.at(1).tcp.sequence, kMss - 1);
  for (const std::size_t size : {10U, 20U, 40U}) {
    ASSERT_EQ(flight.size(), size);
    flight = round_trip(flight);
  }
  EXPECT_TRUE(base::same_bytes(server_user.got, base::Payload(base::Extent::generated(1, 70 * kMss))));
  EXPECT_EQ(client_user.acknowledged_bytes, 70 * kMss);
  EXPECT_EQ(client->deadline(), sim::kNever);
}

TEST_F(TcpTest, EverySecondSegmentIsAcknowledgedAndAnOddOneLater) {
  open();
  EXPECT_EQ(deliver(start_sending(5), *server).size(), 2U);
  EXPECT_EQ(server->deadline(), now + 40 * kMillisecond);
  EXPECT_EQ(expire(*server).at(0).tcp.acknowledgement, kClientIsn + 1 + 5 * kMss);
}

TEST_F(TcpTest, TheThirdDuplicateRetransmitsAndTheFirstTwoLetNewDataOut) {
  // Unscaled, so that the first ACK is no window update.
  settings.receive_window = 60000;
  open();
  Segments flight = start_sending(100);
  const Segments duplicates = deliver({flight.begin() + 1, flight.end()}, *server);
  ASSERT_EQ(duplicates.size(), 9U);
  const Segments answers = deliver({duplicates.begin(), duplicates.begin() + 3}, *client);
  ASSERT_EQ(answers.size(), 3U);
  EXPECT_FALSE(answers[1].tag.is_resent);
  EXPECT_TRUE(answers[2].tag.is_resent);
  EXPECT_EQ(answers[2].tcp.sequence, flight[0].tcp.sequence);
}

TEST_F(TcpTest, APartialAckRetransmitsTheNextHoleWithoutATimeout) {
  open();
  Segments flight = start_sending(10);
  const std::uint32_t second_hole = flight[5].tcp.sequence;
  flight.erase(flight.begin() + 5);
  flight.erase(flight.begin());
  const Segments after_repair = round_trip(round_trip(flight));
  ASSERT_EQ(after_repair.size(), 1U);
  EXPECT_EQ(after_repair[0].tcp.sequence, second_hole);
  round_trip(after_repair);
  EXPECT_EQ(client_user.acknowledged_bytes, 10 * kMss);
}

TEST_F(TcpTest, AfterALossTheWindowGrowsByOneSegmentARoundTrip) {
  settings.receive_window = 60000;
  settings.initial_window = 20;
  settings.delayed_ack = 0;
  open();
  Segments flight = start_sending(1000);
  flight.erase(flight.begin());
  std::vector<std::size_t> sizes;
  for (int round = 0; round < 12; ++round) {
    Segments acks = deliver(flight, *server);
    if (server->deadline() <= now) acks.push_back(expire(*server).at(0));
    flight = deliver(acks, *client);
    sizes.push_back(flight.size());
  }
  // Half of the 22 that limited transmit had in flight, and one more each round.
  EXPECT_LE(sizes[3], 11U + 3);
  EXPECT_EQ(sizes[11], sizes[3] + 8);
}

TEST_F(TcpTest, ATimeoutSendsOneSegmentAndDoublesUntilItGivesUp) {
  settings.retries = 3;
  open();
  const sim::Time start = now;
  start_sending(10);
  // The one round trip of 1 ms, and the least margin.
  constexpr sim::Time kRto = 201 * kMillisecond;
  for (const sim::Time waits : {1, 3, 7}) {
    EXPECT_EQ(expire(*client).size(), 1U);
    EXPECT_EQ(now - start, waits * kRto);
  }
  EXPECT_TRUE(expire(*client).empty());
  EXPECT_EQ(client_user.error, ETIMEDOUT);
}

TEST_F(TcpTest, ThePeersWindowBoundsTheFlight) {
  settings.receive_window = 4500;
  open();
  EXPECT_EQ(start_sending(10).size(), 4U);
}

TEST_F(TcpTest, AClosedWindowIsProbedUntilItOpens) {
  open();
  Segments acks = deliver(start_sending(2), *server);
  acks.at(0).tcp.window = 0;
  deliver(acks, *client);
  EXPECT_TRUE(start_sending(1).empty());
  const Segments probe = expire(*client);
  EXPECT_TRUE(probe.at(0).payload.empty());
  EXPECT_EQ(round_trip(probe).at(0).payload.size(), kMss);
}

TEST_F(TcpTest, AFinWaitsForTheDataBeforeItAndTheFirstToCloseLingers) {
  open();
  client_user.wish = server_user.wish = Intent::kFinish;
  const Segments flight = start_sending(1);
  server->receive(now, flight.at(1));
  EXPECT_FALSE(server_user.saw_fin);
  server->receive(now, flight.at(0));
  EXPECT_TRUE(server_user.saw_fin);
  const Segments fin = drain(*server);
  deliver(deliver(fin, *client), *server);
  EXPECT_TRUE(server->is_closed());
  EXPECT_TRUE(client->is_in_time_wait());
  EXPECT_EQ(deliver(fin, *client).size(), 1U);
}

TEST_F(TcpTest, OnlyAResetAtTheNextSequenceNumberCounts) {
  open();
  client_user.wish = Intent::kReset;
  const Segments reset = drain(*client);
  Segments guess = reset;
  ++guess.at(0).tcp.sequence;
  EXPECT_EQ(deliver(guess, *server).at(0).tcp.flags, TcpHeader::kAck);
  EXPECT_EQ(server_user.error, 0);
  deliver(reset, *server);
  EXPECT_EQ(server_user.error, ECONNRESET);
}

TEST(Reassembly, DeliversOverlappingStretchesOnce) {
  Reassembly reassembly(0xfffffffe);
  base::Payload got;
  const base::Payload text = base::Payload::copy_of(base::Bytes{0, 1, 2, 3, 4, 5, 6, 7, 8});
  for (const auto& [start, size] : {std::pair(4U, 5U), {3U, 3U}, {0U, 2U}, {0U, 1U}, {1U, 4U}}) {
    reassembly.add(0xfffffffe + start, text.slice(start, size),
                   [&got](const base::Payload& bytes) { got.append(bytes); });
  }
  EXPECT_EQ(got.bytes(), text.bytes());
  EXPECT_EQ(reassembly.next(), 7U);
}

}  // namespace
}  // namespace rdmasim::iwarp
