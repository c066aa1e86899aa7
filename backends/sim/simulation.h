#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "backends/programs/kernel/debugging.h"
#include "backends/sim/probe.h"
#include "models/fabric/tap.h"
#include "scenarios/result.h"
#include "scenarios/scenario.h"
#include "traces/timeline.h"

namespace rdmasim::backends {

struct Progress {
  sim::Time now = 0;
  std::uint64_t packets_sent = 0;
  std::uint64_t bytes_delivered = 0;
  double bytes_of_flows = 0;  // that the scenario's traffic will deliver in all
};

// None of these changes the result, unless `keep_going` ends the run. None is called by two threads at once.
struct Observers {
  std::vector<fabric::Tap*> taps;
  std::vector<traces::Timeline*> timelines;
  Probe* probe = nullptr;
  const programs::Debugging* debugging = nullptr;
  std::vector<scenarios::WatchedPort> tapped_ports;  // the taps also see these ports' frames cross the link
  scenarios::RunResult::FlowListener on_flow;
  // Called every few milliseconds of work.
  std::function<bool(const Progress&)> keep_going;
  bool reads_lists = true;  // the result's lists of completions, events and commands
  unsigned threads = 1;     // the most that the run may use
};

// Runs a scenario on the virtual clock. It shares nothing with other runs, so any number can run at once.
scenarios::RunResult simulate(const scenarios::Scenario& scenario, std::uint64_t seed,
                              const Observers& observers = {});

}  // namespace rdmasim::backends
