#pragma once

#include "scenarios/result.h"
#include "scenarios/scenario.h"
#include "traces/output_file.h"

// A run's measures as CSV. Each of these commits its file.
namespace rdmasim::analysis {

void write_flows(const scenarios::Scenario& scenario, const scenarios::RunResult& result,
                 traces::OutputFile& file);
void write_series(const scenarios::Scenario& scenario, const scenarios::RunResult& result,
                  traces::OutputFile& file);

}  // namespace rdmasim::analysis
