#include <gtest/gtest.h>

#include <thread>

#include "tests/support/run.h"
#include "traces/capture.h"
#include "traces/ladder.h"

namespace rdmasim::backends {
namespace {

// The data check verifies every byte, and the result of every atomic, as it arrives.
scenarios::Scenario lossy_scenario(const std::vector<std::string>& overrides = {}) {
  constexpr const char* kYaml = R"(
network: {topology: star, path_mtu: 1024}
traffic:
  - &flow {from: h0, to: h1, op: send, size: 3001, count: 8, depth: 4, qp: {timeout: 6}}
  - {<<: *flow, op: write}
  - {<<: *flow, op: read}
  - {from: h1, to: h0, op: fetch_add, count: 8, depth: 4, qp: {timeout: 6}}
faults:
  - drop: {probability: 3%}
  - duplicate: {probability: 3%, by: 3us}
  - delay: {probability: 3%, by: 2us}
  - corrupt: {probability: 1%}
)";
  return scenarios::parse_scenario(kYaml, "test.yaml", overrides);
}

TEST(Simulation, RcDeliversEverythingUnderRandomFaults) {
  for (const std::string transport : {"roce", "ib"}) {
    const scenarios::Scenario scenario = lossy_scenario({"network.transport=" + transport});
    std::uint64_t retransmits = 0;
    for (std::uint64_t seed = 1; seed <= 25; ++seed) {
      SCOPED_TRACE(testing::Message() << transport << ", seed " << seed);
      const scenarios::RunResult result = simulate(scenario, seed);
      ASSERT_EQ(test::complaints(result), "");
      ASSERT_EQ(result.metrics.bytes_delivered, 3U * 8 * 3001);
      retransmits += result.metrics.retransmits;
    }
    EXPECT_GT(retransmits, 0U);
  }
}

TEST(Simulation, TheSeedAloneDecidesTheDigest) {
  const std::uint64_t digest = simulate(lossy_scenario(), 1).digest;
  EXPECT_EQ(simulate(lossy_scenario(), 1).digest, digest);
  EXPECT_NE(simulate(lossy_scenario(), 2).digest, digest);
}

TEST(Simulation, TwoThreadsShareAScenarioAndNothingElse) {
  const scenarios::Scenario scenario = lossy_scenario();
  const auto digests = [&scenario] {
    std::vector<std::uint64_t> all;
    for (std::uint64_t seed = 1; seed <= 4; ++seed) all.push_back(simulate(scenario, seed).digest);
    return all;
  };
  std::vector<std::uint64_t> there;
  std::thread thread([&] { there = digests(); });
  const std::vector<std::uint64_t> here = digests();
  thread.join();
  EXPECT_EQ(here, there);
  EXPECT_EQ(here, digests());
}

TEST(Simulation, RecordingChangesNoResult) {
  for (const std::string transport : {"roce", "ib"}) {
    const scenarios::Scenario scenario = lossy_scenario({"network.transport=" + transport});
    traces::OutputFile file("/dev/null");
    traces::Capture everything(file, scenario.network, scenario.faults, {});
    traces::Capture one_host(file, scenario.network, scenario.faults, {.host = 1});
    traces::Ladder ladder([&scenario](fabric::NodeId node) { return scenario.name_of(node); },
                          {.full = true, .firmware = true, .cqes = true, .events = true, .states = true});
    const scenarios::RunResult recorded =
        simulate(scenario, 1, {.taps = {&everything, &one_host}, .timelines = {&ladder}});
    EXPECT_NE(ladder.render().find("WRITE"), std::string::npos);
    EXPECT_EQ(recorded.digest, simulate(scenario, 1).digest);
  }
}

TEST(NvmeTarget, RefusesWithStatus6WhenItCannotMakeTheQp) {
  test::LastSent rej(wire::PacketKind::kCmRej);
  const scenarios::RunResult result = test::run(R"(
hosts:
  client: {steps: [nvme_connect: {to: server, hrqsize: 65535, expect: NO_RSC}]}
  server: {nvme_target: {}}
)",
                                                {}, {.taps = {&rej}});
  EXPECT_EQ(test::complaints(result), "");
  // The REJ's private data starts at 84, with the record format and the status.
  EXPECT_EQ(rej.packet.payload.slice(24 + 84, 4).bytes(), (base::Bytes{0, 0, 6, 0}));
}

}  // namespace
}  // namespace rdmasim::backends
