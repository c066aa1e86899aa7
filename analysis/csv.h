#pragma once

#include <string>
#include <vector>

namespace rdmasim::analysis {

// A line of RFC 4180. A cell that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace rdmasim::analysis
