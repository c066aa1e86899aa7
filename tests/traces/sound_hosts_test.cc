// Whatever the network does, no rule may accuse a host without quirks. Its steps may well fail.
#include <gtest/gtest.h>

#include <string>

#include "tests/support/run.h"

namespace rdmasim::traces {
namespace {

constexpr char kBadNetwork[] = R"(
faults:
  - drop: {probability: 4%}
  - duplicate: {probability: 4%, by: 3us}
  - delay: {probability: 4%, by: 5us}
  - drop: {packet: cm.RTU, probability: 30%}
  - duplicate: {packet: cm.REQ, probability: 30%, by: 2ms}
  - duplicate: {packet: cm.REP, probability: 30%, by: 20ms}
)";

constexpr char kTransfers[] = R"(
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, timeout: 10, initiator_depth: 2, after: 40ms}
      - repeat:
          times: 4
          steps:
            - send: {size: 9000}
            - read: {size: 9000, remote: server.buf}
            - write: {size: 20000, remote: server.buf}
            - send: {size: 100}
            - poll: {count: 4}
      - disconnect
  server:
    steps:
      - mr: {name: buf, size: 32KiB, fill: pattern}
      - accept: {port: 7471, timeout: 10, min_rnr_timer: 1, after: 5ms}
      - repeat: {times: 8, steps: [sleep: 50us, recv: {size: 9000}, poll: {opcode: RECV}]}
)";

constexpr char kRefusals[] = R"(
hosts:
  client:
    steps:
      - connect: {to: server, port: 7471, expect: REJECTED}
      - connect: {to: server, port: 7472}
      - disconnect
  server:
    steps:
      - listen: 7472
      - reject: {port: 7471, after: 3ms}
      - accept: {port: 7472}
      - disconnect
)";

constexpr char kStorage[] = R"(
hosts:
  client:
    steps:
      - nvme_connect: {to: server, io_queues: 2, queue_size: 16}
      - nvme_write: {size: 16KiB, count: 4}
      - nvme_write: {count: 4}
      - nvme_read: {size: 16KiB, count: 4}
      - nvme_disconnect
  server:
    nvme_target: {}
)";

void expect_no_accusation(const std::string& hosts) {
  constexpr std::uint64_t kSeeds = 12;
  for (const std::string stack : {"linux", "illumos"}) {
    const scenarios::Scenario scenario = scenarios::parse_scenario(
        hosts + kBadNetwork, "test.yaml", {"hosts.client.stack=" + stack, "hosts.server.stack=" + stack});
    std::uint64_t passed = 0;
    for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
      const scenarios::RunResult result = backends::simulate(scenario, seed);
      for (const auto& violation : result.violations)
        ADD_FAILURE() << stack << ", seed " << seed << ": " << violation.message;
      passed += result.passed() ? 1 : 0;
    }
    // Runs that all ended early would prove nothing.
    EXPECT_GE(passed, kSeeds / 2) << stack << ": " << test::complaints(backends::simulate(scenario, 1));
  }
}

TEST(SoundHosts, AreNotAccusedWhileTheyMoveData) {
  expect_no_accusation(kTransfers);
}

TEST(SoundHosts, AreNotAccusedWhileTheyRefuseAndDisconnect) {
  expect_no_accusation(kRefusals);
}

TEST(SoundHosts, AreNotAccusedWhileTheyUseNvme) {
  expect_no_accusation(kStorage);
}

}  // namespace
}  // namespace rdmasim::traces
