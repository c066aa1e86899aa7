// Finds the parts of a scenario that a real device or a real peer cannot do, or that cannot be observed
// there.
#pragma once

#include <string_view>

#include "scenarios/result.h"
#include "scenarios/scenario.h"

namespace rdmasim::backends {

inline constexpr std::string_view kDeviceRefusal = "a real device cannot run this: ";

// These throw InputError, naming the first unsupported part and its location.
void check_fit_for_device(const scenarios::Scenario& scenario, bool runs_one_host);
void check_fit_for_wire(const scenarios::Scenario& scenario, fabric::NodeId model);

// Lists under `not_checked` what the scenario expects of packets, firmware and timing, and judges the rest.
void judge_what_a_device_shows(const scenarios::Scenario& scenario, bool runs_one_host,
                               scenarios::RunResult& result);

}  // namespace rdmasim::backends
