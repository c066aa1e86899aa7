#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/result.h"
#include "scenarios/scenario.h"

namespace rdmasim::analysis {

// A number that a sweep plots beside the metrics: of a port, a job or a bin of sizes. A metric that `expect`
// bounds is one too.
struct RunFigure {
  std::string name;
  std::string of;  // such as "leaf0 to spine0"; empty for a metric
  double value = 0;
  std::vector<double> limits;  // that `expect` sets
};

// Leaves out the figures that have no samples.
std::vector<RunFigure> figures_of(const scenarios::Scenario& scenario, const scenarios::RunResult& result);

}  // namespace rdmasim::analysis
