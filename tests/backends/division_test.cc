// Dividing a run, and setting flows up late, must not change what the models do.
#include <gmock/gmock.h>

#include "scenarios/run/data_check.h"
#include "tests/support/run.h"

namespace rdmasim::backends {
namespace {

constexpr const char* kRack =
    "network: {topology: {leaf_spine: {leaves: 16, spines: 4, hosts_per_leaf: 8}}}\n";

std::vector<sim::Time> flow_times(const scenarios::Scenario& scenario, std::uint32_t expected_zones) {
  std::vector<sim::Time> times;
  const auto note = [&times](const scenarios::RunResult::FlowOutcome& flow) {
    times.push_back(flow.duration);
  };
  const scenarios::RunResult result = simulate(scenario, 1, {.on_flow = note});
  EXPECT_EQ(test::complaints(result), "");
  EXPECT_EQ(std::min(result.zones, 2U), expected_zones);
  return times;
}

// Only frames of one instant may change places. These odd starts and sizes make no such packets, but a grant
// of credits can tie with one, and its 8 bytes take 640 ps.
TEST(Division, GivesEachFlowTheTimeThatItHasInAWholeRun) {
  for (const std::string more : {"network.pfc=true", "network.transport=ib",
                                 "network.switch.cut_through=true", "network.congestion=dcqcn"}) {
    scenarios::Scenario scenario = scenarios::parse_scenario(
        std::string(kRack) +
            "traffic: [{pattern: poisson, sizes: [[1, 0], [90KB, 1]], load: 20%, duration: 30us}]",
        "test.yaml", {more});
    const std::vector<sim::Time> divided = flow_times(scenario, 2);
    scenario.network.runs_as_release_1 = true;
    const std::vector<sim::Time> whole = flow_times(scenario, 1);
    ASSERT_EQ(whole.size(), divided.size());
    EXPECT_GT(whole.size(), 150U);
    for (std::size_t i = 0; i < whole.size(); ++i)
      EXPECT_LE(std::abs(whole[i] - divided[i]), scenario.network.is_infiniband() ? 640 : 0) << more << i;
  }
}

TEST(Division, AFlowThatIsSetUpLateRunsAsIfItHadBeenConnectedFromTheStart) {
  const std::string traffic =
      "defaults: {profile: connectx3}\ntraffic: [{pattern: all_to_all, hosts: 50, size: 9KB, interval: "
      "31ns}]";
  const test::Run late = test::run(kRack + traffic);
  // A fault that is aimed at commands makes every listed flow go through the firmware in time.
  const test::Run early =
      test::run(kRack + traffic, {"faults=[firmware: {host: h0, command: NOP, delay: 1us, optional: true}]"});
  EXPECT_EQ(test::complaints(late), "");
  EXPECT_LT(late.metrics.sim_time_ns, early.metrics.sim_time_ns);
  EXPECT_EQ(late.metrics.qps_left, early.metrics.qps_left);
  ASSERT_EQ(late.flows.size(), 50U * 49);
  for (std::size_t i = 0; i < late.flows.size(); ++i) {
    ASSERT_EQ(late.flows[i].started - late.flows[0].started,
              static_cast<sim::Time>(i) * 31 * sim::kNanosecond);
    ASSERT_EQ(late.flows[i].duration, early.flows[i].duration) << i;
  }
}

TEST(Division, TheDataCheckConvictsAWriteThatSucceedsWithoutLandingInAnotherZone) {
  const scenarios::Scenario scenario = scenarios::parse_scenario("seed: 1", "test.yaml");
  sim::EventQueue control;
  sim::Zones zones(control, {2, {0, 1}, sim::kMicrosecond});
  scenarios::Journal near(zones.queue(0));
  scenarios::Journal far(zones.queue(1));
  std::vector<scenarios::DataCheck*> checks;
  scenarios::DataCheck requester(scenario, near, {&zones, 0, &checks});
  scenarios::DataCheck responder(scenario, far, {&zones, 1, &checks});
  checks = {&requester, &responder};

  scenarios::PostStep step;
  step.verb = scenarios::PostStep::Verb::kWrite;
  scenarios::Sender sender{.peer_zone = 1};
  scenarios::Transfer write{.step = &step, .sender = &sender, .size = 10, .pattern = 7};
  requester.note_posted(write, {});
  requester.check_succeeded(write);
  zones.run();
  ASSERT_EQ(far.result().violations.size(), 1U);
  EXPECT_EQ(far.result().violations[0].message, "a write succeeded, but only 0 of its 10 bytes are in place");
}

TEST(TailDrop, StarvesNoneOfFourEqualSendersAndTheSeedDecidesWhoIsFirst) {
  std::set<std::ptrdiff_t> winners;
  for (int seed = 1; seed <= 6; ++seed) {
    const test::Run result = test::run(R"(
network: {topology: {star: {hosts: 5}}, pfc: false, buffer: 1MB, recovery: selective_repeat}
traffic: [{pattern: incast, to: h0, size: 20MB, qp: {timeout: 6}}]
seed: )" + std::to_string(seed));
    EXPECT_EQ(test::complaints(result), "");
    const auto [first, last] =
        std::ranges::minmax_element(result.flows, {}, &scenarios::RunResult::FlowOutcome::duration);
    EXPECT_LT(last->duration, first->duration * 8 / 5);
    winners.insert(first - result.flows.begin());
  }
  EXPECT_GT(winners.size(), 1U);
}

}  // namespace
}  // namespace rdmasim::backends
