#pragma once

#include <string>
#include <vector>

#include "analysis/campaign/folder.h"

namespace rdmasim::analysis {

struct ShardFolder {
  CampaignPaths paths;
  Plan plan;
};

// By index. Throws InputError unless they are all the shards of one campaign, and all have finished.
std::vector<ShardFolder> read_shards(const std::vector<std::string>& folders);

[[noreturn]] void refuse_shard(const CampaignPaths& paths, const std::string& why);

}  // namespace rdmasim::analysis
