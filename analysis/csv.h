#pragma once

#include <string>
#include <vector>

namespace rdmasim::analysis {

// Cells are quoted as in RFC 4180, but the line ends in LF alone. A cell that a spreadsheet would take for a
// formula gets an apostrophe in front.
std::string csv_line(const std::vector<std::string>& cells);

}  // namespace rdmasim::analysis
