// Runs every scenario of a folder that a device can run, and compares each with the simulator.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/replay/replay.h"
#include "backends/verbs/device_run.h"

namespace rdmasim::analysis {

struct SuiteJob {
  std::vector<std::string> paths;
  std::string root;  // a scenario's name is its path from here
  std::vector<std::string> overrides;
  std::optional<std::uint64_t> seed;
  backends::DeviceOptions options;
  std::function<void(std::size_t index, const std::string& name)> on_start;
};

// A scenario that cannot run does not stop the rest. After an interrupt the rest are blocked.
SuiteRecording record_suite(scenarios::CommandFiles& files, const SuiteJob& job);

struct SuiteComparison {
  struct Row {
    std::string name;
    ReplayOutcome outcome = ReplayOutcome::kSame;
    std::string reason;  // why it has not been compared
    Comparison comparison;
  };

  std::vector<Row> rows;

  std::size_t count(ReplayOutcome outcome) const;
  // A suite passes only if something was compared, and all the rest was skipped.
  base::Verdict verdict() const;
};

SuiteComparison compare(const SuiteRecording& suite);

}  // namespace rdmasim::analysis
