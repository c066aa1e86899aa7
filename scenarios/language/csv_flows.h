#pragma once

#include <vector>

#include "scenarios/language/included_files.h"

namespace rdmasim::scenarios {

// The rows of a table of flows, as entries of `traffic`. Its first line names the columns.
std::vector<NodePtr> csv_flows(const IncludedFile& file);

}  // namespace rdmasim::scenarios
