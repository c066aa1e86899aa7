#pragma once

#include <vector>

#include "analysis/plots/page_plots.h"
#include "analysis/sweep/results.h"

namespace rdmasim::analysis {

inline constexpr std::size_t kMostLeadingPlots = 3;

// Picks the plots that a sweep's page begins with, from what the scenario does and from what differs between
// its points. Returns their indices, the most telling first.
std::vector<std::size_t> leading_plots(const std::vector<Plot>& plots, const SweepResults& results,
                                       bool is_along_quantity);

}  // namespace rdmasim::analysis
