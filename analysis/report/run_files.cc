#include "analysis/report/run_files.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include "analysis/plots/curves.h"
#include "models/base/text.h"

namespace rdmasim::analysis {
namespace {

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
  heading.charts = curve_charts({{"", curves_of(scenario, result)}});
  return heading;
}

}  // namespace

RunFiles::RunFiles(scenarios::CommandFiles& files, const Request& request,
                   const scenarios::Scenario& scenario)
    : scenario_(scenario), scope_(request.scope) {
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
  if (page_) observers.timelines.push_back(&recorder_);
  if (capture_) observers.taps.push_back(&*capture_);
  if (const auto link = scope_.link)
    observers.tapped_ports = {{link->first, link->second}, {link->second, link->first}};
}

void RunFiles::finish(const scenarios::RunResult& result) {
  if (capture_) {
    capture_->finish(static_cast<sim::Time>(result.metrics.sim_time_ns) * sim::kNanosecond);
    capture_file_->commit();
  }
  if (page_) rows_.write(report_heading(scenario_, result), *page_);
  if (flows_) flows_->commit();
  if (series_) write_series(scenario_, result, *series_);
}

}  // namespace rdmasim::analysis
