#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/fabric/pattern.h"
#include "scenarios/result.h"
#include "scenarios/scenario.h"
#include "sim/fifo.h"

namespace rdmasim::scenarios {

// Looks for the expected packets, in order, as the packets go by.
class PacketSequence {
 public:
  explicit PacketSequence(const std::vector<Expectations::Packet>& expected)
      : expected_(expected), stages_(expected.size()) {}

  void observe(const fabric::SentPacket& sent);

  // Adds a failure if the sequence did not come to its end.
  void judge(RunResult& result) const;

 private:
  // A match that is too early for the next pattern's gap must not hide a later one, so each stage keeps the
  // times of all its matches that may still count.
  struct Stage {
    sim::Fifo<sim::Time> times;
    std::uint64_t first_frame = 0;
  };

  bool gap_holds(std::size_t index, sim::Time now);
  void note_near_miss(const fabric::SentPacket& sent);

  const std::vector<Expectations::Packet>& expected_;
  std::vector<Stage> stages_;
  std::size_t reached_ = 0;  // the stages that have matched
  sim::Time reached_at_ = 0;
  std::string near_miss_;
};

// Marks the violations that the scenario expects, and drops the others by scripts of rules that do not bind
// them.
void mark_expected_violations(const Scenario& scenario, RunResult& result);

// For `rules_only`: takes out failed steps and flows, and what the scenario itself has forged.
void keep_only_rules(const Scenario& scenario, RunResult& result);
// Everything under `expect` but the packet sequence.
void judge_totals(const Scenario& scenario, RunResult& result);

}  // namespace rdmasim::scenarios
