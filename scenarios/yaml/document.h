#pragma once

#include <string>

#include "scenarios/yaml/node.h"

namespace rdmasim::scenarios {

// These throw InputError.

// Refuses a file over the size limit without reading it all.
std::string read_file(const std::string& path);

// One YAML document. Duplicate keys are errors; merge keys (<<) are applied. With `by_line` false, every
// location is the source as a whole.
NodePtr parse_yaml(std::string text, const std::string& source, bool by_line = true);

}  // namespace rdmasim::scenarios
