// Fits a scenario to the port of a real device, and finds what it asks of that port in vain.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/files/command_files.h"
#include "scenarios/scenario.h"

namespace rdmasim::backends {

// The port's transport overrides the scenario's, and the hosts are virtual functions if the port needs a GRH.
// Throws InputError.
scenarios::Scenario load_for_port(scenarios::CommandFiles& files, const std::string& text,
                                  const std::string& source, std::vector<std::string> overrides,
                                  const std::string& transport, bool needs_grh);

// These return the first place that asks for it. A step that expects to be refused asks for nothing.
std::optional<scenarios::Location> find_use_of_second_port(const scenarios::Scenario& scenario);
std::optional<scenarios::Location> find_path_mtu_above(const scenarios::Scenario& scenario,
                                                       std::uint32_t mtu);
std::optional<scenarios::Location> find_given_lid(const scenarios::Scenario& scenario);
// An accept that expects to hear, while it still waits to answer, that its request was withdrawn.
std::optional<scenarios::Location> find_withdrawn_request(const scenarios::Scenario& scenario);

}  // namespace rdmasim::backends
