#include "analysis/suites/suite.h"

#include <fmt/core.h>
#include <chrono>
#include <filesystem>
#include <optional>
#include <thread>

#include "analysis/parallel.h"
#include "analysis/suites/golden.h"
#include "backends/sim/simulation.h"
#include "models/base/text.h"
#include "scenarios/language/loader.h"
#include "scenarios/yaml/document.h"

namespace rdmasim::analysis {
namespace {

// Says why a case of conformance is not for this device or this transport, or nothing.
std::string why_unfit(scenarios::CommandFiles& files, const std::string& path,
                      const scenarios::Scenario& as_written, const SuiteOptions& options) {
  const scenarios::NodePtr network =
      scenarios::resolve_document(files, files.read(path), path, options.overrides)->find("network");
  const scenarios::NodePtr transport = network ? network->find("transport") : nullptr;
  const bool is_set_to_iwarp = transport && base::lower_case(transport->text) == "iwarp";
  const bool is_for_iwarp = as_written.network.iwarp;
  if (is_set_to_iwarp != is_for_iwarp || (options.peer && options.peer->speaks_iwarp != is_for_iwarp))
    return is_for_iwarp ? "it is for iWARP" : "it is for RoCE";
  const fabric::NodeId device = as_written.conformance->device;
  if (!options.peer || options.peer->model != as_written.name_of(device)) return "";
  return fmt::format("the device must be rping's {}, with --host {}", as_written.name_of(device),
                     as_written.name_of(1 - device));
}

// One scenario with its golden trace. These throw InputError.
class SuiteCase {
 public:
  SuiteCase(scenarios::CommandFiles& files, const SuiteOptions& options, CaseResult& result)
      : files_(files), options_(options), result_(result), golden_path_(golden_path_of(result.file)) {
    files.protect(golden_path_);
    const bool may_be_unfit = options.peer || !options.overrides.empty();
    if (may_be_unfit && scenarios::parse_yaml(files.read(result.file), result.file)->find("conformance")) {
      scenario_ = scenarios::load_scenario(files, result.file);
      result.why_skipped = why_unfit(files, result.file, scenario_, options);
    }
    if (result.why_skipped.empty())
      scenario_ = scenarios::load_scenario(files, result.file, options.overrides);
    if (scenario_.conformance) result.clause = scenario_.conformance->clause;
    if (may_be_unfit) return;
    std::error_code unreadable;
    if (std::filesystem::symlink_status(golden_path_, unreadable).type() !=
        std::filesystem::file_type::not_found)
      stored_ = read_golden(files.read(golden_path_), golden_path_, options.update);
  }

  void run() {
    if (!result_.why_skipped.empty()) return;
    std::optional<TraceRecorder> recorder;
    backends::Observers observers;
    if (stored_ || options_.update)
      observers.taps.push_back(&recorder.emplace(options_.update ? kGoldenFormat : stored_->format));
    observers.keep_going = [this](const backends::Progress& /*now*/) { return options_.keep_going(); };
    const scenarios::RunResult run =
        options_.peer ? face_peer(observers) : backends::simulate(scenario_, scenario_.seed, observers);
    if (run.interrupted) return;
    for (const scenarios::RunResult::Violation& violation : run.violations) {
      if (violation.expected) continue;
      result_.failures.push_back(
          {scenarios::Location::whole(result_.file), violation.accusation(scenario_.name_of(violation.by))});
    }
    result_.failures.insert(result_.failures.end(), run.failures.begin(), run.failures.end());
    result_.unproved = run.unproved;
    result_.warnings = run.warnings;
    // Only a run that has passed may become the golden trace.
    if (options_.update && run.passed()) update_golden(recorder->finish(scenario_.host_names(), run));
    if (!options_.update && stored_) compare_with_golden(recorder->finish(scenario_.host_names(), run));
    result_.outcome = !result_.failures.empty() ? CaseResult::Outcome::kFail
                      : run.passed()            ? CaseResult::Outcome::kPass
                                                : CaseResult::Outcome::kInconclusive;
    if (result_.outcome != CaseResult::Outcome::kInconclusive || run.why_skipped.empty()) return;
    result_.outcome = CaseResult::Outcome::kSkipped;
    result_.why_skipped = run.why_skipped;
  }

