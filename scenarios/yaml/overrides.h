#pragma once

#include <string>
#include <vector>

#include "scenarios/yaml/node.h"

namespace rdmasim::scenarios {

// Applies one `--set KEY=VALUE`. KEY is a name under `params`, or a dotted path that starts with one of
// `top_keys`; a number picks a list's item, from 0. VALUE is YAML.
NodePtr apply_override(const NodePtr& document, const std::string& assignment,
                       const std::vector<std::string>& top_keys);

}  // namespace rdmasim::scenarios
