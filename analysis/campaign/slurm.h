#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/campaign/folder.h"

namespace rdmasim::analysis {

// What the shards' commands need beyond the plan. Times are as the user wrote them.
struct SlurmRequest {
  std::string scenario_file;
  std::vector<std::string> axes;
  std::vector<std::string> delays;
  std::string time;
  unsigned threads = 0;  // 0 leaves it to each shard
  std::uint32_t shards = 0;
  std::vector<std::string> sbatch_flags;
  bool keeps_flows = false;
  std::uint32_t throttle = 0;  // how many shards may run at once; 0 for any number
};

struct SlurmJobs {
  std::string array;
  std::string merge;
  std::filesystem::path logs;
};

// How many tasks the cluster allows in one array.
std::uint32_t largest_slurm_array();

// Submits a job array with a task for each shard, and a job that merges them. It does not wait for either.
SlurmJobs submit_to_slurm(const Plan& plan, const OutputFolder& folder, const SlurmRequest& request);

}  // namespace rdmasim::analysis
