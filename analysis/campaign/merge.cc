
#include <iterator>

#include "analysis/campaign/campaign.h"
#include "analysis/campaign/summary.h"
#include "scenarios/language/loader.h"
#include "traces/output_file.h"

namespace rdmasim::analysis {
namespace {

SavedFailures read_failures(const CampaignPaths& shard) {
  SavedFailures failures;
  read_campaign_file(shard.summary(), [&failures](const nlohmann::ordered_json& summary) {
    for (const auto& failure : summary.at("failures")) failures[failure.at("cause")] = failure;
    // They read every field, and so find those that are damaged.
    summary_text(summary, {}, true);
    summary_page(summary);
  });
  return failures;
}

}  // namespace

nlohmann::ordered_json merge_campaign(const std::vector<ShardFolder>& parts, const std::string& folder) {
  std::vector<SavedFailures> failures;
  failures.reserve(parts.size());
  for (const ShardFolder& part : parts) failures.push_back(read_failures(part.paths));
  const auto holder_of = [&parts](std::uint64_t lane) -> const ShardFolder& {
    return parts[lane % parts.size()];
  };
  Plan plan = parts.at(0).plan;
  plan.shard = {};
  const scenarios::Scenario scenario = scenarios::parse_scenario(plan.scenario, parts.at(0).paths.plan());
  Harvest harvest;
  for (std::uint32_t lane = 0; lane < plan.lanes; ++lane)
    harvest.add(read_harvest(holder_of(lane).paths.lane(lane), scenario));

  // Its lanes may have got further than the shards'.
  const CampaignPaths target{folder};
  for (std::uint32_t lane = 0; lane < plan.lanes && std::filesystem::exists(target.lane(lane)); ++lane) {
    if (read_plan(target).difference_from(plan).empty() &&
        read_harvest(target.lane(lane), scenario).runs >
            read_harvest(holder_of(lane).paths.lane(lane), scenario).runs)
      refuse_shard(target,
                   "this folder holds more runs of the campaign than the shards do; give another --out");
  }

  const CampaignFolder merged(folder, plan);
  for (std::uint32_t lane = 0; lane < plan.lanes; ++lane)
    copy_campaign_file(holder_of(lane).paths.lane(lane), merged.lane(lane));
  SavedFailures saved;
  for (const auto& [cause, find] : harvest.finds) {
    const ShardFolder& finder = holder_of(find.run % plan.lanes);
    if (!failures[finder.plan.shard.index].contains(cause))
      refuse_shard(finder.paths, "its summary lacks the failure " + cause);
    saved[cause] = failures[finder.plan.shard.index].at(cause);
    if (!saved[cause]["capture"].is_null())
      copy_campaign_file(finder.paths.capture(cause), merged.capture(cause));
    copy_campaign_file(finder.paths.failure(cause), merged.failure(cause));
  }
  return write_summary(merged, plan, scenario, harvest, saved, false);
}

}  // namespace rdmasim::analysis
