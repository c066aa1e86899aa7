#pragma once

#include <memory>
#include <vector>

#include "backends/sim/machine.h"
#include "scenarios/run/world.h"

// A scenario that passes because its fault missed has proved nothing.
namespace rdmasim::backends {

// Notes one fault that has not struck. That makes the run inconclusive, unless the fault is optional or the
// run is judged by rules only.
void note_missed_fault(const scenarios::Scenario& scenario, const scenarios::FaultPlace& place,
                       std::string why, scenarios::RunResult& result);

// Calls note_missed_fault() for the faults that are aimed at packets, commands, work requests and
// resolutions.
void note_missed_faults(const scenarios::Scenario& scenario, const fabric::Fabric& fabric,
                        const std::vector<std::unique_ptr<Machine>>& hosts, scenarios::RunResult& result);

// Does the same for the stalls of NVMe targets.
void note_missed_stalls(const scenarios::World& world, scenarios::RunResult& result);

}  // namespace rdmasim::backends
