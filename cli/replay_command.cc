#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "analysis/suites/suite_files.h"
#include "cli/flag_values.h"
#include "cli/interrupts.h"
#include "cli/library.h"
#include "cli/progress.h"
#include "cli/real_arguments.h"
#include "cli/replay_report.h"
#include "models/base/text.h"
#include "scenarios/language/loader.h"
#include "traces/output_file.h"

namespace rdmasim::cli {
namespace {

using analysis::Recording;
using analysis::ReplayOutcome;
using analysis::SuiteRecording;
using scenarios::InputError;

// The scenarios of a group of the library keep the names that they have there.
std::string root_of_names(const std::string& folder) {
  const std::filesystem::path parent = std::filesystem::path(folder).parent_path();
  return is_library_folder(parent) ? parent.string() : folder;
}

std::unique_ptr<traces::OutputFile> file_to_save(scenarios::CommandFiles& files,
                                                 const RunArguments& arguments) {
  return arguments.save.empty() ? nullptr : files.create("--save", arguments.save);
}

// Returns nothing if the run was interrupted.
std::optional<Recording> record(const RunArguments& arguments) {
  scenarios::CommandFiles files(arguments.allows_exec);
  // The files are checked first, so that a mistake in --save is reported even on a machine with no device.
  scenarios::load_scenario(files, arguments.file, arguments.overrides);
  const std::unique_ptr<traces::OutputFile> file = file_to_save(files, arguments);
  DeviceJob job = prepare_device_job(files, arguments);
  job.scenario.goes_on_after_failures = true;
  const scenarios::RunResult result = backends::run_on_device(job.scenario, job.seed, job.options);
  if (result.interrupted) return std::nullopt;
  print_warnings(result.warnings);
  Recording recording{job.text,
                      arguments.overrides,
                      job.seed,
                      arguments.host.empty() ? std::nullopt : std::optional(arguments.host),
                      job.options.port.device,
                      analysis::observe(job.scenario, result),
                      job.included};
  if (file) file->commit(analysis::write_recording(recording));
  return recording;
}

SuiteRecording record_folder(const RunArguments& arguments) {
  if (!arguments.host.empty())
    refuse_flag("--host", "a folder is replayed with all hosts in one process; name one scenario");
  // A scenario with programs is read only to be skipped, since no device can run it.
  scenarios::CommandFiles files(true);
  const analysis::SuiteFiles found = analysis::find_suite_files(files, {arguments.file});
  analysis::protect_suite_files(files, found);
  const std::unique_ptr<traces::OutputFile> file = file_to_save(files, arguments);
  ProgressLine progress;
  SuiteRecording suite = analysis::record_suite(
      files, {found.scenarios, root_of_names(arguments.file), arguments.overrides, arguments.seed,
              open_device(arguments), [&](std::size_t index, const std::string& name) {
                progress.update(
                    fmt::format("{} of {}: {}", index + 1, found.scenarios.size(), base::printable(name)));
              }});
  suite.version = RDMASIM_VERSION;
  if (file) file->commit(analysis::write_recording(suite));
  return suite;
}

template <class AnyComparison>
void print_comparison(const AnyComparison& comparison, const backends::DeviceFacts& device, bool json) {
  if (json) {
    print_json(replay_json(comparison, device));
  } else {
    print(replay_text(comparison, device));
  }
}

Exit report_on(Recording recording, const RunArguments& arguments) {
  if (!arguments.profile.empty()) recording.device.profile = arguments.profile;
  const analysis::Comparison comparison = analysis::compare(recording, arguments.file, arguments.allows_exec);
  print_comparison(comparison, recording.device, arguments.json);
  return exit_for(comparison.verdict());
}

Exit report_on(SuiteRecording suite, const RunArguments& arguments) {
  if (!arguments.profile.empty()) suite.device.profile = arguments.profile;
  for (SuiteRecording::Entry& entry : suite.entries) {
    if (auto* const recording = std::get_if<Recording>(&entry.run)) recording->device = suite.device;
  }
  const analysis::SuiteComparison comparison = analysis::compare(suite);
  print_comparison(comparison, suite.device, arguments.json);
  if (!InterruptGuard::none_caught()) return exit_by_signal();
  if (comparison.verdict() != base::Verdict::kInconclusive) return exit_for(comparison.verdict());
  if (comparison.count(ReplayOutcome::kBlocked) > 0) return Exit::kEnvironment;
  return comparison.count(ReplayOutcome::kInvalid) > 0 ? Exit::kBadInput : Exit::kUnproved;
}

}  // namespace

Exit replay(RunArguments arguments) {
  const InterruptGuard interrupts;
  arguments.backend = "verbs";
  if (arguments.device.empty() && arguments.file.ends_with(".json")) {
    if (arguments.seed || !arguments.overrides.empty() || !arguments.save.empty())
      throw InputError({}, "a saved replay is compared as it was run, with no --seed, --set or --save");
    scenarios::CommandFiles files;
    return std::visit([&arguments](auto saved) { return report_on(std::move(saved), arguments); },
                      analysis::read_recording(files, arguments.file));
  }
  if (arguments.device.empty())
    throw InputError({}, "replay needs --device NAME, or a .json file that --save has written");
  check_backend_flags(arguments);
  std::error_code missing;
  if (std::filesystem::is_directory(arguments.file, missing))
    return report_on(record_folder(arguments), arguments);
  std::optional<Recording> recording = record(arguments);
  return recording ? report_on(std::move(*recording), arguments) : exit_by_signal();
}

}  // namespace rdmasim::cli
