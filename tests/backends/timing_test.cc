// Each time of a card or a switch adds what it says, where it says.
#include <gmock/gmock.h>

#include "tests/support/run.h"

namespace rdmasim::backends {
namespace {

using scenarios::Metrics;

// At 8 Gb/s a byte takes a nanosecond.
constexpr const char* kOneRequest = R"(
network: {transport: ib, rate: 8Gbps, topology: star}
traffic: [{from: h0, to: h1, size: 1000, depth: 1}]
)";

Metrics metrics_with(const std::vector<std::string>& overrides) {
  const scenarios::RunResult result = test::run(kOneRequest, overrides);
  EXPECT_EQ(test::complaints(result), "");
  return result.metrics;
}

std::int64_t added_latency(const std::string& op, const std::string& change) {
  const std::string request =
      "traffic.0={from: h0, to: h1, op: " + op + (op == "fetch_add" ? "}" : ", size: 1000}");
  return static_cast<std::int64_t>(metrics_with({request, change}).latency_p50_ns -
                                   metrics_with({request}).latency_p50_ns);
}

TEST(CardTiming, EachTimeAddsToLatencyAsOftenAsARequestMeetsIt) {
  struct Case {
    const char* timing;
    std::int64_t write, send, read;
  };
  for (const Case& one :
       {Case{"posting: 100ns", 100, 100, 100},
        {"doorbell: 100ns", 100, 100, 100},
        {"pcie_latency: 100ns", 100, 100, 100},
        {"pcie_latency: 100ns, inline_threshold: 1000", 0, 0, 100},
        {"inline_rate: 8Gbps, inline_threshold: 1000", 1000, 1000, 0},
        {"inline_rate: 8Gbps, inline_threshold: 999", 0, 0, 0},
        {"pcie_rate: 8Gbps", 2000, 2000, 2000},
        {"receive: 100ns", 200, 200, 200},
        {"completion: 100ns", 100, 200, 100},
        {"per_packet: 100ns, per_write: 100ns, per_send: 100ns, per_read: 100ns", 0, 0, 0}}) {
    const std::string timing = "defaults.timing={" + std::string(one.timing) + "}";
    EXPECT_EQ(added_latency("write", timing), one.write) << one.timing;
    EXPECT_EQ(added_latency("send", timing), one.send) << one.timing;
    EXPECT_EQ(added_latency("read", timing), one.read) << one.timing;
  }
  EXPECT_EQ(added_latency("fetch_add", "defaults.timing.per_atomic=100ns"), 100);
}

TEST(CardTiming, TheSlowestStageSetsTheRate) {
  const auto time_per_message = [](const std::string& change) {
    const Metrics metrics = metrics_with({"traffic.0.count=2000", "traffic.0.depth=64", change});
    return static_cast<double>(metrics.fct_max_ns) / 2000;
  };
  // With 44 bytes of headers.
  EXPECT_NEAR(time_per_message("defaults.timing.posting=500ns"), 1044, 5);
  EXPECT_NEAR(time_per_message("defaults.timing.posting=1500ns"), 1500, 5);
  EXPECT_NEAR(time_per_message("defaults.timing={per_packet: 100ns, per_write: 50ns}"), 1194, 5);
  EXPECT_NEAR(time_per_message("hosts.h0.timing.pcie_rate=4Gbps"), 2000, 5);
  EXPECT_NEAR(time_per_message("hosts.h1.timing.pcie_rate=4Gbps"), 2000, 5);
}

TEST(CardTiming, ASlowReceiverPushesBackOrDrops) {
  const std::vector<std::string> slow{"network.rate=100Gbps", "traffic.0.size=4MB",
                                      "hosts.h1.timing={pcie_rate: 10Gbps, receive_buffer: 64KiB}"};
  const auto on = [&slow](const std::vector<std::string>& network) {
    std::vector<std::string> overrides = slow;
    overrides.insert(overrides.end(), network.begin(), network.end());
    return metrics_with(overrides);
  };
  for (const Metrics& lossless : {on({}), on({"network.transport=roce"})}) {
    EXPECT_EQ(lossless.drops, 0);
    EXPECT_NEAR(static_cast<double>(lossless.goodput_kbps), 10e6, 0.1e6);
  }
  EXPECT_GT(on({"network.transport=roce", "network.topology=direct"}).pfc_pauses, 0);
  EXPECT_GT(on({"network.transport=roce", "network.pfc=false", "traffic.0.size=200KB"}).drops, 0);
}

TEST(CardTiming, QpsBeyondTheCacheEachCostAMiss) {
  const auto duration = [](const char* cache) {
    return test::run(
               "network: {rate: 8Gbps, topology: {star: {hosts: 5}}}\ntraffic: [{pattern: incast, to: h0, "
               "size: 8, count: 100, depth: 1}]",
               {std::string("hosts.h0.timing={context_miss: 10us, context_cache: ") + cache + "}"})
        .metrics.fct_max_ns;
  };
  EXPECT_EQ(duration("4"), duration("0"));
  EXPECT_GT(duration("2"), duration("0") + 100 * 10'000);
}

TEST(CardTiming, TheAckTimeoutHasAFloor) {
  const std::vector<std::string> lost{"faults=[{drop: {packet: rc.WRITE, nth: 1}}]",
                                      "traffic.0.qp.timeout=8"};
  EXPECT_NEAR(static_cast<double>(metrics_with(lost).fct_max_ns), 4096 << 8, 10'000);
  EXPECT_NEAR(static_cast<double>(metrics_with({lost[0], lost[1], "defaults.profile=connectx3"}).fct_max_ns),
              537e6, 20'000);
}

TEST(CardTiming, RequestsOnTheirWayAreFlushedInOrder) {
  EXPECT_EQ(test::complaints(test::run(R"(
hosts:
  a:
    timing: {doorbell: 1s}
    steps:
      - pair: b
      - send: {count: 2}
      - modify_qp: {state: ERR}
      - send
      - poll: {wr_id: 1, status: WR_FLUSH_ERR}
      - poll: {wr_id: 2, status: WR_FLUSH_ERR}
      - poll: {wr_id: 3, status: WR_FLUSH_ERR}
  b: {steps: [pair: a]}
expect: {count: {rc.SEND: 0}, metrics: {sim_time_ns: {max: 1000000}}}
)")),
            "");
}

TEST(CardTiming, NewerCardsTakeDeeperQueues) {
  constexpr const char* kDeep = "hosts: {a: {steps: [qp: {sq_depth: 32735}]}}";
  EXPECT_THAT(test::complaints(test::run(kDeep, {"defaults.profile=connectx3"})),
              testing::HasSubstr("16351"));
  EXPECT_EQ(test::complaints(test::run(kDeep, {"defaults.profile=connectx5"})), "");
}

TEST(SwitchTiming, LatencyAddsEachWayAndCuttingThroughSavesAllButTheHeaders) {
  EXPECT_EQ(added_latency("write", "network.switch.latency=300ns"), 600);
  EXPECT_EQ(added_latency("write", "network.switch.cut_through=true"), -(1044 - 64));
}

TEST(SwitchTiming, APacketIsStoredBeforeItGoesOntoAFasterLink) {
  const std::string uneven =
      "network.topology={switches: [s], links: [[h0, s], {between: [s, h1], rate: 16Gbps}]}";
  EXPECT_EQ(metrics_with({uneven, "network.switch.cut_through=true"}).latency_p50_ns,
            metrics_with({uneven}).latency_p50_ns);
}

}  // namespace
}  // namespace rdmasim::backends
