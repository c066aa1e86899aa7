#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/sweep/axis.h"
#include "analysis/sweep/sweep.h"
#include "cli/campaign_commands.h"
#include "cli/interrupts.h"
#include "cli/progress.h"
#include "scenarios/yaml/document.h"
#include "scenarios/yaml/source_text.h"

namespace rdmasim::cli {

Exit sweep(const CampaignArguments& arguments) {
  const RunArguments& run = arguments.run;
  scenarios::CommandFiles files(arguments.run.allows_exec);
  analysis::Plan plan{.scenario = scenarios::SourceText(files.read(run.file), run.file, true).text(),
                      .lanes = arguments.lanes,
                      .grid = analysis::Grid{analysis::read_axes(arguments.axes), run.overrides, run.seed},
                      .name = std::filesystem::path(run.file).filename(),
                      .seeds = arguments.seeds,
                      .shard = shard_of(arguments)};
  print_warnings(analysis::check_points(files, plan, run.file));
  analysis::CampaignOptions options = options_of(files, arguments);
  if (arguments.uses_slurm) return run_by_slurm(plan, options.folder, arguments);

  const InterruptGuard interrupts;
  std::optional<ProgressLine> progress(std::in_place);
  const std::uint64_t all = analysis::point_count(*plan.grid) * plan.seeds;
  const std::uint64_t own = (all + plan.shard.count - 1 - plan.shard.index) / plan.shard.count;
  options.on_progress = [&](std::uint64_t runs, std::size_t failures) {
    progress->update(fmt::format("{} of {} runs, {} failed", runs, own, failures));
  };
  const analysis::CampaignOutcome outcome =
      analysis::run_sweep(plan, run.file, options, arguments.keeps_flows);
  progress.reset();
  return report_campaign(outcome, run.json);
}

}  // namespace rdmasim::cli
