#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace rdmasim::base {

// Which occurrences a fault hits: sorted, counting from 1. Empty means all.
using Nth = std::vector<std::uint64_t>;

inline bool selects(const Nth& nth, std::uint64_t occurrence) {
  return nth.empty() || std::binary_search(nth.begin(), nth.end(), occurrence);
}

}  // namespace rdmasim::base
