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
};

struct SlurmJobs {
  std::string array;
  std::string merge;
  std::filesystem::path logs;
};

// Submits a job array with a task for each shard, and a job that merges them. It does not wait for either.
SlurmJobs submit_to_slurm(const Plan& plan, const OutputFolder& folder, const SlurmRequest& request);

}  // namespace rdmasim::analysis
