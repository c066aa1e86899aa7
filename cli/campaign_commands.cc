#include "cli/campaign_commands.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/campaign/campaign.h"
#include "analysis/campaign/merge.h"
#include "analysis/campaign/slurm.h"
#include "analysis/campaign/summary.h"
#include "analysis/fuzz/baseline.h"
#include "analysis/fuzz/planning.h"
#include "analysis/sweep/sweep.h"
#include "cli/console.h"
#include "cli/flag_values.h"
#include "cli/interrupts.h"
#include "cli/progress.h"
#include "cli/real_arguments.h"
#include "models/base/number.h"
#include "models/base/text.h"
#include "scenarios/language/loader.h"
#include "scenarios/yaml/document.h"
#include "scenarios/yaml/writer.h"

namespace rdmasim::cli {
namespace {

analysis::SearchRequest request_of(const CampaignArguments& arguments) {
  analysis::SearchRequest request{.is_exhaustive = arguments.is_exhaustive,
                                  .is_on_wire = arguments.run.backend == "wire",
                                  .scenario_file = arguments.run.file,
                                  .lanes = arguments.lanes,
                                  .shard = shard_of(arguments),
                                  .runs = arguments.runs,
                                  .has_time_budget = !arguments.time.empty(),
                                  .seed = arguments.run.seed,
                                  .classes = arguments.classes,
                                  .mutates = arguments.mutates,
                                  .max_faults = arguments.max_faults};
  for (const std::string& delay : arguments.delays)
    request.delays.push_back(positive_time("--delays", delay));
  return request;
}

std::unique_ptr<analysis::Runner> runner_of(const CampaignArguments& arguments,
                                            const scenarios::NodePtr& document) {
  check_backend_flags(arguments.run);
  if (arguments.run.backend != "wire") return std::make_unique<analysis::Runner>();
  if (arguments.uses_slurm || arguments.threads > 1)
    refuse_flag(arguments.uses_slurm ? "--slurm" : "--jobs", "a real peer is given one history at a time");
  RunArguments run = arguments.run;
  if (run.timeout.empty()) run.timeout = "10s";
  auto runner = std::make_unique<analysis::WireRunner>(wire_options(run, scenarios::read_scenario(document)));
  // Loading now reports what the wire backend cannot do, with its location in the user's file.
  runner->load(document);
  return runner;
}

analysis::OutputFolder output_folder(scenarios::CommandFiles& files, const std::string& path) {
  return {path, files, [](const scenarios::Remark& warning) { print_warnings({warning}); }};
}

analysis::CampaignOutcome run_here(const analysis::Plan& plan, analysis::Runner& runner,
                                   analysis::CampaignOptions options) {
  const InterruptGuard interrupts;
  ProgressLine progress;
  options.on_progress = [&](std::uint64_t runs, std::size_t failures) {
    const std::string of = plan.runs ? fmt::format(" of {}", *plan.runs / plan.shard.count) : "";
    progress.update(fmt::format("{}{} runs, {}", runs, of, base::counted(failures, "distinct failure")));
  };
  return analysis::run_campaign(plan, runner, options);
}

}  // namespace

analysis::Shard shard_of(const CampaignArguments& arguments) {
  analysis::Shard shard;
  if (!arguments.shard.empty()) {
    const std::size_t slash = arguments.shard.find('/');
    const auto index = base::number_in<decltype(shard.index)>(arguments.shard.substr(0, slash));
    const auto count = base::number_in<decltype(shard.count)>(arguments.shard.substr(slash + 1));
    if (slash == std::string::npos || !index || !count || *index >= *count)
      refuse_flag("--shard", "expected I/N with I from 0 to N - 1, such as 0/4, but got " +
                                 scenarios::quoted(arguments.shard));
    shard = {.index = *index, .count = *count};
  }
  if ((arguments.uses_slurm ? arguments.shards : shard.count) > arguments.lanes)
    refuse_flag(arguments.uses_slurm ? "--shards" : "--shard",
                fmt::format("shards take whole lanes, and there are {}; give more --lanes", arguments.lanes));
  return shard;
}

analysis::CampaignOptions options_of(scenarios::CommandFiles& files, const CampaignArguments& arguments) {
  analysis::CampaignOptions options{.folder = output_folder(files, arguments.out),
                                    .threads = thread_count(arguments.threads)};
  if (!arguments.time.empty())
    options.time_budget =
        std::chrono::nanoseconds(positive_time("--time", arguments.time) / sim::kNanosecond);
  options.keep_going = InterruptGuard::none_caught;
  return options;
}

Exit report_campaign(const analysis::CampaignOutcome& outcome, bool json) {
  if (json) {
    print_json(outcome.json);
  } else {
    print(outcome.text);
  }
  return InterruptGuard::none_caught() ? exit_for(outcome.verdict) : exit_by_signal();
}

Exit run_by_slurm(const analysis::Plan& plan, const analysis::OutputFolder& folder,
                  const CampaignArguments& arguments) {
  for (const std::string& flag : arguments.sbatch_flags) {
    if (flag.starts_with("--array") || flag.starts_with("-a"))
      refuse_flag("--sbatch", "the array follows from --shards, and --throttle limits how many run at once");
  }
  // The number of shards changes no result.
  const std::uint32_t shards = std::min(arguments.shards, analysis::largest_slurm_array());
  if (shards < arguments.shards)
    print_diagnostic(fmt::format(
        "warning: this cluster's job arrays hold {} tasks, so {} shards share the work", shards, shards));
  const analysis::SlurmJobs jobs = analysis::submit_to_slurm(
      plan, folder,
      {arguments.run.file, arguments.axes, arguments.delays, arguments.time, arguments.threads, shards,
       arguments.sbatch_flags, arguments.keeps_flows, arguments.throttle});
  if (arguments.run.json) {
    print_json(
        {{"format", kJsonFormat}, {"array_job", jobs.array}, {"merge_job", jobs.merge}, {"shards", shards}});
  } else {
    print(fmt::format("Job {} runs {}, and job {} then merges them into {}\nTheir logs are in {}\n",
                      jobs.array, base::counted(shards, "shard"), jobs.merge, base::printable(arguments.out),
                      base::printable(jobs.logs.string())));
  }
  return Exit::kHeld;
}

std::vector<std::string> fault_class_names() {
  std::vector<std::string> names;
  for (const auto& kind : analysis::kFaultClasses) names.emplace_back(kind.name);
  return names;
}

Exit search(const CampaignArguments& arguments) {
  const RunArguments& run = arguments.run;
  scenarios::CommandFiles files(run.allows_exec);
  const scenarios::NodePtr as_given =
      scenarios::resolve_document(files, files.read(run.file), run.file, run.overrides);
  print_warnings(scenarios::read_scenario(as_given).warnings);
  const scenarios::NodePtr document = analysis::searchable(as_given);
  const std::unique_ptr<analysis::Runner> runner = runner_of(arguments, document);
  const analysis::Plan plan = analysis::plan_search(request_of(arguments), document);
  analysis::CampaignOptions options = options_of(files, arguments);
  if (runner->is_real()) {
    options.threads = 1;
  } else {
    analysis::check_steps_succeed(as_given);
  }
  if (arguments.uses_slurm) return run_by_slurm(plan, options.folder, arguments);
  return report_campaign(run_here(plan, *runner, options), run.json);
}

Exit merge(const std::vector<std::string>& shards, const std::string& out, bool json) {
  const std::vector<analysis::ShardFolder> parts = analysis::read_shards(shards);
  scenarios::CommandFiles files;
  const analysis::OutputFolder folder = output_folder(files, out);
  return report_campaign(parts.front().plan.grid ? analysis::merge_sweep(parts, folder)
                                                 : analysis::merge_campaign(parts, folder),
                         json);
}

}  // namespace rdmasim::cli
