#pragma once

#include <cstdint>
#include <vector>

#include "scenarios/scenario.h"

namespace rdmasim::scenarios {

// The flows of the scenario's Poisson arrivals, in the order of their starts.
std::vector<Flow> draw_flows(const Scenario& scenario, std::uint64_t seed);

}  // namespace rdmasim::scenarios
