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
  const scenarios::RunResult::Series& series = result.series;
  file.write(csv_line({"from", "to", "time_ns", "interval_ns", "queue_bytes", "rate_gbps", "paused_ns"}));
  for (std::size_t port = 0; port < series.ports.size(); ++port) {
    const scenarios::WatchedPort& place = scenario.watch.ports[port];
    sim::Time time = series.start;
    for (const auto& sample : series.ports[port]) {
      file.write(csv_line({scenario.name_of(place.from), scenario.name_of(place.to), nanoseconds_cell(time),
                           nanoseconds_cell(series.interval), std::to_string(sample.queued_bytes),
                           fmt::format("{:.6g}", gigabits_per_second(static_cast<double>(sample.sent_bytes),
                                                                     series.interval)),
                           nanoseconds_cell(sample.stopped)}));
      time += series.interval;
    }
  }
  file.commit();
}

}  // namespace rdmasim::analysis
