#pragma once

#include "scenarios/result.h"
#include "scenarios/scenario.h"
#include "traces/output_file.h"

namespace rdmasim::analysis {

// Writes the watched ports' series as CSV, and commits the file.
void write_series(const scenarios::Scenario& scenario, const scenarios::RunResult& result,
                  traces::OutputFile& file);

}  // namespace rdmasim::analysis
