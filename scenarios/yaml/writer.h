#pragma once

#include <string>

#include "scenarios/yaml/node.h"

namespace rdmasim::scenarios {

// A scenario whose parameters have been put in, laid out as people write one: a line for each step or fault.
std::string write_document(const Node& resolved);
// On one line, and with its parameters left to be expanded.
std::string write_value(const Node& value);

}  // namespace rdmasim::scenarios
