#pragma once

#include "scenarios/result.h"
#include "scenarios/scenario.h"
#include "traces/output_file.h"

namespace rdmasim::analysis {

// A run's flows as CSV, written while it goes on. The caller commits the file.
class FlowTable {
 public:
  FlowTable(const scenarios::Scenario& scenario, traces::OutputFile& file);
  void add(const scenarios::RunResult::FlowOutcome& record);

 private:
  const scenarios::Scenario& scenario_;
  traces::OutputFile& file_;
  std::uint64_t rows_ = 0;
};

}  // namespace rdmasim::analysis
