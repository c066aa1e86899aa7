// Links and switches alone: a list of packets stands in for each adapter.
#include <gmock/gmock.h>

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "models/fabric/destination.h"
#include "models/fabric/fabric.h"

namespace rdmasim::fabric {
namespace {

using sim::Time;
using testing::ElementsAre;

// The payload; preamble, gap and FCS; Ethernet, IPv4 and UDP; BTH and ICRC.
constexpr Time kFrameBytes = 1024 + 24 + 14 + 20 + 8 + 12 + 4;
// At 8 Gb/s a byte takes a nanosecond.
constexpr Time kFrame = kFrameBytes * sim::kNanosecond;
constexpr Time kDelay = sim::kMicrosecond;
constexpr Cable kFast{8'000'000'000, kDelay};
constexpr Cable kTenTimesSlower{800'000'000, kDelay};

struct Station final : Endpoint {
  explicit Station(sim::EventQueue& its_queue) : queue(its_queue) {}

  auto first_in(LaneSet open) const {
    return std::ranges::find_if(
        waiting, [open](const wire::Packet& packet) { return (open & lane_bit(packet.route.lane())) != 0; });
  }
  bool has_packet(LaneSet open) const override { return first_in(open) != waiting.end(); }
  bool next_packet(LaneSet open, wire::Packet& packet) override {
    if (!has_packet(open)) return false;
    packet = *first_in(open);
    waiting.erase(first_in(open));
    departures.push_back(queue.now());
    return true;
  }
  std::string_view receive(const wire::Packet& packet) override {
    arrivals.push_back(queue.now());
    psns.push_back(packet.bth.psn);
    return {};
  }
  void link_changed(bool up) override { link_changes.push_back(up); }

  sim::EventQueue& queue;
  std::deque<wire::Packet> waiting;
  std::vector<Time> departures;
  std::vector<Time> arrivals;
  std::vector<std::uint32_t> psns;
  std::vector<bool> link_changes;
};

struct BareFabric : testing::Test, Tap {
  struct PauseSent {
    Time time;
    wire::Pause pause;
  };

  // The nodes that follow the hosts are switches.
  void build(NodeId hosts, const std::vector<std::tuple<NodeId, NodeId, Cable>>& cables) {
    for (NodeId host = 0; host < hosts; ++host) config.topology.add_host("h" + std::to_string(host));
    for (const auto& [a, b, cable] : cables) {
      while (config.topology.node_count() <= std::max(a, b))
        config.topology.add_switch("s" + std::to_string(config.topology.switch_count()));
      config.topology.connect(a, b, cable);
    }
    config.hosts.resize(hosts);
    config.buffers.assign(config.topology.switch_count(), buffer_size);
    fabric.emplace(zones, config, faults, 1);
    fabric->add_tap(*this);
    for (NodeId host = 0; host < hosts; ++host) fabric->port(host, 1).attach(stations.emplace_back(queue));
  }

  // Packets are numbered from 0 across all calls.
  void send(NodeId from, NodeId to, unsigned count = 1, Destination way = {}) {
    way.gid = fabric->directory().address(to, 1).gid;
    way.mac = fabric->directory().address(to, 1).mac;
    wire::Packet packet{.route = route_to(config, fabric->directory().address(from, 1), way),
                        .bth = {.opcode = 0x04},
                        .payload = base::Payload(base::Extent::zeros(1024))};
    for (; count > 0; --count) {
      packet.bth.psn = next_psn++;
      stations[from].waiting.push_back(packet);
    }
    fabric->port(from, 1).wake();
  }

  void sent(const SentPacket& sent, std::string_view /*fault_note*/) override {
    if (sent.packet.is_pause()) pauses.push_back({sent.time, sent.packet.pause});
  }

  sim::EventQueue queue;
  sim::Zones zones{queue};
  Config config;
  Faults faults;
  std::uint64_t buffer_size = 64 << 10;
  std::deque<Station> stations;
  std::optional<Fabric> fabric;
  std::vector<PauseSent> pauses;
  std::uint32_t next_psn = 0;
};

TEST_F(BareFabric, EachDirectionOfALinkTakesItsBitsTimeAndThenTheDelay) {
  build(2, {{0, 1, {100'000'000'000, 3 * kDelay}}});
  send(0, 1, 2);
  send(1, 0);
  queue.run();
  // A bit takes 10 ps.
  constexpr Time kOnTheWire = kFrameBytes * 8 * 10;
  EXPECT_THAT(stations[1].arrivals, ElementsAre(kOnTheWire + 3 * kDelay, 2 * kOnTheWire + 3 * kDelay));
  EXPECT_THAT(stations[0].arrivals, ElementsAre(kOnTheWire + 3 * kDelay));
}

TEST_F(BareFabric, ASwitchStoresAFrameAddsItsLatencyAndSendsAtTheRateOfTheWayOut) {
  config.switches.latency = 300 * sim::kNanosecond;
  build(2, {{0, 2, kFast}, {1, 2, kTenTimesSlower}});
  send(0, 1, 3);
  queue.run();
  const Time fixed = kFrame + config.switches.latency + 2 * kDelay;
  EXPECT_THAT(stations[1].arrivals,
              ElementsAre(fixed + 10 * kFrame, fixed + 20 * kFrame, fixed + 30 * kFrame));
}

TEST_F(BareFabric, AFullBufferWithoutPfcDropsTheLatestFrames) {
  config.pfc = 0;
  buffer_size = 3 * kFrameBytes;
  build(2, {{0, 2, kFast}, {1, 2, kTenTimesSlower}});
  // All nine arrive while the first is leaving, and that one needs no room.
  send(0, 1, 9);
  queue.run();
  EXPECT_THAT(stations[1].psns, ElementsAre(0U, 1U, 2U, 3U));
  EXPECT_EQ(fabric->counters().drops, 5U);
  send(0, 1, 2);
  queue.run();
  EXPECT_THAT(stations[1].psns, ElementsAre(0U, 1U, 2U, 3U, 9U, 10U));
  EXPECT_TRUE(pauses.empty());
}

TEST_F(BareFabric, AFullQueueGivesSendersInStepTheSameShare) {
  config.pfc = 0;
  buffer_size = 10 * kFrameBytes;
  build(5, {{0, 5, kFast}, {1, 5, kFast}, {2, 5, kFast}, {3, 5, kFast}, {4, 5, kFast}});
  constexpr unsigned kEach = 4000;
  for (NodeId sender = 0; sender < 4; ++sender) send(sender, 4, kEach);
  queue.run();
  std::array<double, 4> delivered{};
  for (const std::uint32_t psn : stations[4].psns) ++delivered[psn / kEach];
  // The link stays busy, and a binomial share of a quarter has a deviation of 27.
  EXPECT_EQ(stations[4].psns.size(), kEach + 10);
  EXPECT_THAT(delivered, testing::Each(testing::DoubleNear(kEach / 4.0, 4 * 27)));
}

TEST_F(BareFabric, PfcStopsASenderAndResumesItBeforeTheSlowLinkRunsDry) {
  build(2, {{0, 2, kFast}, {1, 2, kTenTimesSlower}});
  send(0, 1, 100);
  queue.run();
  ASSERT_EQ(stations[1].arrivals.size(), 100U);
  EXPECT_EQ(stations[1].arrivals.back(), kFrame + 100 * 10 * kFrame + 2 * kDelay);

  ASSERT_GE(pauses.size(), 2U);
  EXPECT_GT(pauses[0].pause.quanta[0], 0);
  EXPECT_EQ(pauses[1].pause.quanta[0], 0);
  // A pause is a frame of the least size, 64 bytes, with preamble and gap.
  constexpr Time kPauseTravels = 84 * sim::kNanosecond + kDelay;
  const auto next = std::ranges::upper_bound(stations[0].departures, pauses[0].time + kPauseTravels);
  ASSERT_NE(next, stations[0].departures.end());
  EXPECT_EQ(*next, pauses[1].time + kPauseTravels);
}

TEST_F(BareFabric, APauseLeavesTheOtherPrioritiesRunning) {
  build(3, {{0, 3, kFast}, {1, 3, kTenTimesSlower}, {2, 3, kFast}});
  send(0, 1, 100, {.traffic_class = 3 << 5});
  while (pauses.empty() && !stations[0].waiting.empty()) queue.run(queue.now() + kFrame);
  queue.run(queue.now() + 5 * kFrame);
  ASSERT_EQ(pauses.size(), 1U);
  EXPECT_EQ(pauses[0].pause.priorities, 1 << 3);
  const Time start = queue.now();
  send(0, 2);
  queue.run();
  EXPECT_THAT(stations[2].arrivals, ElementsAre(start + 2 * (kFrame + kDelay)));
}

TEST_F(BareFabric, EcmpKeepsEachFlowOnOnePathAndSpreadsTheFlows) {
  // The way through switch 5 is longer than that through 4, so a packet's time tells its path.
  const Cable longer{kFast.bits_per_second, 2 * kDelay};
  build(2, {{0, 2, kFast}, {1, 3, kFast}, {2, 4, kFast}, {4, 3, kFast}, {2, 5, longer}, {5, 3, kFast}});
  std::map<std::uint16_t, std::set<Time>> times_by_flow;
  for (unsigned i = 0; i < 3 * 64; ++i) {
    const auto port = static_cast<std::uint16_t>(49152 + i % 64);
    send(0, 1, 1, {.udp_source_port = port});
    queue.run();
    times_by_flow[port].insert(stations[1].arrivals.at(i) - stations[0].departures.at(i));
  }
  std::map<Time, int> flows_by_time;
  for (const auto& [port, times] : times_by_flow) {
    EXPECT_EQ(times.size(), 1U) << port;
    ++flows_by_time[*times.begin()];
  }
  // Of 64 tosses of a fair coin, 16 lies four standard deviations below the mean.
  EXPECT_THAT(flows_by_time, ElementsAre(testing::Pair(4 * kFrame + 4 * kDelay, testing::Gt(16)),
                                         testing::Pair(4 * kFrame + 5 * kDelay, testing::Gt(16))));
}

TEST_F(BareFabric, ARouteHasTheFewestHopsEvenIfADetourIsQuicker) {
  build(2, {{0, 2, kFast}, {1, 3, kFast}, {2, 4, kFast}, {4, 3, kFast}, {2, 3, kTenTimesSlower}});
  for (std::uint16_t port = 0; port < 8; ++port) send(0, 1, 1, {.udp_source_port = port});
  queue.run();
  EXPECT_EQ(stations[1].arrivals.at(0), (1 + 10 + 1) * kFrame + 3 * kDelay);
  EXPECT_EQ(fabric->counters().hops, 8U * 3);
}

TEST_F(BareFabric, ALinkThatIsDownLosesWhatIsInFlightAndWhatIsSentUntilItsLastOutageEnds) {
  build(2, {{0, 1, kFast}});
  const LinkOutage outage{.links = {0}};
  send(0, 1);
  queue.run(kFrame + kDelay - 1);
  fabric->change_links(outage, false);
  fabric->change_links(outage, false);
  for (int ended = 0; ended < 2; ++ended) {
    send(0, 1);
    queue.run();
    fabric->change_links(outage, true);
  }
  send(0, 1);
  queue.run();
  EXPECT_THAT(stations[1].psns, ElementsAre(3U));
  EXPECT_EQ(fabric->counters().drops, 3U);
  for (const Station& station : stations) EXPECT_EQ(station.link_changes, (std::vector<bool>{false, true}));
}

}  // namespace
}  // namespace rdmasim::fabric
