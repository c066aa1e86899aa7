// Whole runs, held to arithmetic.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/run.h"

namespace rdmasim::backends {
namespace {

using scenarios::RunResult;
using test::complaints;
using test::run;

// RoCE over IPv4 adds 82 bytes to a packet.
constexpr double kPayloadRate = 100.0 * 4096 / (4096 + 82);
constexpr double kSmallPayloadRate = 100.0 * 1024 / (1024 + 82);

double goodput(const RunResult& result) {
  EXPECT_EQ(complaints(result), "");
  return static_cast<double>(result.metrics.goodput_kbps) / 1e6;
}

std::uint64_t deepest_queue(const RunResult& result) {
  return static_cast<std::uint64_t>(result.series.ports.at(0).figures.value().queue_max);
}

constexpr const char* kSharedLink = R"(
network: {topology: {star: {hosts: 5}}}
traffic: [{pattern: incast, to: h0, size: 20MB}]
watch: [{to: h0}]
)";

TEST(Congestion, ALoneFlowKeepsLineRateUnderEachControl) {
  for (const std::string control : {"none", "dcqcn", "timely"}) {
    const RunResult result = run(kSharedLink, {"network.congestion=" + control, "traffic.0.senders=1"});
    EXPECT_NEAR(goodput(result), kPayloadRate, 0.4) << control;
    EXPECT_EQ(result.metrics.ecn_marks, 0);
  }
}

TEST(Congestion, EqualFlowsGetFairShares) {
  for (const std::string control : {"none", "dcqcn", "timely"}) {
    const test::Run result = run(kSharedLink, {"network.congestion=" + control});
    // Jain's index.
    double sum = 0;
    double squares = 0;
    for (const RunResult::FlowOutcome& flow : result.flows) {
      const double rate = 1 / static_cast<double>(flow.duration);
      sum += rate;
      squares += rate * rate;
    }
    EXPECT_GT(sum * sum / (4 * squares), 0.97) << control;
    EXPECT_GT(goodput(result), kPayloadRate / 2) << control;
    EXPECT_EQ(result.metrics.drops, 0);
  }
}

TEST(Congestion, OnASwitchWithManyPortsMarksStillComeBeforePauses) {
  const RunResult result = run(kSharedLink, {"network.congestion=dcqcn", "network.topology.star.hosts=65",
                                             "traffic.0.senders=2", "traffic.0.size=5MB"});
  EXPECT_GT(result.metrics.cnps, 0);
  EXPECT_EQ(result.metrics.pfc_pauses, 0);
}

TEST(Congestion, DcqcnSlowsTheSendersOfReadResponsesToo) {
  constexpr const char* kReads = R"(
network: {topology: {star: {hosts: 3}}, congestion: dcqcn}
traffic: [{from: h0, to: h1, op: read, size: 20MB}, {from: h0, to: h2, op: read, size: 20MB}]
expect: {packets: [{packet: cnp, from: h0}], metrics: {pfc_pauses: 0}}
)";
  EXPECT_EQ(complaints(run(kReads)), "");
  EXPECT_GT(run(kReads, {"network.congestion=none"}).metrics.pfc_pauses, 0);
}

TEST(Congestion, ACappedRateIsKeptOnTheWire) {
  const RunResult result = run(
      kSharedLink, {"network.congestion=dcqcn", "network.dcqcn.rpg_max_rate=10Gbps", "traffic.0.size=2MB"});
  EXPECT_NEAR(goodput(result), 0.4 * kPayloadRate, 0.2);
}

TEST(Congestion, MarksFollowTheirProbability) {
  // Senders that never slow down fill the queue steadily to 3 MB, and it drains steadily.
  const RunResult result =
      run(kSharedLink, {"network.congestion=dcqcn", "network.dcqcn.rpg_min_dec_fac=100", "network.pfc=false",
                        "network.path_mtu=256", "network.ecn={min: 0, max: 4MB, probability: 80%}",
                        "traffic.0.size=757396"});
  const double packets = 4 * 757396.0 / 256;
  const double expected = packets * 0.8 * 1.5 / 4;
  EXPECT_NEAR(static_cast<double>(result.metrics.ecn_marks), expected, 0.05 * expected);
}

TEST(SharedBuffer, FourPausedSendersEachHoldAlphaTimesWhatIsFree) {
  for (const double alpha : {0.125, 1.0}) {
    const RunResult result =
        run(kSharedLink, {"network.buffer=8MB", fmt::format("network.switch.alpha={}", alpha)});
    const double held = 8e6 * 4 * alpha / (1 + 4 * alpha);
    EXPECT_NEAR(static_cast<double>(deepest_queue(result)), held, 0.04 * held);
    EXPECT_EQ(result.metrics.drops, 0);
    EXPECT_NEAR(goodput(result), kPayloadRate, 0.3);
  }
}

TEST(SharedBuffer, ALossyQueueHoldsAlphaTimesWhatIsFree) {
  const RunResult result = run(kSharedLink, {"network.buffer=3MB", "network.switch.alpha=0.5",
                                             "network.pfc=false", "traffic.0.size=1MB"});
  EXPECT_NEAR(static_cast<double>(deepest_queue(result)), 1e6, 1e4);
  EXPECT_GT(result.metrics.drops, 0);
}

