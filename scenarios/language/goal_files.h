#pragma once

#include "scenarios/goal_schedule.h"
#include "scenarios/language/included_files.h"

namespace rdmasim::scenarios {

// Reads a schedule in the text form of GOAL, whose `calc` counts in `time_unit`. The ranks have no hosts yet.
// Throws InputError.
GoalSchedule read_goal(const IncludedFile& file, sim::Time time_unit);

}  // namespace rdmasim::scenarios
