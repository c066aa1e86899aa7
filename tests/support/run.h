#pragma once

#include <string>
#include <vector>

#include "backends/sim/simulation.h"
#include "scenarios/language/loader.h"

namespace rdmasim::test {

struct Run : scenarios::RunResult {
  std::vector<FlowOutcome> flows;
};

inline Run run(const std::string& yaml, const std::vector<std::string>& overrides = {},
               backends::Observers observers = {}) {
  const scenarios::Scenario scenario = scenarios::parse_scenario(yaml, "test.yaml", overrides);
  std::vector<Run::FlowOutcome> flows;
  observers.on_flow = [&flows](const Run::FlowOutcome& flow) { flows.push_back(flow); };
  scenarios::RunResult result = backends::simulate(scenario, scenario.seed, observers);
  return {std::move(result), std::move(flows)};
}

// Why a run did not pass, a line for each reason; empty if it did.
inline std::string complaints(const scenarios::RunResult& result) {
  std::string text = result.interrupted ? "interrupted\n" : "";
  for (const auto& failure : result.failures) text += failure.where.text() + ": " + failure.message + "\n";
  for (const auto& remark : result.unproved) text += remark.where.text() + ": " + remark.message + "\n";
  for (const auto& violation : result.violations) {
    if (!violation.expected) text += violation.message + "\n";
  }
  return text;
}

// Keeps the last packet of a kind, and when it was sent.
struct LastSent final : fabric::Tap {
  explicit LastSent(wire::PacketKind wanted) : kind(wanted) {}

  void sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) override {
    if (sent.kind != kind) return;
    time = sent.time;
    packet = sent.packet;
  }

  wire::PacketKind kind;
  sim::Time time = 0;
  wire::Packet packet;
};

}  // namespace rdmasim::test
