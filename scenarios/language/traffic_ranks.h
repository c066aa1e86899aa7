#pragma once

#include <vector>

#include "scenarios/language/shape.h"

namespace rdmasim::scenarios {

// Different hosts, in order. Each item is a host or a range of them.
Type<std::vector<fabric::NodeId>> rank_list();

}  // namespace rdmasim::scenarios
