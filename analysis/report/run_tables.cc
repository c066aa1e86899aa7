#include "analysis/report/run_tables.h"

#include <fmt/core.h>

#include "analysis/csv.h"
#include "analysis/plots/curves.h"

namespace rdmasim::analysis {
namespace {

std::string nanoseconds_cell(sim::Time time) {
  return std::to_string(time / sim::kNanosecond);
}

}  // namespace

void write_series(const scenarios::Scenario& scenario, const scenarios::RunResult& result,
                  traces::OutputFile& file) {
  const scenarios::Series& series = result.series;
  file.write(csv_line({"from", "to", "time_ns", "interval_ns", "queue_bytes", "rate_gbps", "paused_ns",
                       "kind", "queue_mean_bytes", "rate_limit_gbps", "window_bytes", "round_trip_ns"}));
  const auto write_row = [&](const auto& ends, std::size_t index, std::vector<std::string> cells) {
    const sim::Time time = series.start + static_cast<sim::Time>(index) * series.interval;
    cells.insert(cells.begin(), {scenario.name_of(ends.from), scenario.name_of(ends.to),
                                 nanoseconds_cell(time), nanoseconds_cell(series.interval)});
    file.write(csv_line(cells));
  };
  const auto mean_cell = [](const scenarios::TimeMean& mean, double per_unit, int decimals) {
    const std::optional<double> value = mean.value();
    return value ? fmt::format("{:.{}f}", *value / per_unit, decimals) : "";
  };
  for (std::size_t port = 0; port < series.ports.size(); ++port) {
    std::size_t index = 0;
    for (const scenarios::Series::PortSample& sample : series.ports[port].samples) {
      const double rate = gigabits_per_second(static_cast<double>(sample.sent_bytes), series.interval);
      write_row(scenario.watch.ports[port], index++,
                {std::to_string(sample.queue_peak), fmt::format("{:.6g}", rate),
                 nanoseconds_cell(sample.stopped), "port", mean_cell(sample.queue, 1, 0), "", "", ""});
    }
  }
  for (std::size_t flow = 0; flow < series.flows.size(); ++flow) {
    std::size_t index = 0;
    for (const scenarios::Series::FlowSample& sample : series.flows[flow].samples) {
      write_row(scenario.watch.flows[flow], index++,
                {"", "", "", "flow", "", mean_cell(sample.rate, 1e9, 4), mean_cell(sample.window, 1, 0),
                 mean_cell(sample.round_trip, sim::kNanosecond, 0)});
    }
  }
  file.commit();
}

}  // namespace rdmasim::analysis
