#pragma once

#include <vector>

#include "scenarios/scenario.h"
#include "traces/timeline.h"

namespace rdmasim::backends {

// Gives each link of an outage a row in the timelines, as the outage begins or ends.
void tell_of_links(const scenarios::Scenario& scenario, const fabric::LinkOutage& outage, bool is_over,
                   sim::Time now, const std::vector<traces::Timeline*>& timelines);

}  // namespace rdmasim::backends