 private:
  scenarios::RunResult face_peer(const backends::Observers& observers) {
    const backends::WireOptions wire = options_.peer->options_for(scenario_);
    backends::prepare_for_wire(scenario_, wire);
    scenarios::RunResult run = backends::run_on_wire(scenario_, scenario_.seed, wire, observers);
    if (!scenario_.conformance || run.verdict() != base::Verdict::kInconclusive || !run.why_skipped.empty())
      return run;
    // The case before may have ended rping, which then needs a moment to start again.
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return backends::run_on_wire(scenario_, scenario_.seed, wire, observers);
  }

  void update_golden(const Trace& trace) {
    GoldenFile fresh = golden_file_of(trace);
    if (stored_) carry_over_comments(*stored_, fresh);
    const std::string text = golden_text(fresh);
    const bool is_same = stored_ && text == files_.read(golden_path_);
    if (!is_same) files_.update(golden_path_, text);
    result_.golden = is_same ? CaseResult::Golden::kSame : CaseResult::Golden::kWritten;
  }

  // A trace of format 1 may record losses and ties that are now decided in another way.
  bool holds_as_release_1_ran_it() {
    scenario_.network.runs_as_release_1 = true;
    TraceRecorder recorder(stored_->format);
    const auto keep_going = [this](const backends::Progress& /*now*/) { return options_.keep_going(); };
    const scenarios::RunResult run =
        backends::simulate(scenario_, scenario_.seed, {.taps = {&recorder}, .keep_going = keep_going});
    return compare_golden(*stored_, recorder.finish(scenario_.host_names(), run)).empty();
  }

  void compare_with_golden(const Trace& trace) {
    std::vector<GoldenDifference> differences = compare_golden(*stored_, trace);
    if (!differences.empty() && stored_->format == 1 && holds_as_release_1_ran_it()) differences.clear();
    result_.golden = differences.empty() ? CaseResult::Golden::kSame : CaseResult::Golden::kDiffers;
    for (const GoldenDifference& difference : differences)
      result_.failures.push_back(
          {{scenarios::Location::whole(golden_path_).source, difference.line, 1}, difference.message});
  }

  scenarios::CommandFiles& files_;
  const SuiteOptions& options_;
  CaseResult& result_;
  scenarios::Scenario scenario_;
  const std::string golden_path_;
  std::optional<GoldenFile> stored_;
};

}  // namespace

std::vector<CaseResult> run_suite(scenarios::CommandFiles& files, const SuiteFiles& suite,
                                  const SuiteOptions& options) {
  std::vector<CaseResult> results(suite.scenarios.size());
  // These are set only with a real peer, which gets one scenario at a time.
  bool has_heard_peer = false;
  std::string why_lost;
  run_in_parallel(results.size(), options.peer ? 1 : options.threads, [&](std::size_t index) {
    CaseResult& result = results[index];
    result.file = suite.scenarios[index];
    if (!options.keep_going()) return;
    const auto start = std::chrono::steady_clock::now();
    try {
      SuiteCase one(files, options, result);
      if (why_lost.empty()) one.run();
      if (options.peer) has_heard_peer = has_heard_peer || result.outcome != CaseResult::Outcome::kSkipped;
    } catch (const base::EnvironmentError& silence) {
      // The results so far are worth keeping, and each further scenario would only wait as long.
      if (!has_heard_peer) throw;
      why_lost = silence.what();
    } catch (const scenarios::InputError& error) {
      result.outcome = CaseResult::Outcome::kError;
      result.failures.push_back({error.where(), error.what()});
    }
    if (!why_lost.empty() && result.outcome == CaseResult::Outcome::kSkipped && result.why_skipped.empty()) {
      result.outcome = CaseResult::Outcome::kInconclusive;
      result.unproved.push_back({scenarios::Location::whole(result.file), "the peer is lost: " + why_lost});
    }
    result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (options.on_done) options.on_done();
  });
  for (const scenarios::Remark& stray : suite.strays)
    results.push_back(
        {.file = stray.where.file(), .outcome = CaseResult::Outcome::kInconclusive, .unproved = {stray}});
  return results;
}

}  // namespace rdmasim::analysis
