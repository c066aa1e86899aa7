#pragma once

#include <string>

#include "cli/console.h"
#include "scenarios/scenario.h"
#include "scenarios/series.h"

// What a run's watched ports and flows did over the whole watch.
namespace rdmasim::cli {

std::string watch_text(const scenarios::Scenario& scenario, const scenarios::Series& series);

// A figure without readings is null.
Json watch_json(const scenarios::Scenario& scenario, const scenarios::Series& series);

}  // namespace rdmasim::cli
