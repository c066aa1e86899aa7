#include "cli/run_files.h"

#include "analysis/report/run_tables.h"
#include "cli/files.h"
#include "cli/flag_values.h"
#include "cli/reports.h"

namespace rdmasim::cli {

RunFiles::RunFiles(const RunArguments& arguments, const scenarios::Scenario& scenario)
    : scenario_(scenario), scope_{.snap_length = arguments.snap_length} {
  if (!arguments.tap.empty()) scope_.host = host_named(scenario, "--tap", arguments.tap);
  if (!arguments.link.empty()) scope_.link = link_named(scenario, "--link", arguments.link);
  if (!arguments.series.empty() && scenario.watch.ports.empty())
    refuse_flag("--series", "the scenario watches no port; add, say, --set 'watch=[{to: h0}]'");

  std::vector<std::string> taken = scenario.included_paths;
  taken.push_back(arguments.file);
  const auto open = [&taken](const std::string& flag, const std::string& path,
                             std::optional<traces::OutputFile>& file) {
    if (path.empty()) return;
    check_output_path(flag, path, taken);
    file.emplace(path);
    taken.push_back(path);
  };
  open("--pcap", arguments.pcap, capture_file_);
  open("--report", arguments.report, page_);
  open("--flows", arguments.flows, flows_);
  open("--series", arguments.series, series_);
  if (capture_file_) capture_.emplace(*capture_file_, scenario.network, scenario.faults, scope_);
}

void RunFiles::attach(backends::Observers& observers) {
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
  if (flows_) analysis::write_flows(scenario_, result, *flows_);
  if (series_) analysis::write_series(scenario_, result, *series_);
}

}  // namespace rdmasim::cli
