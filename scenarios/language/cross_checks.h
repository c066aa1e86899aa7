#pragma once

#include "scenarios/scenario.h"

namespace rdmasim::scenarios {

// Follows each host's steps and throws InputError at a QP or region that no step makes.
void check_references(const Scenario& scenario);

// Returns what the step needs that only a kernel's InfiniBand CM has, or nothing.
std::string_view call_below_rdma_cm(const Step& step);

// Throws at a step, fault or expectation that the network's transport does not have.
void check_transport(const Scenario& scenario);

}  // namespace rdmasim::scenarios
