#include "analysis/report/run_tables.h"

#include <fmt/core.h>

#include "analysis/csv.h"
#include "analysis/plots/curves.h"
#include "scenarios/yaml/writer.h"

namespace rdmasim::analysis {
namespace {

std::string nanoseconds_cell(sim::Time time) {
  return std::to_string(time / sim::kNanosecond);
}

}  // namespace

FlowTable::FlowTable(const scenarios::Scenario& scenario, traces::OutputFile& file)
    : scenario_(scenario), file_(file) {
  file.write(csv_line({"from", "to", "op", "size", "count", "start_ns", "outcome", "fct_ns", "slowdown",
                       "goodput_gbps", "depth", "priority", "qp_attributes", "plus_ps", "id", "follows",
                       "goes_first"}));
}

// An ID is the row's number.
void FlowTable::add(const scenarios::RunResult::FlowOutcome& record) {
  const scenarios::FlowShape& shape = *record.flow.shape;
  const double bytes = static_cast<double>(shape.count) * shape.size;
  const bool is_timed = record.succeeded() && record.duration > 0;
  file_.write(csv_line(
      {scenario_.name_of(record.flow.from), scenario_.name_of(record.flow.to),
       std::string(base::name_of(scenarios::kFlowOperations, shape.verb)), std::to_string(shape.size),
       std::to_string(shape.count), nanoseconds_cell(record.flow.start),
       std::string(record.has_ended() ? record.outcome : "UNFINISHED"),
       is_timed ? nanoseconds_cell(record.duration) : "",
       record.slowdown != 0 ? fmt::format("{:.3f}", static_cast<double>(record.slowdown) / 1000) : "",
       is_timed ? fmt::format("{:.6g}", gigabits_per_second(bytes, record.duration)) : "",
       std::to_string(shape.depth), shape.priority ? std::to_string(*shape.priority) : "",
       shape.settings_as_given ? scenarios::write_value(*shape.settings_as_given) : "",
       std::to_string(record.flow.start % sim::kNanosecond), std::to_string(++rows_),
       record.flow.follows ? std::to_string(*record.flow.follows + 1) : "",
       record.flow.goes_first ? "true" : ""}));
}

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
