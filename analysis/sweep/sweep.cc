#include "analysis/sweep/sweep.h"

#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <set>

#include "analysis/parallel.h"
#include "analysis/plots/curves.h"
#include "analysis/report/flow_table.h"
#include "analysis/sweep/axis.h"
#include "analysis/sweep/flow_files.h"
#include "analysis/sweep/results.h"
#include "analysis/sweep/sweep_outputs.h"
#include "scenarios/language/included_files.h"
#include "scenarios/language/loader.h"
#include "scenarios/yaml/writer.h"

namespace rdmasim::analysis {
namespace {

using scenarios::InputError;

// Throws InputError.
scenarios::NodePtr document_at(scenarios::CommandFiles& files, const Plan& plan, const std::string& file,
                               std::uint64_t point) {
  const Grid& grid = *plan.grid;
  std::vector<std::string> overrides = grid.overrides;
  const std::vector<std::size_t> coordinates = coordinates_of(grid, point);
  for (std::size_t i = 0; i < grid.axes.size(); ++i)
    overrides.push_back(grid.axes[i].key + "=" + grid.axes[i].values[coordinates[i]]);
  return scenarios::resolve_document(files, plan.scenario, file, overrides);
}

// The loader labels every override as --set, so those of an axis are relabelled as --vary.
scenarios::Location as_given(const scenarios::Location& where, const Grid& grid) {
  for (const Grid::Axis& axis : grid.axes) {
    if (where.file().starts_with("--set " + axis.key + "="))
      return scenarios::Location::whole("--vary " + where.file().substr(std::string_view("--set ").size()));
  }
  return where;
}

// The scenario's name replaces its path, so that the reason is the same on every machine.
std::string reason_at(const scenarios::Location& where, const std::string& message, const Plan& plan,
                      const std::string& file) {
  const std::string place = as_given(where, *plan.grid).text();
  return fmt::format("{}: {}", where.file() == file ? plan.name + place.substr(file.size()) : place, message);
}

class Sweep {
 public:
  Sweep(const Plan& plan, const std::string& file, const CampaignOptions& options, bool keeps_flows)
      : plan_(plan),
        file_(file),
        options_(options),
        keeps_flows_(keeps_flows),
        folder_(options.folder, plan) {}

