#include "analysis/campaign/shards.h"

#include <fmt/core.h>

#include <map>

#include "models/base/text.h"

namespace rdmasim::analysis {
namespace {

void read_final_summary(ShardFolder& shard) {
  bool is_complete = false;
  if (std::filesystem::exists(shard.paths.summary())) {
    read_campaign_file(shard.paths.summary(), [&](const nlohmann::ordered_json& summary) {
      is_complete = summary.at("complete");
      shard.summary = summary;
    });
  }
  if (!is_complete)
    refuse_path(shard.paths.root,
                fmt::format("shard {}/{} has not finished; its command goes on from where it stopped",
                            shard.plan.shard.index, shard.plan.shard.count));
}

void check_belongs(const ShardFolder& shard, const ShardFolder& first) {
  std::string difference = shard.plan.difference_from(first.plan);
  if (difference.empty() && shard.plan.runs != first.plan.runs) difference = "--runs";
  if (difference.empty() && shard.plan.seeds != first.plan.seeds) difference = "--seeds";
  if (difference.empty() && shard.plan.shard.count != first.plan.shard.count) difference = "number of shards";
  if (difference.empty()) return;
  refuse_path(shard.paths.root, fmt::format("this shard is foreign: it has a different {} than {}",
                                            difference, first.paths.root.string()));
}

}  // namespace

std::vector<ShardFolder> read_shards(const std::vector<std::string>& folders) {
  std::map<std::uint32_t, ShardFolder> shards;
  const ShardFolder* first = nullptr;
  for (const std::string& folder : folders) {
    const ShardFolder shard{{folder}, read_plan({folder})};
    if (first != nullptr) check_belongs(shard, *first);
    const auto [entry, is_new] = shards.try_emplace(shard.plan.shard.index, shard);
    if (!is_new)
      refuse_path(shard.paths.root, fmt::format("shard {}/{} is given twice, here and as {}", entry->first,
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
  std::vector<ShardFolder> in_order;
  for (const auto& [index, shard] : shards) read_final_summary(in_order.emplace_back(shard));
  return in_order;
}

}  // namespace rdmasim::analysis
