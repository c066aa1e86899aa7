#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "backends/verbs/devices.h"
#include "backends/verbs/meeting.h"
#include "scenarios/result.h"
#include "scenarios/scenario.h"

namespace rdmasim::backends {

struct DeviceOptions {
  ChosenPort port;
  std::optional<MeetingPlace> meeting;  // if this process runs one host
  sim::Time timeout = 0;                // the longest wait in which nothing happens
  std::function<bool()> keep_going;
  scenarios::RunResult::FlowListener on_flow;
};

// Runs a scenario's steps on a real device, in real time. The scenario has the device's transport, and has
// passed check_fit_for_device. Throws EnvironmentError.
scenarios::RunResult run_on_device(const scenarios::Scenario& scenario, std::uint64_t seed,
                                   const DeviceOptions& options);

}  // namespace rdmasim::backends
