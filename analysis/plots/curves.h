#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>
#include <vector>

#include "analysis/plots/chart.h"
#include "scenarios/result.h"
#include "scenarios/scenario.h"

// A run's distributions and time series: as JSON, which a sweep keeps, and as charts.
namespace rdmasim::analysis {

using scenarios::gigabits_per_second;

nlohmann::ordered_json curves_of(const scenarios::Scenario& scenario, const scenarios::RunResult& result);

// Charts the curves of several runs, each under its name.
std::vector<Chart> curve_charts(const std::vector<std::pair<std::string, nlohmann::ordered_json>>& runs);

}  // namespace rdmasim::analysis
