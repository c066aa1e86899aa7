#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"

namespace rdmasim::cli {

// Of `fuzz` and `explore`.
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

  bool uses_slurm = false;
  std::uint32_t shards = 8;
  std::vector<std::string> sbatch_flags;
};

std::vector<std::string> fault_class_names();
Exit search(const CampaignArguments& arguments);
Exit merge(const std::vector<std::string>& shards, const std::string& out, bool json);

}  // namespace rdmasim::cli
