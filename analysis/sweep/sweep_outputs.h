#pragma once

#include "analysis/campaign/folder.h"
#include "analysis/campaign/outcome.h"

namespace rdmasim::analysis {

// From the runs that the folder holds, writes the tables, the page and last the summary. With
// `owes_flows`, the sweep is incomplete even if it has all its runs.
CampaignOutcome write_sweep_outputs(const CampaignFolder& folder, const Plan& plan, bool owes_flows);

}  // namespace rdmasim::analysis
