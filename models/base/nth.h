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

// Whether any of that many occurrences was selected.
inline bool has_selected(const Nth& nth, std::uint64_t occurrences) {
  return occurrences >= (nth.empty() ? 1 : nth.front());
}

}  // namespace rdmasim::base
