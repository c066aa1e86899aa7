#pragma once

#include <cstdint>

#include "scenarios/run/live_flow.h"
#include "scenarios/run/world.h"

namespace rdmasim::scenarios {

// The headers of what that end of a connected flow sends.
FlowHeaders headers_from(World& world, const LiveFlow::End& end);

// Records a successful flow's ideal time and its slowdown, unless its path is not known.
void measure_slowdown(World& world, LiveFlow& flow);

}  // namespace rdmasim::scenarios