TEST(SharedBuffer, OnlyTheListedPrioritiesAreLossless) {
  for (const char* tagging : {"network.ip_version=4", "network.vlan=7"}) {
    const auto at_priority = [tagging](const char* priority) {
      return run(kSharedLink,
                 {tagging, "network.buffer=1MB", "network.pfc=[3]", "traffic.0.size=1MB", priority})
          .metrics;
    };
    EXPECT_EQ(at_priority("traffic.0.priority=3").drops, 0);
    EXPECT_GT(at_priority("traffic.0.priority=3").pfc_pauses, 0);
    EXPECT_GT(at_priority("traffic.0.priority=2").drops, 0);
    EXPECT_EQ(at_priority("traffic.0.priority=2").pfc_pauses, 0);
  }
}

TEST(SharedBuffer, PfcStaysLosslessWithSlowAndCutThroughSwitches) {
  for (const char* keys :
       {"latency: 20us", "cut_through: true", "cut_through: true, latency: 1us, alpha: 0.01"}) {
    const RunResult result =
        run("network: {topology: {fat_tree: {k: 4}}, buffer: 1MB, delay: 10ns, switch: {" +
            std::string(keys) + "}}\ntraffic: [{pattern: incast, to: h0, size: 500KB}]");
    EXPECT_EQ(complaints(result), "");
    EXPECT_EQ(result.metrics.drops, 0) << keys;
    EXPECT_GT(result.metrics.pfc_pauses, 0) << keys;
  }
}

constexpr const char* kLossy = R"(
network: {path_mtu: 1024, delay: 2us}
traffic: [{from: h0, to: h1, size: 4MiB, count: 16, qp: {timeout: 3}}]
faults: [{drop: {packet: rc.WRITE, probability: 0.5%}}]
)";

TEST(RandomLoss, GoBackNPaysARoundTripForEachLoss) {
  // The packets of 88.5 ns that leave until the next one has arrived and its NAK is back.
  const double in_flight = (4000 + 7) / 88.5 + 2.5;
  // A lost repair waits for the timer of 32.8 us, which starts with the next request for an ACK.
  const double timeout = 32768 / 88.5 + 128;
  const double expected = kSmallPayloadRate / (1 + 0.005 * in_flight + 0.005 * 0.005 * timeout);
  EXPECT_NEAR(goodput(run(kLossy)), expected, 0.03 * expected);
}

TEST(RandomLoss, SelectiveRepeatPaysOnlyForWhatWasLost) {
  const RunResult result = run(kLossy, {"network.recovery=selective_repeat"});
  EXPECT_NEAR(goodput(result), kSmallPayloadRate * 0.995, 0.5);
  // The 0.5% of losses that follow another at once are repaired with a packet to spare.
  EXPECT_GE(result.metrics.retransmits, result.metrics.drops);
  EXPECT_LE(result.metrics.retransmits, result.metrics.drops * 102 / 100);
}

TEST(RandomLoss, GoBackZeroKeepsTheLinkBusyAndDeliversNothing) {
  // A message of 4096 packets gets through with a chance of e^-20.
  const RunResult result = run(kLossy, {"defaults.quirks=[rc.go-back-0]", "time_limit=5ms",
                                        "traffic.0.qp.timeout=14", "faults.0.drop.part=middle"});
  EXPECT_THAT(complaints(result), testing::HasSubstr("the time limit of 5 ms was reached"));
  EXPECT_GT(static_cast<double>(result.metrics.packets_sent), 0.95 * 5e6 / 88.5);
  EXPECT_EQ(result.latencies.count(), 0);
}

TEST(SelectiveRepeat, DeliversEveryKindOfRequestWhateverIsLostOrLate) {
  constexpr const char* kHostile = R"(
network: {path_mtu: 256, recovery: selective_repeat}
hosts:
  server:
    steps: [mr: {name: buf, size: 1MiB}, pair: client, sleep: 5us, recv: {count: 20, size: 3000}, poll: {count: 20}]
  client:
    steps:
      - pair: {with: server, timeout: 4, sq_psn: 0xffff00, min_rnr_timer: 1}
      - repeat:
          times: 20
          steps:
            - send: {size: 3000}
            - write: {size: 2000, remote: server.buf}
            - read: {size: 1000, remote: server.buf}
            - fetch_add: {remote: server.buf, offset: 8192}
      - poll: {count: 80}
faults:
  - drop: {packet: any, probability: 3%}
  - duplicate: {packet: any, probability: 2%}
  - delay: {packet: any, probability: 2%, by: 3us}
)";
  for (int seed = 1; seed <= 20; ++seed)
    EXPECT_EQ(complaints(run(kHostile, {fmt::format("seed={}", seed)})), "") << seed;
}

TEST(SelectiveRepeat, RepairsABurstInLogarithmicallyManyRoundTrips) {
  const auto duration = [](const std::string& faults) {
    return run("network: {delay: 50us, recovery: selective_repeat}\ntraffic: [{from: h0, to: h1, size: "
               "400KiB, qp: {sq_psn: 0}}]\nfaults: " +
               faults)
        .metrics.fct_max_ns;
  };
  // 1, 2, 4 and 8 packets.
  const std::uint64_t repairs =
      duration("[{drop: {packet: rc.WRITE, nth: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]}}]") -
      duration("[]");
  EXPECT_NEAR(static_cast<double>(repairs), 4 * 100'000, 35'000);
}

}  // namespace
}  // namespace rdmasim::backends
