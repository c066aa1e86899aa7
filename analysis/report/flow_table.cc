#include "analysis/report/flow_table.h"

#include <fmt/core.h>

#include "analysis/csv.h"
#include "analysis/plots/curves.h"
#include "scenarios/yaml/writer.h"

namespace rdmasim::analysis {
namespace {

std::string whole_nanoseconds(sim::Time time) {
  return std::to_string(time / sim::kNanosecond);
}

// Where the messages differ in size, this is their mean, so that the row loads as about the same bytes.
std::uint64_t message_size(const scenarios::FlowShape& shape) {
  return shape.scheduled_bytes == 0 ? shape.size : (shape.scheduled_bytes - 1) / shape.count + 1;
}

std::string path_cell(const scenarios::Scenario& scenario, const scenarios::RunResult::FlowOutcome& record) {
  if (record.path.empty()) return {};
  std::string text = scenario.name_of(record.flow.from);
  for (const fabric::NodeId node : record.path) text += " " + scenario.name_of(node);
  return text;
}

}  // namespace

FlowTable::FlowTable(const scenarios::Scenario& scenario, traces::OutputFile& file)
    : scenario_(scenario), file_(file) {
  file.write(
      csv_line({"from",   "to",       "op",           "size",     "count",    "start_ns",      "outcome",
                "fct_ns", "slowdown", "goodput_gbps", "depth",    "priority", "qp_attributes", "plus_ps",
                "id",     "follows",  "goes_first",   "ideal_ns", "path",     "retransmits",   "name"}));
}

// An ID is the row's number.
void FlowTable::add(const scenarios::RunResult::FlowOutcome& record) {
  const scenarios::FlowShape& shape = *record.flow.shape;
  const bool is_timed = record.succeeded() && record.duration > 0;
  file_.write(csv_line(
      {scenario_.name_of(record.flow.from),
       scenario_.name_of(record.flow.to),
       std::string(base::name_of(scenarios::kFlowOperations, shape.verb)),
       std::to_string(message_size(shape)),
       std::to_string(shape.count),
       whole_nanoseconds(record.flow.start),
       std::string(record.has_ended() ? record.outcome : "UNFINISHED"),
       is_timed ? whole_nanoseconds(record.duration) : "",
       record.slowdown != 0 ? fmt::format("{:.3f}", static_cast<double>(record.slowdown) / 1000) : "",
       is_timed ? fmt::format("{:.6g}", gigabits_per_second(shape.bytes(), record.duration)) : "",
       std::to_string(shape.depth),
       shape.priority ? std::to_string(*shape.priority) : "",
       shape.settings_as_given ? scenarios::write_value(*shape.settings_as_given) : "",
       std::to_string(record.flow.start % sim::kNanosecond),
       std::to_string(++rows_),
       record.flow.follows ? std::to_string(*record.flow.follows + 1) : "",
       record.flow.goes_first ? "true" : "",
       record.ideal_duration > 0 ? whole_nanoseconds(record.ideal_duration) : "",
       path_cell(scenario_, record),
       std::to_string(record.retransmits),
       scenario_.jobs[shape.job].name}));
}

}  // namespace rdmasim::analysis
