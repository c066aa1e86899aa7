#include <gmock/gmock.h>

#include <set>

#include "tests/support/run.h"

namespace rdmasim::backends {
namespace {

using scenarios::Metrics;
using test::complaints;
using test::run;

Metrics metrics_of(const std::string& yaml, const std::vector<std::string>& overrides) {
  const scenarios::RunResult result = run(yaml, overrides);
  EXPECT_EQ(complaints(result), "");
  return result.metrics;
}

// At this rate a byte takes a nanosecond.
constexpr const char* kOneFlow = R"(
network: {rate: 8Gbps, delay: 1us}
traffic: [{from: h0, to: h1, size: 4096}]
)";

// Preamble, gap and FCS; Ethernet, IPv4 and UDP; BTH and ICRC.
constexpr std::uint64_t kRoceFraming = 24 + 14 + 20 + 8 + 12 + 4;
// Delimiters; LRH and VCRC; BTH and ICRC.
constexpr std::uint64_t kIbFraming = 2 + 8 + 2 + 12 + 4;

// A full write with its RETH one way, and an ACK with its AETH back.
constexpr std::uint64_t round_trip_per_link(std::uint64_t framing) {
  return (4096 + 16 + framing + 1000) + (4 + framing + 1000);
}

TEST(Fabric, EachLinkOfAFatTreeStoresAndForwards) {
  const std::pair<std::string, std::uint64_t> distances[] = {{"h1", 2}, {"h2", 4}, {"h4", 6}, {"h15", 6}};
  for (const auto& [host, links] : distances) {
    const Metrics metrics =
        metrics_of(kOneFlow, {"network.topology={fat_tree: {k: 4}}", "traffic.0.to=" + host});
    EXPECT_EQ(metrics.data_packet_hops, links);
    EXPECT_EQ(metrics.fct_max_ns, links * round_trip_per_link(kRoceFraming));
  }
}

TEST(Fabric, LaterPacketsFollowBackToBack) {
  const std::uint64_t nine_more = 9 * (4096 + kRoceFraming);
  EXPECT_EQ(metrics_of(kOneFlow, {"traffic.0.size=40KiB"}).fct_max_ns,
            round_trip_per_link(kRoceFraming) + nine_more);
  EXPECT_EQ(metrics_of(kOneFlow, {"traffic.0.size=40KiB", "network.topology=star"}).fct_max_ns,
            2 * round_trip_per_link(kRoceFraming) + nine_more);
}

TEST(Fabric, InfinibandHasItsOwnFraming) {
  EXPECT_EQ(metrics_of(kOneFlow, {"network.transport=ib", "network.topology=star"}).fct_max_ns,
            2 * round_trip_per_link(kIbFraming));
}

constexpr const char* kIncast = R"(
network: {topology: {star: {hosts: 4}}, buffer: 64KiB}
traffic: [{pattern: incast, to: h0, size: 1MiB, qp: {timeout: 10}}]
)";

TEST(Fabric, PfcLosesNothingWhateverTheCable) {
  for (const std::string delay : {"0ns", "1us", "20us"}) {
    SCOPED_TRACE(delay);
    const Metrics metrics = metrics_of(kIncast, {"network.delay=" + delay});
    EXPECT_EQ(metrics.bytes_delivered, 3U << 20);
    EXPECT_EQ(metrics.drops, 0U);
    EXPECT_GT(metrics.pfc_pauses, 0U);
  }
}

TEST(Fabric, WithoutPfcAFullBufferDrops) {
  const Metrics metrics = metrics_of(kIncast, {"network.pfc=false", "traffic.0.size=128KiB"});
  EXPECT_EQ(metrics.bytes_delivered, 3U * 128 * 1024);
  EXPECT_GT(metrics.drops, 0U);
  EXPECT_EQ(metrics.pfc_pauses, 0U);
}

TEST(Fabric, CreditsLoseNothingAndSlowALongCable) {
  const Metrics metrics = metrics_of(kIncast, {"network.transport=ib", "network.delay=20us"});
  EXPECT_EQ(metrics.bytes_delivered, 3U << 20);
  EXPECT_EQ(metrics.drops + metrics.pfc_pauses + metrics.retransmits, 0U);
  // At best, a sender has the whole buffer to fill once per round trip.
  EXPECT_GE(metrics.fct_max_ns, 1024U / 64 * 40'000);
}

TEST(Fabric, EcmpKeepsAFlowOnOnePathAndUsesBoth) {
  constexpr const char* kDiamond = R"(
network:
  topology:
    switches: [west, near, far, east]
    links: [[h0, west], [west, near], [near, east], [west, far], {between: [far, east], delay: 21us}, [east, h1]]
traffic: [{from: h0, to: h1, size: 64KiB}]
expect: {count: {rc.NAK: 0, rc.ACK: 1}}
)";
  std::set<sim::Time> arrivals;
  for (int label = 1; label <= 16; ++label) {
    test::LastSent ack(wire::PacketKind::kRcAck);
    const std::string set_label = "traffic.0.qp.ah_attr.flow_label=" + std::to_string(label);
    EXPECT_EQ(complaints(run(kDiamond, {set_label}, {.taps = {&ack}})), "");
    arrivals.insert(ack.time);
  }
  ASSERT_EQ(arrivals.size(), 2U);
  EXPECT_EQ(*arrivals.rbegin() - *arrivals.begin(), 20 * sim::kMicrosecond);
}

TEST(Fabric, ADeadlockOnARingIsReported) {
  // Every flow goes two steps round the ring, so each link's buffer waits for the next one's.
  constexpr const char* kRing = R"(
network:
  buffer: 64KiB
  topology:
    switches: [a, b, c, d, e]
    links: [[h0, a], [h1, b], [h2, c], [h3, d], [h4, e], [a, b], [b, c], [c, d], [d, e], [e, a]]
traffic: [{pattern: permutation, shift: 2, size: 16MiB}]
)";
  for (const char* transport : {"network.transport=roce", "network.transport=ib"}) {
    EXPECT_THAT(complaints(run(kRing, {transport})), testing::HasSubstr("flow control deadlock"));
  }
}

}  // namespace
}  // namespace rdmasim::backends
