#pragma once

#include "scenarios/language/traffic_patterns.h"

namespace rdmasim::scenarios {

// If the item names a `csv`, `hpcc` or `conweave` file, this reads each row as an entry that the item fills
// in, adds its flows to the plan's last job, and returns true. Throws InputError.
bool add_table_to_plan(const Node& item, const Type<TrafficEntry>& entry, const Scope& scope,
                       TrafficPlan& plan);

}  // namespace rdmasim::scenarios
