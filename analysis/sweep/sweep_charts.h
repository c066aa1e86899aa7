#pragma once

#include <vector>

#include "analysis/plots/page_plots.h"
#include "analysis/sweep/results.h"

namespace rdmasim::analysis {

// Charts everything that the runs have measured. The first group has the few charts that say most.
std::vector<ChartGroup> sweep_charts(const CampaignPaths& paths, const Plan& plan,
                                     const SweepResults& results);

}  // namespace rdmasim::analysis
