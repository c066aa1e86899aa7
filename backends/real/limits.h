// What of a scenario a real device or a real peer cannot do, and what cannot be seen there.
#pragma once

#include "scenarios/result.h"
#include "scenarios/scenario.h"

namespace rdmasim::backends {

// These throw InputError, naming the first such thing and its place.
void check_fit_for_device(const scenarios::Scenario& scenario, bool runs_one_host);
void check_fit_for_wire(const scenarios::Scenario& scenario, fabric::NodeId model);

// Lists under `not_checked` what the scenario expects of packets, firmware and timing, and judges the rest.
void judge_what_a_device_shows(const scenarios::Scenario& scenario, bool runs_one_host,
                               scenarios::RunResult& result);

}  // namespace rdmasim::backends
