#include <fmt/core.h>

#include <algorithm>

#include "cli/console.h"
#include "cli/reports.h"
#include "cli/traffic_report.h"
#include "cli/watch_report.h"
#include "models/base/text.h"
#include "models/driver/qp_translation.h"
#include "traces/describe.h"
#include "traces/describe_device.h"

namespace rdmasim::cli {
namespace {

using scenarios::RunResult;
using scenarios::Scenario;

constexpr std::size_t kMostShown = 10;

std::string nanoseconds(std::uint64_t count) {
  return base::format_time(static_cast<sim::Time>(count) * sim::kNanosecond);
}

std::string describe(const Scenario& scenario, const RunResult::QpFailure& failure) {
  std::string text =
      fmt::format("Error completion on {} at {}\n", base::printable(scenario.name_of(failure.host)),
                  base::format_time(failure.time));
  for (const hca::Entry& entry : failure.first_entries) {
    text += fmt::format("  {}\n", traces::describe_cqe(entry));
    if (&entry != failure.first_entries.data()) continue;
    text += "   ";
    for (std::size_t at = 0; at < entry.size(); at += 4)
      text += fmt::format(" {}", base::to_hex(std::span(entry).subspan(at, 4)));
    text += "\n";
  }
  const std::uint64_t unlisted = failure.entry_count - failure.first_entries.size();
  if (unlisted > 0) text += fmt::format("  and {} more\n", unlisted);
  text += fmt::format("  QP context of {:#x}\n", failure.context.local_qpn);
  for (const std::string& line : traces::describe_context(failure.context))
    text += fmt::format("    {}\n", line);
  if (failure.context.migration == hca::Migration::kRearm) {
    text +=
        "  The QP had an alternate path but was not armed: that takes a packet from a peer that has the path "
        "too.\n";
  }
  const verbs::QpState device_state = driver::verbs_state(failure.context.state);
  if (device_state == failure.driver_state) return text + "\n";
  return text + fmt::format(
                    "  The error moved the QP to {}. As is normal, the driver keeps {}, the state that it "
                    "last set, until it next queries or modifies the QP.\n\n",
                    base::name_of(verbs::kQpStates, device_state),
                    base::name_of(verbs::kQpStates, failure.driver_state));
}

std::string describe(const Scenario& scenario, const RunResult::Violation& violation) {
  return base::printable(fmt::format("{} broke rule {} at {}{}: {}", scenario.name_of(violation.by),
                                     base::name_of(traces::all_rules(), violation.rule),
                                     base::format_time(violation.time),
                                     violation.expected ? ", as expected" : "", violation.message)) +
         "\n";
}

std::string describe(const Scenario& /*scenario*/, const scenarios::Remark& unproved) {
  return located(unproved.where, unproved.message + "; if it need not strike, give it 'optional: true'") +
         "\n";
}

template <class Item>
std::string describe_first(const Scenario& scenario, const std::vector<Item>& items, std::string_view what) {
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), kMostShown); ++i) text += describe(scenario, items[i]);
  if (items.size() > kMostShown) text += fmt::format("There are more {}; --json lists them.\n", what);
  return text;
}

std::string flow_totals(const scenarios::Metrics& metrics) {
  if (metrics.round_trip_p99_ns > 0) {
    return fmt::format("Replies  round trip p50 {}, p99 {}\n", nanoseconds(metrics.round_trip_p50_ns),
                       nanoseconds(metrics.round_trip_p99_ns));
  }
  if (metrics.flows_completed < 2) return {};
  std::string text = fmt::format("Flows    {} completed; time p50 {}, p99 {}", metrics.flows_completed,
                                 nanoseconds(metrics.fct_p50_ns), nanoseconds(metrics.fct_p99_ns));
  if (metrics.slowdown_p99 == 0) return text + "\n";
  return text + fmt::format("; slowdown p50 {:g}, p99 {:g}\n",
                            static_cast<double>(metrics.slowdown_p50) / 1000,
                            static_cast<double>(metrics.slowdown_p99) / 1000);
}

std::string nvme_totals(const scenarios::Metrics& metrics) {
  if (metrics.nvme_commands == 0) return {};
  std::vector<std::string> counts = {base::counted(metrics.nvme_commands, "I/O command")};
  if (metrics.nvme_reconnects > 0) counts.push_back(base::counted(metrics.nvme_reconnects, "reconnect"));
  if (metrics.nvme_failovers > 0) counts.push_back(base::counted(metrics.nvme_failovers, "failover"));
  return fmt::format("NVMe     {}; longest stall {}\n", base::join_words(counts),
                     nanoseconds(metrics.nvme_stall_max_ns));
}

