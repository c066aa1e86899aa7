#pragma once

#include <string>
#include <vector>

#include "scenarios/language/shape.h"
#include "scenarios/scenario.h"

namespace rdmasim::scenarios {

// These throw InputError. Each override is a KEY=VALUE, as given to --set.
Scenario load_scenario(const std::string& path, const std::vector<std::string>& overrides = {});
Scenario parse_scenario(std::string text, const std::string& source,
                        const std::vector<std::string>& overrides = {});

// The description of the whole language.
const Shape& scenario_shape();

}  // namespace rdmasim::scenarios
