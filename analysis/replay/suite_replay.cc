#include "analysis/replay/suite_replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "backends/real/limits.h"
#include "backends/real/port_fit.h"
#include "backends/sim/simulation.h"
#include "models/base/environment_error.h"
#include "scenarios/language/loader.h"

namespace rdmasim::analysis {
namespace {

using scenarios::InputError;
using scenarios::Scenario;

// A folder may hold studies of whole fabrics, which would occupy one card for hours.
constexpr std::size_t kMostHostsOfSuite = 16;
constexpr std::uint64_t kMostBytesOfSuite = std::uint64_t{1} << 30;
constexpr std::uint64_t kMostConnectionsOfSuite = 256;
constexpr sim::Time kLongestRunOfSuite = sim::kMinute;

std::string at_line(const scenarios::Location& where, std::string_view message) {
  return where.line == 0 ? std::string(message) : fmt::format("line {}: {}", where.line, message);
}

NotRun because_of(const InputError& error, ReplayOutcome outcome) {
  std::string_view message = error.what();
  if (message.starts_with(backends::kDeviceRefusal)) message.remove_prefix(backends::kDeviceRefusal.size());
  return {outcome, at_line(error.where(), message)};
}

std::string too_large(std::string_view measure) {
  return fmt::format("it {}; replay it by itself", measure);
}

// These three return an empty string if there is no reason to skip the scenario.
std::string lack_of_port(const Scenario& scenario, const backends::ChosenPort& port) {
  const auto second_port = backends::find_use_of_second_port(scenario);
  if (second_port && !port.address.second)
    return at_line(*second_port, "a second port, but " + port.why_no_second_port);
  const auto large_mtu = backends::find_path_mtu_above(scenario, port.device.mtu);
  return large_mtu ? at_line(*large_mtu, fmt::format("a path MTU above the port's {}", port.device.mtu)) : "";
}

std::string lack_of_any_device(const Scenario& scenario) {
  for (const scenarios::Host& host : scenario.hosts) {
    for (const scenarios::Name& key : host.model_keys) {
      // A profile has limits too, which stand for the device's own.
      const bool is_of_scenario = key.where.file() == scenario.where.file();
      if (is_of_scenario && (key.text == "limits" || key.text == "pkeys"))
        return at_line(key.where, fmt::format("'{}', since a device keeps its own", key.text));
    }
  }
  // Linux's ucma drops the events of a request until the application has accepted it.
  const auto withdrawn = backends::find_withdrawn_request(scenario);
  return withdrawn
             ? at_line(*withdrawn, "a request that is withdrawn before its answer, which no program is told")
             : "";
}

// A simulated run tells how much a scenario does, and whether it makes sense on the device's transport.
std::string reason_from_rehearsal(const Scenario& scenario, std::uint64_t seed,
                                  std::string_view own_transport) {
  double bytes = 0;
  for (const scenarios::Flow& flow : scenario.flows) bytes += flow.shape->bytes();
  if (scenario.hosts.size() > kMostHostsOfSuite)
    return too_large(fmt::format("has more than {} hosts", kMostHostsOfSuite));
  if (bytes > static_cast<double>(kMostBytesOfSuite)) return too_large("moves more than 1 GiB");
  const scenarios::RunResult result = backends::simulate(scenario, seed);
  if (own_transport != scenario.network.transport_name() && !result.mishaps.empty())
    return fmt::format("line {}: this step needs 'transport: {}'", result.mishaps.front().line,
                       own_transport);
  if (result.metrics.bytes_delivered > kMostBytesOfSuite) return too_large("moves more than 1 GiB");
  if (result.metrics.connections > kMostConnectionsOfSuite)
    return too_large(fmt::format("makes more than {} connections", kMostConnectionsOfSuite));
  const bool is_long =
      result.metrics.sim_time_ns > static_cast<std::uint64_t>(kLongestRunOfSuite / sim::kNanosecond);
  return is_long ? too_large("takes more than a minute") : "";
}

std::variant<NotRun, Recording> record_one(scenarios::CommandFiles& files, const SuiteJob& job,
                                           const std::string& path) {
  const backends::DeviceFacts& device = job.options.port.device;
  Recording recording{.overrides = job.overrides, .device = device};
  Scenario scenario;
  try {
    recording.scenario_text = scenarios::SourceText(files.read(path), path, true).text();
    const scenarios::NodePtr document =
        scenarios::resolve_document(files, recording.scenario_text, path, job.overrides);
    recording.included = scenarios::files_included_in(document);
    scenario = scenarios::read_scenario(document);
  } catch (const InputError& error) {
    return because_of(error, ReplayOutcome::kInvalid);
  }
  const std::string own_transport(scenario.network.transport_name());
  try {
    backends::check_fit_for_device(scenario, false);
    scenario = backends::load_for_port(files, recording.scenario_text, path, job.overrides, device.transport,
                                       device.needs_grh);
  } catch (const InputError& error) {
    return because_of(error, ReplayOutcome::kSkipped);
  }
  scenario.goes_on_after_failures = true;
  recording.seed = job.seed.value_or(scenario.seed);
  std::string reason = lack_of_port(scenario, job.options.port);
  if (reason.empty()) reason = lack_of_any_device(scenario);
  if (reason.empty()) reason = reason_from_rehearsal(scenario, recording.seed, own_transport);
  if (!reason.empty()) return NotRun{ReplayOutcome::kSkipped, reason};
  try {
    const scenarios::RunResult result = backends::run_on_device(scenario, recording.seed, job.options);
    if (result.interrupted) return NotRun{ReplayOutcome::kBlocked, "the replay was interrupted"};
    if (result.rounding)
      return NotRun{ReplayOutcome::kSkipped, at_line(result.rounding->where, result.rounding->message)};
    recording.seen = observe(scenario, result);
    return recording;
  } catch (const base::EnvironmentError& error) {
    return NotRun{ReplayOutcome::kBlocked, error.what()};
  }
}

SuiteComparison::Row compare_one(const std::string& name, const Recording& recording) {
  try {
    SuiteComparison::Row row{.name = name, .comparison = compare(recording, name, false)};
    if (row.comparison.verdict() == base::Verdict::kInconclusive)
      return {name, ReplayOutcome::kSkipped, "it has no step whose outcome could be compared"};
    if (!row.comparison.known().empty()) row.outcome = ReplayOutcome::kKnown;
    if (row.comparison.first_different() != nullptr) row.outcome = ReplayOutcome::kDifferent;
    return row;
  } catch (const InputError& error) {
    return {name, ReplayOutcome::kInvalid, at_line(error.where(), error.what())};
  }
}

}  // namespace

SuiteRecording record_suite(scenarios::CommandFiles& files, const SuiteJob& job) {
  SuiteRecording suite{.device = job.options.port.device};
  for (const std::string& path : job.paths) {
    const std::string name = std::filesystem::path(path).lexically_relative(job.root).replace_extension();
    if (!job.options.keep_going()) {
      suite.entries.push_back({name, NotRun{ReplayOutcome::kBlocked, "the replay was interrupted"}});
      continue;
    }
    job.on_start(suite.entries.size(), name);
    suite.entries.push_back({name, record_one(files, job, path)});
  }
  return suite;
}

std::size_t SuiteComparison::count(ReplayOutcome outcome) const {
  return static_cast<std::size_t>(std::ranges::count(rows, outcome, &Row::outcome));
}

base::Verdict SuiteComparison::verdict() const {
  if (count(ReplayOutcome::kDifferent) > 0) return base::Verdict::kFail;
  const std::size_t agreed = count(ReplayOutcome::kSame) + count(ReplayOutcome::kKnown);
  const bool is_whole = agreed + count(ReplayOutcome::kSkipped) == rows.size();
  return agreed > 0 && is_whole ? base::Verdict::kPass : base::Verdict::kInconclusive;
}

SuiteComparison compare(const SuiteRecording& suite) {
  SuiteComparison comparison;
  for (const SuiteRecording::Entry& entry : suite.entries) {
    if (const auto* const not_run = std::get_if<NotRun>(&entry.run)) {
      comparison.rows.push_back({entry.name, not_run->outcome, not_run->reason});
    } else {
      comparison.rows.push_back(compare_one(entry.name, std::get<Recording>(entry.run)));
    }
  }
  return comparison;
}

}  // namespace rdmasim::analysis
