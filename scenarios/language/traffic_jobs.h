#pragma once

#include <vector>

#include "scenarios/scenario.h"

// The names of the entries of `traffic`, and what refers to them. These functions throw InputError.
namespace rdmasim::scenarios {

// Reads each entry's `name` and `after` into its job.
void link_jobs(const std::vector<NodePtr>& entries, std::vector<Job>& jobs);

// Finds the jobs that `expect` bounds.
void find_expected_jobs(Scenario& scenario);

}  // namespace rdmasim::scenarios
