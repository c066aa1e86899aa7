#include "cli/run_files.h"

#include <fmt/core.h>

#include "analysis/report/run_tables.h"
#include "cli/files.h"
#include "cli/real_arguments.h"
#include "cli/reports.h"

namespace rdmasim::cli {
namespace {

std::pair<fabric::NodeId, fabric::NodeId> link_named(const scenarios::Scenario& scenario,
                                                     const std::vector<std::string>& ends) {
  const scenarios::Location flag = scenarios::Location::whole("--link");
  if (ends.size() != 2) throw scenarios::InputError(flag, "expected the link's two ends, as in switch0,h0");
  std::vector<std::string> names;
  for (fabric::NodeId node = 0; node < scenario.network.topology.node_count(); ++node)
    names.push_back(scenario.name_of(node));
  const auto node_named = [&](const std::string& name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      throw scenarios::InputError(flag, scenarios::unknown_name("host or switch", name, names));
    return static_cast<fabric::NodeId>(found - names.begin());
  };
  const std::pair link{node_named(ends[0]), node_named(ends[1])};
  if (!scenario.network.topology.are_linked(link.first, link.second))
    throw scenarios::InputError(flag, fmt::format("there is no link between {} and {}",
                                                  scenarios::quoted(ends[0]), scenarios::quoted(ends[1])));
  return link;
}

}  // namespace

RunFiles::RunFiles(const RunArguments& arguments, const scenarios::Scenario& scenario)
    : scenario_(scenario), scope_{.snap_length = arguments.snap_length} {
  if (!arguments.tap.empty()) scope_.host = host_named(scenario, arguments.tap, "--tap");
  if (!arguments.link.empty()) scope_.link = link_named(scenario, arguments.link);
  if (!arguments.series.empty() && scenario.watch.ports.empty())
    throw scenarios::InputError(scenarios::Location::whole("--series"),
                                "the scenario watches no port; add, say, --set 'watch=[{to: h0}]'");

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
