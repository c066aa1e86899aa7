#pragma once

#include "scenarios/scenario.h"
#include "sim/zones.h"

namespace rdmasim::backends {

// Decides whether a run is divided into zones, and how. That depends on the scenario alone, never on the
// threads or the observers, so those cannot change a result.
sim::Division division_for(const scenarios::Scenario& scenario);

}  // namespace rdmasim::backends
