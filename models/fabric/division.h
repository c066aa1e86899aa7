#pragma once

#include "models/fabric/config.h"
#include "sim/zones.h"

namespace rdmasim::fabric {

// Divides a fabric into zones of neighbouring nodes. It stays whole if it is small, or if some link is too
// short to look ahead by.
sim::Division divide(const Config& config);

}  // namespace rdmasim::fabric
