#include "analysis/report/run_files.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include "analysis/plots/curves.h"
#include "analysis/plots/size_plots.h"
#include "models/base/text.h"

namespace rdmasim::analysis {
namespace {

// With more hosts, nobody reads a sequence diagram.
constexpr std::size_t kMostHostsInDiagram = 128;

// Deciding before the run saves describing its packets, and merging those of its zones.
bool is_too_large_for_diagram(const scenarios::Scenario& scenario) {
  const double packets = scenarios::expected_bytes(scenario.flows, scenario.arrivals) / scenario.path_mtu;
  return scenario.hosts.size() > kMostHostsInDiagram || packets > Report::kMostRows;
}

std::vector<ChartGroup> run_charts(const scenarios::Scenario& scenario, const scenarios::RunResult& result) {
  std::vector<Plot> plots = size_plots(result);
  CurvePlots curves(false);
  curves.add({}, curves_of(scenario, result));
  std::ranges::move(curves.finish(), std::back_inserter(plots));
  return show_all(std::move(plots));
}

Report::Heading report_heading(const scenarios::Scenario& scenario, const scenarios::RunResult& result) {
  Report::Heading heading{
      .title = scenario.description.empty() ? scenario.where.file() : scenario.description,
      .subtitle = fmt::format(
          "{}, seed {}: {} in {}", scenario.where.file(), result.seed,
          base::counted(result.metrics.packets_sent, "packet"),
          base::format_time(static_cast<sim::Time>(result.metrics.sim_time_ns) * sim::kNanosecond)),
      .verdict = std::string(base::name_of(base::kVerdicts, result.verdict()))};
  heading.hosts = scenario.node_names();
  for (const scenarios::RunResult::Violation& violation : result.violations) {
    heading.items.push_back(item_for(violation, scenario.name_of(violation.by)));
    if (violation.expected) heading.items.back().title += ", as expected";
  }
  for (const auto& failure : result.failures)
    heading.items.push_back({"failure", failure.where.text(), failure.message});
  for (const auto& unproved : result.unproved)
    heading.items.push_back({"doubt", unproved.where.text(), unproved.message});
  for (const auto& warning : result.warnings)
    heading.items.push_back({"warning", warning.where.text(), warning.message});
  heading.charts = run_charts(scenario, result);
  for (const scenarios::MetricInfo& metric : scenarios::kMetrics) {
    const double value = metric.of(result.metrics).value_or(0);
    if (value > 0) heading.metrics.emplace_back(metric.name, fmt::format("{:.15g}", value));
  }
  return heading;
}

}  // namespace

RunFiles::RunFiles(scenarios::CommandFiles& files, const Request& request,
                   const scenarios::Scenario& scenario)
    : scenario_(scenario), scope_(request.scope), insists_on_packets_(request.reports_packets) {
  const auto open = [&files](const std::string& flag, const std::string& path) {
    return path.empty() ? nullptr : files.create(flag, path);
  };
  capture_file_ = open("--pcap", request.pcap);
  page_ = open("--report", request.report);
  flows_ = open("--flows", request.flows);
  series_ = open("--series", request.series);
  if (capture_file_) capture_.emplace(*capture_file_, scenario.network, scenario.faults, scope_);
  if (flows_) flow_table_.emplace(scenario, *flows_);
}

scenarios::RunResult::FlowListener RunFiles::flow_listener() {
  if (!flow_table_) return nullptr;
  return std::bind_front(&FlowTable::add, &*flow_table_);
}

void RunFiles::attach(backends::Observers& observers) {
  observers.on_flow = flow_listener();
  records_packets_ = page_ && (insists_on_packets_ || !is_too_large_for_diagram(scenario_));
  if (records_packets_) observers.timelines.push_back(&recorder_);
  if (capture_) observers.taps.push_back(&*capture_);
  if (const auto link = scope_.link)
    observers.tapped_ports = {{link->first, link->second}, {link->second, link->first}};
}

void RunFiles::finish(const scenarios::RunResult& result) {
  if (capture_) {
    capture_->finish(static_cast<sim::Time>(result.metrics.sim_time_ns) * sim::kNanosecond);
    capture_file_->commit();
  }
  if (!records_packets_ || (rows_.has_overflowed() && !insists_on_packets_)) rows_.leave_out_rows();
  if (page_) rows_.write(report_heading(scenario_, result), *page_);
  if (flows_) flows_->commit();
  if (series_) write_series(scenario_, result, *series_);
}

}  // namespace rdmasim::analysis
