#pragma once

#include <vector>

#include "scenarios/collective.h"
#include "scenarios/run/live_flow.h"

namespace rdmasim::scenarios {

// Computes how long each flow of a collective would take between ideal cards, if each connection had an idle
// path to itself. Slices still wait for those that they pass on. `flows` has one flow of each connection,
// whose path stands for the others'. The times are 0 if a path is not known.
std::vector<sim::Time> ideal_times_of(World& world, const Collective& plan,
                                      const std::vector<const LiveFlow*>& flows);

}  // namespace rdmasim::scenarios
