#include <fmt/format.h>

#include <fstream>
#include <iterator>

#include "analysis/campaign/campaign.h"
#include "analysis/campaign/summary.h"
#include "models/base/text.h"
#include "scenarios/language/loader.h"
#include "traces/output_file.h"

namespace rdmasim::analysis {
namespace {

struct ShardFolder {
  CampaignPaths paths;
  Plan plan;
  SavedFailures failures;
};

[[noreturn]] void refuse_shard(const CampaignPaths& paths, const std::string& why) {
  throw scenarios::InputError(scenarios::Location::whole(paths.root), why);
}

void read_summary(ShardFolder& shard) {
  bool is_complete = std::filesystem::exists(shard.paths.summary());
  if (is_complete) {
    read_campaign_file(shard.paths.summary(), [&](const nlohmann::ordered_json& summary) {
      is_complete = summary.at("complete");
      for (const auto& failure : summary.at("failures")) shard.failures[failure.at("cause")] = failure;
      // They read every field, and so find those that are damaged.
      summary_text(summary, {}, true);
      summary_page(summary);
    });
  }
  if (!is_complete)
    refuse_shard(shard.paths,
                 fmt::format("shard {}/{} has not finished; its command goes on from where it stopped",
                             shard.plan.shard.index, shard.plan.shard.count));
}

void check_belongs(const ShardFolder& shard, const ShardFolder& first) {
  std::string difference = shard.plan.difference_from(first.plan);
  if (difference.empty() && shard.plan.runs != first.plan.runs) difference = "--runs";
  if (difference.empty() && shard.plan.shard.count != first.plan.shard.count) difference = "number of shards";
  if (difference.empty()) return;
  refuse_shard(shard.paths, fmt::format("this shard is foreign: it has a different {} than {}", difference,
                                        first.paths.root.string()));
}

// By index.
std::map<std::uint32_t, ShardFolder> read_shards(const std::vector<std::string>& folders) {
  std::map<std::uint32_t, ShardFolder> shards;
  const ShardFolder* first = nullptr;
  for (const std::string& folder : folders) {
    const ShardFolder shard{{folder}, read_plan({folder})};
    if (first != nullptr) check_belongs(shard, *first);
    const auto [entry, is_new] = shards.try_emplace(shard.plan.shard.index, shard);
    if (!is_new)
      refuse_shard(shard.paths, fmt::format("shard {}/{} is given twice, here and as {}", entry->first,
                                            shard.plan.shard.count, entry->second.paths.root.string()));
    if (first == nullptr) first = &entry->second;
  }
  const std::uint32_t count = shards.begin()->second.plan.shard.count;
  std::vector<std::string> missing;
  for (std::uint32_t index = 0; index < count; ++index) {
    if (!shards.contains(index)) missing.push_back(fmt::format("{}/{}", index, count));
  }
  if (!missing.empty())
    throw scenarios::InputError(
        {}, fmt::format("{} missing: {}", missing.size() == 1 ? "a shard is" : "shards are",
                        base::join_words(missing)));
  for (auto& [index, shard] : shards) read_summary(shard);
  return shards;
}

void copy_whole(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::ifstream file(from, std::ios::binary);
  if (!file || !std::filesystem::is_regular_file(from))
    refuse_shard({from}, "this file of the campaign is missing or unreadable");
  traces::write_file(to, std::string(std::istreambuf_iterator<char>(file), {}));
}

}  // namespace

nlohmann::ordered_json merge_campaign(const std::vector<std::string>& shards, const std::string& folder) {
  const std::map<std::uint32_t, ShardFolder> parts = read_shards(shards);
  const auto holder_of = [&parts](std::uint64_t lane) -> const ShardFolder& {
    return parts.at(static_cast<std::uint32_t>(lane % parts.size()));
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
    copy_whole(holder_of(lane).paths.lane(lane), merged.lane(lane));
  SavedFailures saved;
  for (const auto& [cause, find] : harvest.finds) {
    const ShardFolder& finder = holder_of(find.run % plan.lanes);
    if (!finder.failures.contains(cause))
      refuse_shard(finder.paths, "its summary lacks the failure " + cause);
    saved[cause] = finder.failures.at(cause);
    if (!saved[cause]["capture"].is_null()) copy_whole(finder.paths.capture(cause), merged.capture(cause));
    copy_whole(finder.paths.failure(cause), merged.failure(cause));
  }
  return write_summary(merged, plan, scenario, harvest, saved, false);
}

}  // namespace rdmasim::analysis
