#pragma once

#include "scenarios/scenario.h"

namespace rdmasim::scenarios {

// Follows each host's steps and throws InputError at a QP or region that no step makes.
void check_references(const Scenario& scenario);

}  // namespace rdmasim::scenarios
