#pragma once

#include <vector>

#include "scenarios/language/shape.h"
#include "scenarios/scenario.h"

namespace rdmasim::scenarios {

// One entry of `expect.ports`: a port, and bounds on any of its figures.
Type<std::vector<Expectations::Port>> port_bound_keys();

// Adds the ports that `expect` bounds to those that are watched.
void watch_bounded_ports(Scenario& scenario);

}  // namespace rdmasim::scenarios