  CampaignOutcome run() {
    if (keeps_flows_) prepare_flow_folder(folder_);
    run_in_parallel(point_count(*plan_.grid) * plan_.seeds, options_.threads, [this](std::size_t index) {
      if (has_run(plan_, index / plan_.seeds, index % plan_.seeds))
        serve(index / plan_.seeds, index % plan_.seeds);
    });
    return write_sweep_outputs(folder_, plan_, owes_flows_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool keeps_going() const {
    return options_.keep_going() && (!options_.time_budget || Clock::now() - start_ < *options_.time_budget);
  }

  void serve(std::uint64_t point, std::uint64_t repeat) {
    const std::filesystem::path path = folder_.run(point, repeat);
    std::optional<SweepRun> run;
    if (std::filesystem::exists(path)) run = read_run(path);
    const bool lacks_flows = keeps_flows_ && run && !run->metrics.empty() &&
                             !(run->kept_flows && is_there(folder_.root / flow_file_name(point, repeat)));
    if (!run || lacks_flows) run = keeps_going() ? play_and_save(point, repeat) : std::nullopt;
    if (!run && lacks_flows) owes_flows_ = true;
    if (!run) return;
    const std::scoped_lock lock(counting_);
    failures_ += run->verdict == base::Verdict::kFail ? 1 : 0;
    options_.on_progress(++runs_, failures_);
  }

  // Returns nothing if the run was interrupted.
  std::optional<SweepRun> play_and_save(std::uint64_t point, std::uint64_t repeat) const {
    SweepRun run;
    nlohmann::ordered_json curves;
    const std::unique_ptr<traces::OutputFile> flow_file =
        keeps_flows_ ? create_flow_file(folder_, point, repeat) : nullptr;
    try {
      const scenarios::Scenario scenario =
          scenarios::read_scenario(document_at(folder_.files(), plan_, file_, point));
      run.seed = plan_.grid->first_seed.value_or(scenario.seed) + repeat;
      backends::Observers observers{
          .keep_going = [this](const backends::Progress& /*progress*/) { return keeps_going(); }};
      std::optional<FlowTable> flows;
      if (flow_file)
        observers.on_flow = std::bind_front(&FlowTable::add, &flows.emplace(scenario, *flow_file));
      const scenarios::RunResult result = backends::simulate(scenario, *run.seed, observers);
      if (result.interrupted) return std::nullopt;
      run.verdict = result.verdict();
      run.reason = first_complaint(scenario, result);
      for (const scenarios::MetricInfo& metric : scenarios::kMetrics)
        run.metrics.emplace_back(metric.of(result.metrics));
      run.sizes = size_slowdowns_of(result);
      run.figures = figures_of(scenario, result);
      run.kept_flows = keeps_flows_;
      if (repeat == 0) curves = curves_of(scenario, result);
    } catch (const InputError& error) {
      run.reason = reason_at(error.where(), error.what(), plan_, file_);
    } catch (const std::logic_error& defect) {
      run.reason = fmt::format("internal error: {}", defect.what());
    }
    nlohmann::ordered_json record = run_json(run);
    if (!curves.is_null()) record["curves"] = std::move(curves);
    folder_.write_state(folder_.run(point, repeat), campaign_file_text(record));
    if (run.kept_flows) flow_file->commit();
    return run;
  }

  std::string first_complaint(const scenarios::Scenario& scenario, const scenarios::RunResult& result) const {
    if (const auto* const offence = result.first_offence())
      return offence->accusation(scenario.name_of(offence->by));
    const std::vector<scenarios::Remark>& reasons =
        result.failures.empty() ? result.unproved : result.failures;
    return reasons.empty() ? "" : reason_at(reasons[0].where, reasons[0].message, plan_, file_);
  }

  const Plan& plan_;
  const std::string& file_;
  const CampaignOptions& options_;
  const bool keeps_flows_;
  const CampaignFolder folder_;
  std::atomic<bool> owes_flows_ = false;  // it was stopped before it could play some run again
  const Clock::time_point start_ = Clock::now();
  std::mutex counting_;  // guards the rest
  std::uint64_t runs_ = 0;
  std::size_t failures_ = 0;
};

void check_size(const Plan& plan, const scenarios::Location& where) {
  if (plan.seeds > kMostSweepRuns || point_count(*plan.grid) * plan.seeds > kMostSweepRuns)
    throw InputError(where, fmt::format("the grid and the seeds make more than {} runs", kMostSweepRuns));
}

}  // namespace

std::vector<scenarios::Remark> check_points(scenarios::CommandFiles& files, Plan& plan,
                                            const std::string& file) {
  check_size(plan, scenarios::Location::whole("--vary"));
  if (plan.grid->first_seed && std::ranges::count(plan.grid->axes, "seed", &Grid::Axis::key) > 0)
    throw InputError(scenarios::Location::whole("--seed"), "it would override the seeds of --vary");
  sim::Hash digest;
  std::optional<InputError> first_error;
  bool has_valid_point = false;
  std::vector<scenarios::Remark> warnings;
  std::set<std::string> files_seen;
  for (std::uint64_t point = 0; point < point_count(*plan.grid); ++point) {
    try {
      const scenarios::NodePtr document = document_at(files, plan, file, point);
      digest.add(scenarios::write_value(*document));
      bool names_new_file = false;
      for (const scenarios::IncludedFile& included : scenarios::files_included_in(document))
        names_new_file = files_seen.insert(included.name).second || names_new_file;
      if (has_valid_point && !names_new_file) continue;
      for (scenarios::Remark& warning : scenarios::read_scenario(document).warnings)
        warnings.push_back(std::move(warning));
      has_valid_point = true;
    } catch (const InputError& error) {
      if (!first_error) first_error = error;
    }
  }
  if (!has_valid_point) throw InputError(as_given(first_error->where(), *plan.grid), first_error->what());
  plan.grid->files_digest = digest.value();
  return warnings;
}

CampaignOutcome run_sweep(const Plan& plan, const std::string& file, const CampaignOptions& options,
                          bool keeps_flows) {
  return Sweep(plan, file, options, keeps_flows).run();
}

CampaignOutcome merge_sweep(const std::vector<ShardFolder>& parts, const OutputFolder& folder) {
  Plan plan = parts.front().plan;
  plan.shard = {};
  check_size(plan, scenarios::Location::whole(parts.front().paths.plan()));
  const CampaignFolder merged(folder, plan);
  bool has_flow_folder = false;
  for (std::uint64_t index = 0; index < point_count(*plan.grid) * plan.seeds; ++index) {
    const CampaignPaths& shard = parts[index % parts.size()].paths;
    const std::uint64_t point = index / plan.seeds;
    const std::uint64_t repeat = index % plan.seeds;
    const SweepRun run = read_run(shard.run(point, repeat));  // throws if it is damaged
    if (run.kept_flows && is_there(shard.root / flow_file_name(point, repeat))) {
      if (!has_flow_folder) prepare_flow_folder(merged);
      has_flow_folder = true;
      copy_flow_file(shard, merged, point, repeat);
    }
    merged.write_state(merged.run(point, repeat), campaign_file_bytes(shard.run(point, repeat)));
  }
  return write_sweep_outputs(merged, plan, false);
}

}  // namespace rdmasim::analysis
