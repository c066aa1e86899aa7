#pragma once

#include <cstdint>

#include "scenarios/run/world.h"

namespace rdmasim::scenarios {

// A flow's time, in thousandths of what its bytes would take between ideal cards on an idle path; 0 if the
// backend does not know the path.
std::uint64_t slowdown_of(World& world, const Flow& flow, sim::Time duration);

}  // namespace rdmasim::scenarios
