#include <gmock/gmock.h>

#include <cmath>

#include "scenarios/run/flow_source.h"
#include "tests/support/run.h"

namespace rdmasim::scenarios {
namespace {

using test::complaints;

test::Run run_on_star(const std::string& entry, const std::vector<std::string>& overrides = {}) {
  return test::run(
      "network: {topology: {star: {hosts: 4}}, rate: 8Gbps, transport: ib}\ntraffic: [" + entry + "]",
      overrides);
}

TEST(Workloads, AllToAllJoinsEachOrderedPairOnce) {
  std::set<std::pair<fabric::NodeId, fabric::NodeId>> pairs;
  const test::Run result = run_on_star("{pattern: all_to_all, hosts: 3, size: 1KB}");
  for (const RunResult::FlowOutcome& one : result.flows) pairs.emplace(one.flow.from, one.flow.to);
  EXPECT_EQ(result.metrics.flows_completed, 6);
  EXPECT_THAT(pairs, testing::ElementsAre(std::pair(0, 1), std::pair(0, 2), std::pair(1, 0), std::pair(1, 2),
                                          std::pair(2, 0), std::pair(2, 1)));
}

TEST(Workloads, EachRoundOfARingWaitsForTheOneBefore) {
  for (const std::string op : {"write", "send"}) {
    // Six rounds of two links, each of 1000 bytes, their headers and 1 us; and the last ACK.
    const test::Run result = run_on_star("{pattern: ring_all_reduce, size: 4000, op: " + op + "}");
    EXPECT_EQ(complaints(result), "");
    EXPECT_EQ(result.metrics.bytes_delivered, 4 * 6 * 1000);
    EXPECT_NEAR(static_cast<double>(result.metrics.fct_max_ns), 6 * 2 * 2044 + 2064, 250);
  }
}

TEST(Workloads, APingPongTimesItsRoundTrips) {
  for (const std::string transport : {"ib", "iwarp"}) {
    const test::Run result = run_on_star("{pattern: ping_pong, from: h0, to: h1, size: 1000, count: 5}",
                                         {"network.transport=" + transport});
    EXPECT_EQ(complaints(result), "");
    EXPECT_EQ(result.round_trips.count(), 5);
    EXPECT_NEAR(static_cast<double>(result.metrics.round_trip_p50_ns), 4 * 2044, 450);
  }
}

TEST(Workloads, AFlowThatFailsStarvesThoseThatWaitForIt) {
  const test::Run result = run_on_star("{pattern: ring_all_reduce, size: 4000}",
                                       {"faults=[{drop: {packet: rc.WRITE, from: h0}}]"});
  ASSERT_EQ(result.failures.size(), 1);
  EXPECT_THAT(result.failures[0].message,
              testing::HasSubstr("from h0 to h1: expected SUCCESS, got RETRY_EXC_ERR"));
  EXPECT_EQ(std::ranges::count(result.flows, "STARVED", &RunResult::FlowOutcome::outcome), 3);
}

TEST(Workloads, StartsCountFromTheEndOfTheSetUp) {
  const test::Run result = run_on_star("{pattern: incast, to: h0, size: 8, start: 1us, interval: 5us}",
                                       {"defaults.profile=connectx3"});
  EXPECT_EQ(result.flows.at(2).started - result.flows.at(0).started, 10 * sim::kMicrosecond);
}

TEST(Workloads, ALoneFlowHasASlowdownOfOne) {
  for (const std::string transport : {"ib", "roce"}) {
    for (const std::string size : {"100", "5000", "1MB"}) {
      const test::Run result =
          run_on_star("{from: h0, to: h1, size: " + size + "}", {"network.transport=" + transport});
      EXPECT_NEAR(static_cast<double>(result.metrics.slowdown_p50), 1000, 12) << transport << size;
    }
  }
  EXPECT_NEAR(static_cast<double>(run_on_star("{pattern: incast, to: h0, size: 10MB}").metrics.slowdown_p99),
              3000, 10);
}

TEST(Workloads, NvmeKeepsAsManyCommandsGoingAsItsQueueHolds) {
  // Little's law, with one entry of the queue unused.
  for (const int entries : {16, 32}) {
    const test::Run result =
        run_on_star("{pattern: nvme, to: h0, senders: 1, op: read, size: 512, count: 930, queue_size: " +
                        std::to_string(entries) + "}",
                    {"hosts.h0.nvme_target.latency=1ms"});
    const double expected = (entries - 1) * 512 * 8 / 1.005;
    EXPECT_NEAR(static_cast<double>(result.metrics.goodput_kbps), expected, 0.01 * expected);
  }
}

std::vector<Flow> draw_flows(const Scenario& scenario, std::uint64_t seed) {
  FlowSource source(scenario, seed);
  source.take_first(0, std::vector<bool>(scenario.flows.size()));
  std::vector<Flow> flows;
  while (source.next_start() != sim::kNever) flows.push_back(source.take_next().flow);
  return flows;
}

TEST(Poisson, OffersItsLoadWithExponentialGapsAndTheGivenSizes) {
  const Scenario scenario = parse_scenario(R"(
network: {topology: {star: {hosts: 4}}}
traffic: [{pattern: poisson, load: 40%, duration: 20ms, sizes: [[1000, 0], [2000, 50], [30000, 100]]}]
)",
                                           "test.yaml");
  const std::vector<Flow> flows = draw_flows(scenario, 1);
  const auto count = static_cast<double>(flows.size());
  const auto share_of = [&](const auto& holds) {
    return static_cast<double>(std::ranges::count_if(flows, holds)) / count;
  };
  double bytes = 0;
  for (const Flow& flow : flows) bytes += flow.shape->size;
  EXPECT_NEAR(bytes, 4 * 0.4 * 12.5e9 * 0.02, 8e6);
  EXPECT_NEAR(share_of([](const Flow& flow) { return flow.shape->size < 1500; }), 0.25, 0.01);
  EXPECT_NEAR(share_of([](const Flow& flow) { return flow.shape->size < 16000; }), 0.75, 0.01);
  EXPECT_NEAR(share_of([](const Flow& flow) { return flow.to == 2; }), 0.25, 0.01);
  EXPECT_EQ(share_of([](const Flow& flow) { return flow.to == flow.from; }), 0);

  const double mean_gap = 20e9 / count;
  for (const double gaps : {0.25, 1.0, 3.0}) {
    const auto is_followed_late = [&](const Flow& flow) {
      return &flow != &flows.back() && static_cast<double>((&flow + 1)->start - flow.start) > gaps * mean_gap;
    };
    EXPECT_NEAR(share_of(is_followed_late), std::exp(-gaps), 0.01);
  }
  EXPECT_NE(draw_flows(scenario, 2).at(0).start, flows[0].start);
}

TEST(Poisson, AQueueFedAtRandomWaitsAsLongAsQueueingTheorySays) {
  // M/D/1 at the one link: the mean wait is rho / (2 (1 - rho)) service times.
  const test::Run result = test::run(R"(
network: {transport: ib, rate: 8Gbps}
traffic: [{pattern: poisson, to: h1, size: 2000, load: 60%, duration: 20ms}]
)");
  double waits = 0;
  for (const RunResult::FlowOutcome& flow : result.flows)
    waits += static_cast<double>(flow.duration) / sim::kNanosecond - (2044 + 2000 + 32);
  const double busy = 0.6 * 2044 / 2000;
  const double expected = 2044 * busy / (2 * (1 - busy));
  EXPECT_NEAR(waits / static_cast<double>(result.flows.size()), expected, 0.12 * expected);
}

}  // namespace
}  // namespace rdmasim::scenarios
