#include "scenarios/run/expectations.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "scenarios/run/event_log.h"

namespace rdmasim::scenarios {
namespace {

template <class T>
std::string describe_bounds(const Bounds<T>& bounds) {
  if (bounds.min == bounds.max) return fmt::format("{}", *bounds.min);
  if (bounds.min && bounds.max) return fmt::format("from {} to {}", *bounds.min, *bounds.max);
  return bounds.min ? fmt::format("at least {}", *bounds.min) : fmt::format("at most {}", *bounds.max);
}

// A host that comes back from a crash has its old QP numbers. If its steps also fix its PSNs, nothing tells
// the packets of its last life from new ones.
bool may_take_packets_again(const Host& host) {
  const auto comes_back = [](const TimedFault& crash) { return crash.duration != sim::kNever; };
  if (std::ranges::none_of(host.crashes, comes_back) || !host.steps) return false;
  bool fixes_psns = false;
  for_each_step(*host.steps, [&fixes_psns](const Step& step) {
    const auto* const pair = std::get_if<PairStep>(&step.action);
    fixes_psns = fixes_psns || std::holds_alternative<ModifyQpStep>(step.action) ||
                 (pair != nullptr && pair->settings.has(verbs::attr::kSqPsn | verbs::attr::kRqPsn));
  });
  return fixes_psns;
}

void judge_count(const Expectations::Count& count, RunResult& result) {
  const std::uint64_t got =
      count.kind ? result.packet_counts[static_cast<std::size_t>(*count.kind)] : result.metrics.packets_sent;
  if (count.bounds.hold(got)) return;
  const std::string_view name = count.kind ? base::name_of(wire::kPacketKinds, *count.kind) : "all packets";
  result.failures.push_back({count.where, fmt::format("count of {}: expected {}, got {}", name,
                                                      describe_bounds(count.bounds), got)});
}

void judge_slowdown(const Expectations::Slowdown& expected, RunResult& result) {
  const std::vector<SizeBin>& bins = result.slowdown_by_size;
  const SizeBin* bin = bins.empty() ? nullptr : &bins[bin_holding(bins, static_cast<double>(expected.size))];
  if (bin == nullptr || bin->slowdowns.count() == 0) {
    result.failures.push_back(
        {expected.where,
         fmt::format("slowdown has no samples: no traffic flow {}completed on a simulated path",
                     bin == nullptr ? "" : "of " + bin->label() + " ")});
    return;
  }
  for (const auto& [figure, bounds] : expected.figures) {
    if (bounds.hold(figure->of(*bin))) continue;
    result.failures.push_back(
        {expected.where, fmt::format("{} slowdown of flows of {}: expected {}, got {}", figure->name,
                                     bin->label(), describe_bounds(bounds), figure->of(*bin))});
  }
}

void judge_job(const Expectations::JobBounds& expected, RunResult& result) {
  const RunResult::JobOutcome& job =
      *std::ranges::lower_bound(result.jobs, expected.job, {}, &RunResult::JobOutcome::job);
  const auto fail = [&](std::string_view what, const std::string& wanted, const auto& got) {
    result.failures.push_back({expected.name.where, fmt::format("{} of {}: expected {}, got {}", what,
                                                                quoted(expected.name.text), wanted, got)});
  };
  if (!job.succeeded()) return fail("the outcome", "SUCCESS", job.outcome);
  if (!expected.time.hold(job.duration)) {
    const auto in_ns = [](std::optional<sim::Time> time) {
      return time ? std::optional(static_cast<double>(*time) / sim::kNanosecond) : std::nullopt;
    };
    fail("the time in ns", describe_bounds<double>({in_ns(expected.time.min), in_ns(expected.time.max)}),
         *in_ns(job.duration));
  }
  if (!expected.bus_bandwidth.hold(job.bus_bandwidth_gbps()))
    fail("bus_bandwidth_gbps", describe_bounds(expected.bus_bandwidth), job.bus_bandwidth_gbps());
}

void judge_firmware(const Scenario& scenario, const Expectations::Firmware& expected, RunResult& result) {
  std::size_t found = 0;
  std::vector<std::string> since;
  for (const RunResult::Command& command : result.firmware) {
    if (command.host != expected.host || found == expected.commands.size()) continue;
    if (command.opcode == expected.commands[found]) {
      ++found;
      since.clear();
    } else if (since.size() < 20) {
      since.push_back(hca::command_name(command.opcode));
    }
  }
  if (found == expected.commands.size()) return;
  const std::string after = found == 0 ? "" : " after " + hca::command_name(expected.commands[found - 1]);
  result.failures.push_back(
      {expected.where, fmt::format("firmware of {}: expected {}{}, got {}", scenario.name_of(expected.host),
                                   hca::command_name(expected.commands[found]), after,
                                   since.empty() ? "nothing more" : base::join_words(since))});
}

void judge_port(const Scenario& scenario, const Expectations::Port& bound, RunResult& result) {
  const std::vector<WatchedPort>& watched = scenario.watch.ports;
  const auto index = static_cast<std::size_t>(std::ranges::find(watched, bound.port) - watched.begin());
  const std::optional<PortFigures>& figures = result.series.ports.at(index).figures;
  if (figures && bound.bounds.hold((*figures).*bound.figure->member)) return;
  const std::string outcome = figures ? fmt::format("got {}", (*figures).*bound.figure->member)
                                      : "but it has no readings: the run ended before the watch took one";
  result.failures.push_back(
      {bound.where, fmt::format("{} of the port from {} to {}: expected {}, {}", bound.figure->name,
                                scenario.name_of(bound.port.from), scenario.name_of(bound.port.to),
                                describe_bounds(bound.bounds), outcome)});
}

}  // namespace

void mark_expected_violations(const Scenario& scenario, RunResult& result) {
  const Expectations& expect = scenario.expect;
  for (RunResult::Violation& violation : result.violations) {
    const auto names_it = [&violation](const Name& rule) {
      return rule.text == base::name_of(traces::all_rules(), violation.rule);
    };
    violation.expected = std::any_of(expect.violations.begin(), expect.violations.end(), names_it);
  }
  std::erase_if(result.violations, [&scenario](const RunResult::Violation& violation) {
    const Host& host = scenario.hosts[violation.by];
    const traces::RuleInfo& rule = traces::info_of(violation.rule);
    if (violation.expected || rule.binds_scripts) return false;
    // The run knows what it has let through to a real peer, but not when that arrived or what became of it.
    const bool is_beyond_sight = rule.proof == traces::Proof::kArrivalTime ||
                                 rule.proof == traces::Proof::kReading || rule.proof == traces::Proof::kHost;
    return host.scripted || (host.is_foreign && is_beyond_sight);
  });
}

void keep_only_rules(const Scenario& scenario, RunResult& result) {
  if (!result.interrupted) result.failures.clear();
  const bool lacks_crc = std::ranges::any_of(scenario.hosts, [](const Host& host) { return !host.mpa.crc; });
  const bool is_forged =
      std::ranges::any_of(scenario.faults.packets, [lacks_crc](const fabric::PacketFault& fault) {
        return fault.action == fabric::PacketFault::Action::kRewrite || (fault.past_tcp && lacks_crc);
      });
  const bool may_differ = is_forged || std::ranges::any_of(scenario.hosts, may_take_packets_again);
  std::erase_if(result.violations, [&](const RunResult::Violation& violation) {
    if (violation.expected || violation.rule == traces::Rule::kInternalError) return false;
    return scenario.hosts[violation.by].scripted ||
           (may_differ && violation.rule == traces::Rule::kDataNotAsSent);
  });
}

void judge_totals(const Scenario& scenario, RunResult& result) {
  const Expectations& expect = scenario.expect;
  for (const Expectations::Count& count : expect.counts) judge_count(count, result);
  for (const Expectations::Firmware& commands : expect.firmware) judge_firmware(scenario, commands, result);
  for (const Expectations::Slowdown& slowdown : expect.slowdowns) judge_slowdown(slowdown, result);
  for (const Expectations::Port& bound : expect.ports) judge_port(scenario, bound, result);
  for (const Expectations::JobBounds& job : expect.jobs) judge_job(job, result);
  for (const Name& rule : expect.violations) {
    const auto breaks_it = [&rule](const auto& violation) {
      return rule.text == base::name_of(traces::all_rules(), violation.rule);
    };
    if (std::any_of(result.violations.begin(), result.violations.end(), breaks_it)) continue;
    result.failures.push_back(
        {rule.where, fmt::format("expected rule {} to be broken, but it held", rule.text)});
  }
  for (const Expectations::Metric& bound : expect.metrics) {
    const std::optional<double> got = bound.metric->of(result.metrics);
    if (got && bound.bounds.hold(*got)) continue;
    const std::string outcome = got ? fmt::format("got {}", *got)
                                    : fmt::format("but it has no samples: {}", bound.metric->samples.if_none);
    result.failures.push_back({bound.where, fmt::format("{}: expected {}, {}", bound.metric->name,
                                                        describe_bounds(bound.bounds), outcome)});
  }
}

}  // namespace rdmasim::scenarios
