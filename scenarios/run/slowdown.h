#pragma once

#include <cstdint>

#include "scenarios/run/live_flow.h"
#include "scenarios/run/world.h"

namespace rdmasim::scenarios {

// A successful flow's time over its ideal time, in thousandths; 0 if its path is not known.
std::uint64_t slowdown_of(World& world, LiveFlow& flow);

}  // namespace rdmasim::scenarios
