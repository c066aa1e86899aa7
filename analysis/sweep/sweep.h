#pragma once

#include <string>
#include <vector>

#include "analysis/campaign/campaign.h"
#include "analysis/campaign/outcome.h"

// `file` is the scenario's path, from which the files that it names are found. These throw InputError and
// EnvironmentError.
namespace rdmasim::analysis {

// Refuses a grid that is too large, or of which no point is a valid scenario. Fills in its digest. It
// reads every file that a point names, so the runs all see those as they were now. Returns their warnings.
std::vector<scenarios::Remark> check_points(scenarios::CommandFiles& files, Plan& plan,
                                            const std::string& file);

// Starts the sweep, or resumes it. With `keeps_flows`, a run whose table of flows is missing is played again.
CampaignOutcome run_sweep(const Plan& plan, const std::string& file, const CampaignOptions& options,
                          bool keeps_flows);
CampaignOutcome merge_sweep(const std::vector<ShardFolder>& parts, const OutputFolder& folder);

}  // namespace rdmasim::analysis
