#include "sim/zones.h"

#include <gmock/gmock.h>

#include <deque>

#include "sim/random.h"
#include "sim/signal.h"
#include "sim/task_group.h"
#include "sim/team.h"
#include "sim/timer.h"

namespace rdmasim::sim {
namespace {

constexpr Time kHop = kMicrosecond;

TEST(Team, DoesEachItemOnceARoundWithMoreThreadsThanCores) {
  std::vector<int> counts(37);
  Team team(16, counts.size());
  for (int round = 1; round <= 300; ++round) {
    team.run([&counts](std::size_t item) { ++counts[item]; });
    ASSERT_THAT(counts, testing::Each(round));
  }
}

TEST(Team, ThrowsWhatTheFirstFailingItemThrewAndCanGoOn) {
  Team team(4, 10);
  const auto fail = [](std::size_t item) {
    if (item >= 3) throw std::runtime_error(std::to_string(item));
  };
  EXPECT_THAT([&] { team.run(fail); }, testing::ThrowsMessage<std::runtime_error>("3"));
  EXPECT_NO_THROW(team.run([](std::size_t /*item*/) {}));
}

// Passes each parcel on to a node of its own choice, until the parcel's hops are used up. The choice and the
// delay depend only on the parcel, so its way is the same however the nodes are run.
struct Relayer final : Recipient, Station::Node {
  Relayer(Zones& its_zones, ZoneId its_zone, bool has_station)
      : zones(its_zones), zone(its_zone), agenda(zones.queue(zone), has_station ? &station : nullptr) {
    if (has_station) zones.add_station(zone, station);
  }

  void take(const Parcel& parcel) override {
    const auto [name, hops_left] = parcel.words;
    EXPECT_TRUE(seen.empty() || seen.back().first <= agenda.now());
    seen.emplace_back(agenda.now(), name);
    if (hops_left == 0) return;
    const std::uint64_t draw = mix(name * 1000 + hops_left);
    const Parcel next{.words = {name, hops_left - 1}};
    // Coarse times make ties.
    const Time delay = static_cast<Time>(draw >> 32) % 64 * kHop / 16;
    if (draw % 3 == 0) return agenda.post(agenda.now() + delay, *this, next);
    const auto [peer, channel] = peers[draw % peers.size()];
    if (channel != nullptr) return channel->post(agenda.now() + kHop + delay, *peer, next);
    agenda.post(agenda.now() + kHop + delay, *peer, next);
  }
  void expect(std::size_t /*parcels*/) override {}
  Time end_window() override { return kNever; }

  Zones& zones;
  ZoneId zone;
  Station station{*this};
  Agenda agenda;
  std::vector<std::pair<Relayer*, Channel*>> peers;
  std::vector<std::pair<Time, std::uint64_t>> seen;
};

auto relay_parcels(ZoneId zone_count, unsigned threads) {
  EventQueue control;
  Zones zones(control, {zone_count, {}, kHop}, threads);
  std::deque<Relayer> nodes;
  for (ZoneId node = 0; node < 11; ++node)
    nodes.emplace_back(zones, node % zone_count, zones.is_divided() && node % 2 == 0);
  std::uint64_t name = 0;
  for (Relayer& node : nodes) {
    for (Relayer& peer : nodes) {
      node.peers.emplace_back(
          &peer, zones.is_divided() ? &zones.channel(node.zone, peer.zone, peer.agenda.station()) : nullptr);
    }
    for (int i = 0; i < 150; ++i) node.agenda.post(0, node, {.words = {++name, 20}});
  }
  while (zones.run(kNever, 500) > 0) continue;
  EXPECT_TRUE(zones.empty());
  std::vector<decltype(Relayer::seen)> all;
  all.reserve(nodes.size());
  for (Relayer& node : nodes) all.push_back(node.seen);
  return all;
}

TEST(Zones, DeliverWhatOneQueueWouldAtTheSameTimesAndInOneOrderOnAnyThreads) {
  auto divided = relay_parcels(5, 1);
  EXPECT_EQ(relay_parcels(5, 2), divided);
  EXPECT_EQ(relay_parcels(5, 6), divided);
  auto whole = relay_parcels(1, 1);
  for (auto* run : {&divided, &whole}) {
    for (auto& seen : *run) std::ranges::sort(seen);
  }
  EXPECT_EQ(divided, whole);
  EXPECT_GT(whole[0].size(), 1000U);
}

struct TwoZones : testing::Test {
  EventQueue control;
  Zones zones{control, {2, {}, kHop}, 2};
};

TEST_F(TwoZones, AControlEventFindsEveryClockAtItsTime) {
  std::vector<Time> clocks;
  Timer early(zones.queue(0), [] {});
  Timer late(zones.queue(1), [&] { clocks.push_back(-1); });
  Timer look(control, [&] { clocks = {zones.queue(0).now(), zones.queue(1).now()}; });
  early.set(5);
  look.set(kHop / 2);
  late.set(kHop / 2 + 1);
  zones.run();
  EXPECT_THAT(clocks, testing::ElementsAre(kHop / 2, kHop / 2, -1));
  EXPECT_EQ(control.now(), kHop / 2 + 1);
}

TEST_F(TwoZones, ALetterComesBeforeAnyParcelCould) {
  Time read_at = kNever;
  Timer write(zones.queue(0), [&] { zones.tell(0, 1, [&] { read_at = zones.queue(1).now(); }); });
  Timer busy(zones.queue(1), [] {});
  write.set(7 * kHop);
  busy.set(99 * kHop);
  zones.run();
  EXPECT_THAT(read_at, testing::AllOf(testing::Ge(7 * kHop), testing::Lt(8 * kHop)));
}

TEST_F(TwoZones, TasksInEachZoneEndWithTheLast) {
  Time ended_at = 0;
  const auto sleep = [this](ZoneId zone) -> Task<> {
    co_await Sleep(zones.queue(zone), (zone + 1) * 10 * kHop);
  };
  const auto wait = [&]() -> Task<> {
    co_await zones.run_in_each(sleep);
    ended_at = control.now();
  };
  TaskGroup tasks(control);
  tasks.add(wait());
  zones.run();
  EXPECT_EQ(ended_at, 20 * kHop);
}

TEST(CriticalPath, IsTheBusiestThreadOfEachWindow) {
  CriticalPath path;
  path.add_window(std::array<std::uint64_t, 4>{5, 1, 1, 2});
  path.add_window(std::array<std::uint64_t, 3>{3, 3, 3});
  EXPECT_EQ(path.events, 18U);
  EXPECT_THAT(path.lengths, testing::ElementsAre(5 + 6, 5 + 3, 5 + 3));
}

}  // namespace
}  // namespace rdmasim::sim
