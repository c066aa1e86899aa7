#pragma once

#include <string_view>
#include <vector>

#include "analysis/explain/glossary.h"

namespace rdmasim::analysis {

// Returns the terms that a line of a log mentions by name, by wording or by number. A log also has lines
// about other things, so a negative number counts as an errno only in one that speaks of RDMA, or with
// `is_about_rdma`.
std::vector<const Term*> terms_in_line(std::string_view line, bool is_about_rdma);

}  // namespace rdmasim::analysis
