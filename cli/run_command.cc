#include <fmt/core.h>
#include <algorithm>
#include <optional>

#include "analysis/replay/repeat_check.h"
#include "analysis/report/run_files.h"
#include "backends/sim/simulation.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/flag_values.h"
#include "cli/interrupts.h"
#include "cli/progress.h"
#include "cli/real_arguments.h"
#include "cli/reports.h"
#include "models/base/number.h"
#include "models/base/text.h"
#include "scenarios/language/loader.h"
#include "traces/ladder.h"

namespace rdmasim::cli {
namespace {

traces::Ladder::Options ladder_options(const RunArguments& arguments) {
  const auto shows = [&show = arguments.show](std::string_view what) {
    return std::any_of(show.begin(), show.end(),
                       [what](const std::string& item) { return item == what || item == "all"; });
  };
  return {.full = arguments.ladder == "full",
          .firmware = shows("firmware"),
          .cqes = shows("cqes"),
          .events = shows("events"),
          .states = shows("states"),
          .calls = shows("calls")};
}

analysis::RunFiles::Request files_asked_for(const RunArguments& arguments,
                                            const scenarios::Scenario& scenario) {
  traces::CaptureScope scope{.snap_length = arguments.snap_length};
  if (!arguments.tap.empty()) scope.host = host_named(scenario, "--tap", arguments.tap);
  if (!arguments.link.empty()) scope.link = link_named(scenario, "--link", arguments.link);
  if (!arguments.series.empty() && scenario.watch.is_empty())
    refuse_flag("--series", "the scenario watches no port; add, say, --set 'watch=[{to: h0}]'");
  return {arguments.pcap, arguments.report,         arguments.flows, arguments.series,
          scope,          arguments.reports_packets};
}

std::optional<programs::Debugging> debugging_asked_for(const RunArguments& arguments,
                                                       const scenarios::Scenario& scenario) {
  if (arguments.gdb_host.empty()) return std::nullopt;
  programs::Debugging debugging{.host = host_named(scenario, "--gdb", arguments.gdb_host)};
  if (!scenario.hosts[debugging.host].runs_programs) refuse_flag("--gdb", "that host runs no program");
  const std::optional<std::uint64_t> frame =
      arguments.gdb_at.empty() ? 0 : base::number_in<std::uint64_t>(arguments.gdb_at);
  debugging.frame = frame.value_or(0);
  if (!frame) debugging.time = positive_time("--gdb-at", arguments.gdb_at);
  debugging.announce = [](pid_t pid, const std::string& program) {
    print_diagnostic(
        fmt::format("{} is paused. In another terminal, run: gdb -p {}", base::printable(program), pid));
  };
  return debugging;
}

void compare_with_second_run(const scenarios::Scenario& scenario, const analysis::Transcript& first,
                             const backends::Observers& observers, scenarios::RunResult& result) {
  analysis::Transcript second(scenario);
  const scenarios::RunResult again = backends::simulate(
      scenario, result.seed,
      {.timelines = {&second}, .keep_going = observers.keep_going, .threads = observers.threads});
  result.interrupted = again.interrupted;
  std::string difference = first.difference_from(second);
  if (difference.empty() && again.digest != result.digest) difference = "their calls have different results";
  if (!difference.empty() && !again.interrupted)
    result.failures.push_back({scenario.where, "the same seed gives two different runs: " + difference});
}

Exit report_run(const RunArguments& arguments, const scenarios::Scenario& scenario,
                const scenarios::RunResult& result, const traces::Ladder* ladder) {
  if (arguments.json) {
    print_json_report(scenario, result);
  } else {
    std::string description = scenario.description;
    std::replace(description.begin(), description.end(), '\n', ' ');
    if (!description.empty()) print(base::printable(description) + "\n\n");
    if (ladder != nullptr) print(ladder->render() + "\n");
    print(text_report(scenario, result));
  }
  if (result.interrupted) return exit_by_signal();
  return exit_for(result.verdict());
}

Exit run_on_device(scenarios::CommandFiles& inputs, const RunArguments& arguments) {
  DeviceJob job = prepare_device_job(inputs, arguments);
  analysis::RunFiles files(inputs, files_asked_for(arguments, job.scenario), job.scenario);
  job.options.on_flow = files.flow_listener();
  const InterruptGuard interrupts;
  const scenarios::RunResult result = backends::run_on_device(job.scenario, job.seed, job.options);
  files.finish(result);
  return report_run(arguments, job.scenario, result, nullptr);
}

}  // namespace

Exit run(const RunArguments& arguments) {
  check_backend_flags(arguments);
  if (arguments.backend != "sim" && (arguments.runs_twice || !arguments.gdb_host.empty()))
    refuse_flag(arguments.runs_twice ? "--twice" : "--gdb", "that is only for simulated runs");
  scenarios::CommandFiles inputs(arguments.allows_exec);
  return arguments.backend == "verbs" ? run_on_device(inputs, arguments) : run_scenario(inputs, arguments);
}

Exit run_scenario(scenarios::CommandFiles& inputs, const RunArguments& arguments) {
  scenarios::Scenario scenario = scenarios::load_scenario(inputs, arguments.file, arguments.overrides);
  std::optional<backends::WireOptions> wire;
  if (arguments.backend == "wire")
    backends::prepare_for_wire(scenario, wire.emplace(wire_options(arguments, scenario)));

  backends::Observers observers{.reads_lists = arguments.json, .threads = thread_count(arguments.threads)};
  traces::Ladder ladder([&scenario](fabric::NodeId node) { return scenario.name_of(node); },
                        ladder_options(arguments));
  const bool draws_ladder = !arguments.json && arguments.ladder != "none";
  if (draws_ladder) observers.timelines.push_back(&ladder);
  analysis::RunFiles files(inputs, files_asked_for(arguments, scenario), scenario);
  files.attach(observers);
  const std::optional<programs::Debugging> debugging = debugging_asked_for(arguments, scenario);
  if (debugging) observers.debugging = &*debugging;
  analysis::Transcript transcript(scenario);
  if (arguments.runs_twice) observers.timelines.push_back(&transcript);

  const InterruptGuard interrupts;
  std::optional<ProgressLine> progress(std::in_place);
  observers.keep_going = [&](const backends::Progress& now) {
    progress->update(now);
    return InterruptGuard::none_caught() && !files.has_failed();
  };
  const std::uint64_t seed = arguments.seed.value_or(scenario.seed);
  scenarios::RunResult result = wire ? backends::run_on_wire(scenario, seed, *wire, observers)
                                     : backends::simulate(scenario, seed, observers);
  if (arguments.runs_twice && !result.interrupted)
    compare_with_second_run(scenario, transcript, observers, result);
  progress.reset();
  files.finish(result);
  return report_run(arguments, scenario, result, draws_ladder ? &ladder : nullptr);
}

}  // namespace rdmasim::cli
