#pragma once

#include "scenarios/yaml/node.h"

namespace rdmasim::scenarios {

// Replaces each ${name} by the value under the document's `params`. Alone in a scalar, it may stand for a
// list or a map; within text, for a scalar. A parameter may use those above it. $${ gives a plain ${.
NodePtr expand_params(const NodePtr& document);

}  // namespace rdmasim::scenarios
