#pragma once

#include <string>

#include "cli/console.h"
#include "scenarios/result.h"
#include "scenarios/scenario.h"

// The parts of a run's report that are tables: slowdown by flow size, and the jobs.
namespace rdmasim::cli {

std::string traffic_tables(const scenarios::Scenario& scenario, const scenarios::RunResult& result);
void add_traffic_tables(const scenarios::Scenario& scenario, const scenarios::RunResult& result,
                        Json& report);

}  // namespace rdmasim::cli
