#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/campaign/campaign.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace rdmasim::cli {

// The arguments of `fuzz`, `explore` and `sweep`.
struct CampaignArguments {
  bool is_exhaustive = false;
  RunArguments run;  // the scenario, the seed and the peer
  std::string out;
  unsigned threads = 0;
  std::uint32_t lanes = 32;
  std::string shard;
  std::optional<std::uint64_t> runs;
  std::string time;
  std::vector<std::string> classes;
  bool mutates = false;
  std::uint32_t max_faults = 0;
  std::vector<std::string> delays;

  std::vector<std::string> axes;
  std::uint64_t seeds = 1;
  bool keeps_flows = false;

  bool uses_slurm = false;
  std::uint32_t shards = 8;
  std::uint32_t throttle = 0;
  std::vector<std::string> sbatch_flags;
};

std::vector<std::string> fault_class_names();
analysis::Shard shard_of(const CampaignArguments& arguments);
analysis::CampaignOptions options_of(scenarios::CommandFiles& files, const CampaignArguments& arguments);
// Prints the summary, and gives the exit status that goes with it.
Exit report_campaign(const analysis::CampaignOutcome& outcome, bool json);
Exit run_by_slurm(const analysis::Plan& plan, const analysis::OutputFolder& folder,
                  const CampaignArguments& arguments);

Exit sweep(const CampaignArguments& arguments);
Exit search(const CampaignArguments& arguments);
Exit merge(const std::vector<std::string>& shards, const std::string& out, bool json);

}  // namespace rdmasim::cli
