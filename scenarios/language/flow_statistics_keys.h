#pragma once

#include <vector>

#include "scenarios/language/keys.h"

// The keys that say how flows and jobs are measured, and that bound the results.
namespace rdmasim::scenarios {

Type<FlowStatistics> flow_statistics_keys();
Type<std::vector<Expectations::Slowdown>> expected_slowdowns();
Type<std::vector<Expectations::JobBounds>> expected_jobs();

}  // namespace rdmasim::scenarios
