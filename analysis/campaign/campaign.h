#pragma once

#include <chrono>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "analysis/campaign/shards.h"
#include "analysis/fuzz/plan.h"

namespace rdmasim::analysis {

// None of this changes what a campaign with a number of runs writes.
struct CampaignOptions {
  std::string folder;
  unsigned threads = 1;
  std::optional<std::chrono::nanoseconds> time_budget;
  // Any thread calls these, the second one at a time.
  std::function<bool()> keep_going = [] { return true; };
  std::function<void(std::uint64_t runs, std::size_t failures)> on_progress = [](std::uint64_t, std::size_t) {
  };
};

// These return the summary, and throw InputError and EnvironmentError.

// Starts the campaign, or goes on with it.
nlohmann::ordered_json run_campaign(const Plan& plan, Venue& venue, const CampaignOptions& options);
nlohmann::ordered_json merge_campaign(const std::vector<ShardFolder>& parts, const std::string& folder);

}  // namespace rdmasim::analysis
