#include "scenarios/language/loader.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

namespace rdmasim::scenarios {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

Scenario load(const std::string& yaml, const std::vector<std::string>& overrides = {}) {
  return parse_scenario(yaml, "t.yaml", overrides);
}

std::string error_of(const std::string& yaml, const std::vector<std::string>& overrides = {}) {
  try {
    load(yaml, overrides);
  } catch (const InputError& error) {
    return error.where().text() + ": " + error.what();
  }
  return "it loaded";
}

void expect_error(const std::string& yaml, const std::string& place, const std::string& cause) {
  EXPECT_THAT(error_of(yaml), AllOf(StartsWith("t.yaml:" + place + ": "), HasSubstr(cause))) << yaml;
}

TEST(Loader, NamesTheNearestKey) {
  expect_error("seed: 1\nnetwrok: {}", "2:1", "key 'netwrok'; did you mean 'network'?");
  expect_error("network:\n  dealy: 1us", "2:3", "did you mean 'delay'?");
  expect_error("hosts:\n  a:\n    steps:\n      - slep: 1us", "4:9", "did you mean 'sleep'?");
}

TEST(Loader, PointsAtBothDuplicateKeys) {
  expect_error("seed: 1\ndescription: x\nseed: 2", "3:1", "duplicate key 'seed'; it is also on line 1");
}

TEST(Loader, ChecksUnits) {
  expect_error("time_limit: 5", "1:13", "needs a unit");
  expect_error("time_limit: 5KiB", "1:13", "'KiB' is a unit of size");
  expect_error("network:\n  rate: 100Gpbs", "2:9", "did you mean 'Gbps'?");
}

TEST(Loader, ReadsQuantitiesExactly) {
  EXPECT_EQ(load("time_limit: 1.000001us").time_limit, 1'000'001);
  EXPECT_EQ(load("traffic: [{from: h0, to: h1, size: 1.5KiB}]").flows.at(0).shape->size, 1536U);
  EXPECT_EQ(load("traffic: [{from: h0, to: h1, size: 2MB}]").flows.at(0).shape->size, 2'000'000U);
  EXPECT_EQ(load("seed: 0xffffffffffffffff").seed, UINT64_MAX);
}

TEST(Loader, NamesTheNearestHostAndRegion) {
  const std::string start =
      "hosts:\n  server: {steps: [{mr: {name: buffer, size: 64}}]}\n  client:\n    steps:\n";
  expect_error(start + "      - pair: sever", "5:15", "unknown host 'sever'; did you mean 'server'?");
  expect_error(start + "      - pair: server\n      - write: {remote: server.bufer}", "6:25",
               "did you mean 'buffer'?");
}

TEST(Loader, RefusesImpossibleValues) {
  expect_error("time_limit: -1us", "1:13", "negative");
  expect_error("time_limit: 0.5ps", "1:13", "not a whole number");
  expect_error("seed: 18446744073709551616", "1:7", "too large");
  expect_error("network:\n  link_mtu: 1500\n  path_mtu: 4096", "3:13", "the largest that does is 1024");
  expect_error("network:\n  topology:\n    fat_tree:\n      k: 3", "4:10", "even");
  expect_error("faults:\n  - drop: {probability: 150%}", "2:25", "probability");
  expect_error("hosts:\n  a:\n    steps:\n      - send", "4:9", "needs a QP");
}

TEST(Loader, RefusesADisconnectedTopology) {
  expect_error("network:\n  topology: {switches: [a, b], links: [[h0, a], [h1, b]]}", "2:13",
               "no path between 'h0' and 'h1'");
}

TEST(Loader, RefusesWhatIsNotOneYamlDocument) {
  expect_error("", "1:1", "empty");
  expect_error("seed: 1\n---\nseed: 2", "3:1", "a second document");
  EXPECT_THAT(error_of("description: \"open\n"), HasSubstr("a quote is never closed"));
}

TEST(Loader, LimitsNesting) {
  const auto nested = [](std::size_t depth) {
    return "params: {p: " + std::string(depth, '[') + std::string(depth, ']') + "}";
  };
  EXPECT_EQ(error_of(nested(50)), "it loaded");
  EXPECT_THAT(error_of(nested(10'000)), AllOf(StartsWith("t.yaml:1:"), HasSubstr("limit of 64 levels")));
}

TEST(Loader, LimitsTheExpansionOfAliases) {
  std::string yaml = "params:\n  a: &a [x, x, x, x]\n";
  for (char name = 'b'; name <= 'z'; ++name) {
    const std::string alias = {'*', static_cast<char>(name - 1)};
    yaml += (testing::Message() << "  " << name << ": &" << name << " [" << alias << ", " << alias << "]\n")
                .GetString();
  }
  EXPECT_THAT(error_of(yaml), HasSubstr("exceeds the limit of 4000000 values"));
  EXPECT_THAT(error_of("params: &a {p: *a}"), HasSubstr("an alias refers to the value that contains it"));
}

TEST(Loader, LimitsTheTopology) {
  expect_error("network:\n  topology: {star: {hosts: 1000000}}", "2:28", "exceeds the limit");
  expect_error("network:\n  topology: {leaf_spine: {leaves: 4000, spines: 4000, hosts_per_leaf: 1}}", "2:13",
               "links exceed the limit");
}

TEST(Loader, TakesABomCrlfAndAnyScript) {
  const std::string bom = "\xef\xbb\xbf";
  const Scenario scenario = load(bom + "description: Größe 日本語\r\ntime_limit: 5µs\r\n");
  EXPECT_EQ(scenario.description, "Größe 日本語");
  EXPECT_EQ(scenario.time_limit, 5 * sim::kMicrosecond);
  // Columns count characters, and a BOM is not one.
  expect_error(bom + "{description: 日本語, sede: 1}\r\n", "1:20", "did you mean 'seed'?");
}

TEST(Loader, AppliesAnchorsAndMergeKeys) {
  const Scenario scenario = load(R"(
traffic:
  - &flow {from: h0, to: h1, size: 100, count: 3}
  - *flow
  - {size: 200, <<: *flow}
)");
  ASSERT_EQ(scenario.flows.size(), 3U);
  EXPECT_EQ(scenario.flows[1].shape->size, 100U);
  EXPECT_EQ(scenario.flows[2].shape->size, 200U);
  EXPECT_EQ(scenario.flows[2].shape->count, 3U);
}

TEST(Loader, HostsOverrideDefaults) {
  const Scenario scenario = load("defaults: {stack: illumos}\nhosts: {a: {stack: linux}, b: {}}");
  EXPECT_EQ(scenario.hosts.at(0).stack->name, "linux");
  EXPECT_EQ(scenario.hosts.at(1).stack->name, "illumos");
}

constexpr const char* kWithParams = R"(params: {kib: 4}
traffic: [{from: h0, to: h1, size: "${kib}KiB"}]
)";

TEST(Loader, ExpandsParamsAndAppliesOverrides) {
  EXPECT_EQ(load(kWithParams).flows.at(0).shape->size, 4096U);
  EXPECT_EQ(load(kWithParams, {"kib=1", "kib=2"}).flows.at(0).shape->size, 2048U);
  EXPECT_EQ(load(kWithParams, {"traffic.0.count=9"}).flows.at(0).shape->count, 9U);
  EXPECT_TRUE(load(kWithParams, {"network.transport=ib"}).network.is_infiniband());
}

TEST(Loader, BlamesTheOverrideOrParamThatIsWrong) {
  EXPECT_THAT(error_of(kWithParams, {"kbi=1"}),
              AllOf(StartsWith("--set kbi=1: "), HasSubstr("did you mean 'kib'?")));
  EXPECT_THAT(error_of(kWithParams, {"seed=x"}), StartsWith("--set seed=x: "));
  EXPECT_THAT(error_of(kWithParams, {"seed"}), HasSubstr("expected KEY=VALUE"));
  EXPECT_THAT(error_of(kWithParams, {"traffic.1.count=9"}), HasSubstr("not an index"));
  expect_error("params: {size: 1}\nseed: ${szie}", "2:7", "did you mean 'size'?");
}

}  // namespace
}  // namespace rdmasim::scenarios