std::string totals(const RunResult& result) {
  const scenarios::Metrics& metrics = result.metrics;
  std::vector<std::string> counts;
  for (const auto& kind : wire::kPacketKinds) {
    const std::uint64_t count = result.packet_counts[static_cast<std::size_t>(kind.value)];
    if (count > 0) counts.push_back(fmt::format("{} {}", count, kind.name));
  }
  std::string text = counts.empty() ? "" : fmt::format("Packets  {}\n", base::join_words(counts));
  if (metrics.bytes_delivered > 0) {
    const std::string verified = result.unverified_bytes == 0
                                     ? " verified"
                                     : fmt::format(", {} of them verified on arrival",
                                                   metrics.bytes_delivered - result.unverified_bytes);
    text += fmt::format("Data     {}{}, {:g} Gb/s", base::counted(metrics.bytes_delivered, "byte"), verified,
                        static_cast<double>(metrics.goodput_kbps) / 1e6);
    if (metrics.latency_p99_ns > 0) {
      text += fmt::format("; latency p50 {}, p99 {}", nanoseconds(metrics.latency_p50_ns),
                          nanoseconds(metrics.latency_p99_ns));
    }
    text +=
        metrics.fct_max_ns > 0 ? fmt::format("; longest flow {}\n", nanoseconds(metrics.fct_max_ns)) : "\n";
  }
  text += flow_totals(metrics) + nvme_totals(metrics);
  if (metrics.connections + metrics.connect_failures > kMostShown) {
    text += fmt::format("Set-up   {}, {} failed; p50 {}, p99 {}, longest {}; left at the end: {} and {}\n",
                        base::counted(metrics.connections, "connection"), metrics.connect_failures,
                        nanoseconds(metrics.setup_p50_ns), nanoseconds(metrics.setup_p99_ns),
                        nanoseconds(metrics.setup_max_ns), base::counted(metrics.cm_ids_left, "CM ID"),
                        base::counted(metrics.qps_left, "QP"));
  }
  const std::pair<std::uint64_t, std::string_view> troubles[] = {
      {metrics.drops, "drop"},           {metrics.discards, "discard"},
      {metrics.trims, "trim"},           {metrics.retransmits, "retransmit"},
      {metrics.qp_errors, "QP error"},   {metrics.command_timeouts, "command timeout"},
      {metrics.pfc_pauses, "PFC pause"}, {metrics.ecn_marks, "ECN mark"}};
  std::vector<std::string> seen;
  for (const auto& [count, noun] : troubles) {
    if (count > 0) seen.push_back(base::counted(count, noun));
  }
  return seen.empty() ? text : text + fmt::format("Trouble  {}\n", base::join_words(seen));
}

}  // namespace

std::string text_report(const Scenario& scenario, const RunResult& result) {
  std::string text = describe_first(scenario, result.qp_failures, "error completions") +
                     program_report(scenario, result) + totals(result) + traffic_tables(scenario, result) +
                     watch_text(scenario, result.series);
  if (!text.empty()) text += "\n";
  for (const RunResult::Failure& warning : result.warnings)
    text += located(warning.where, "warning: " + warning.message) + "\n";
  for (const RunResult::Failure& skipped : result.not_checked)
    text += located(skipped.where, "not checked: " + skipped.message) + "\n";
  text += describe_first(scenario, result.unproved, "faults that did not strike");
  text += describe_first(scenario, result.violations, "violations");
  for (const RunResult::Failure& failure : result.failures)
    text += located(failure.where, failure.message) + "\n";
  text += fmt::format("{} after {}", headline_of(result.verdict()), nanoseconds(result.metrics.sim_time_ns));
  if (result.backend != "sim") {
    const std::string rest =
        result.not_checked.empty()
            ? ""
            : fmt::format(", with {} not checked", base::counted(result.not_checked.size(), "expectation"));
    return text + fmt::format(" of real time on the {} backend{}\n", result.backend, rest);
  }
  return text + fmt::format(" of virtual time (seed {}, digest {:016x})\n", result.seed, result.digest);
}

}  // namespace rdmasim::cli
