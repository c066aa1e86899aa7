#pragma once

#include <filesystem>
#include <memory>

#include "analysis/campaign/folder.h"

// The tables of flows that a sweep can keep, one for each run. A table is finished only after its run's
// record is written, and is never written again while that record vouches for it. So a file in a table's
// place that no record vouches for is the user's.
namespace rdmasim::analysis {

// The path within the sweep's folder.
std::filesystem::path flow_file_name(std::uint64_t point, std::uint64_t repeat);

// Makes the tables' folder, and removes what a killed sweep left half written there.
void prepare_flow_folder(const CampaignFolder& folder);

// Opens a run's table. A file that is in its place moves to the folder `kept`.
std::unique_ptr<traces::OutputFile> create_flow_file(const CampaignFolder& folder, std::uint64_t point,
                                                     std::uint64_t repeat);

// Copies a run's table from a shard, unless the folder has the same bytes already.
void copy_flow_file(const CampaignPaths& shard, const CampaignFolder& folder, std::uint64_t point,
                    std::uint64_t repeat);

}  // namespace rdmasim::analysis
