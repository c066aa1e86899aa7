#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/reports.h"
#include "cli/traffic_report.h"
#include "cli/watch_report.h"
#include "models/base/text.h"
#include "models/driver/qp_translation.h"

namespace rdmasim::cli {
namespace {

using scenarios::RunResult;
using scenarios::Scenario;

Json at(const Scenario& scenario, fabric::NodeId host, sim::Time time) {
  return {{"host", scenario.name_of(host)}, {"time_ns", time / sim::kNanosecond}};
}

Json to_json(const Scenario& scenario, const RunResult::Violation& violation) {
  return {{"rule", base::name_of(traces::all_rules(), violation.rule)},
          {"by", scenario.name_of(violation.by)},
          {"frame", violation.frame},
          {"message", violation.message},
          {"time_ns", violation.time / sim::kNanosecond},
          {"expected", violation.expected},
          {"evidence", violation.evidence},
          {"clause", traces::info_of(violation.rule).clause}};
}

Json to_json(const Scenario& scenario, const RunResult::Completion& completion) {
  const verbs::WorkCompletion& fields = completion.fields;
  Json json = at(scenario, completion.host, fields.completed_at);
  json["status"] = base::name_of(verbs::kWcStatuses, fields.status);
  if (fields.ok()) {
    json["opcode"] = base::name_of(verbs::kWcOpcodes, fields.opcode);
    json["byte_len"] = fields.byte_len;
  } else {
    json["vendor_err"] = fields.vendor_err;
  }
  json["wr_id"] = fields.wr_id;
  json["qp_num"] = fields.qp_num;
  if (fields.imm) json["imm"] = *fields.imm;
  if (completion.value) json["value"] = *completion.value;
  return json;
}

Json to_json(const Scenario& scenario, const RunResult::Event& event) {
  Json json = at(scenario, event.host, event.time);
  json["event"] = event.name;
  json["status"] = event.status;
  if (event.private_data.empty()) return json;
  json["private_data"] = base::to_hex(event.private_data);
  json["private_data_len"] = event.private_data.size();
  json["responder_resources"] = event.responder_resources;
  json["initiator_depth"] = event.initiator_depth;
  return json;
}

Json to_json(const Scenario& scenario, const RunResult::Command& command) {
  Json json = at(scenario, command.host, command.time);
  json["command"] = hca::command_name(command.opcode);
  json["status"] = base::name_of(hca::kStatuses, command.status);
  return json;
}

Json to_json(const Scenario& scenario, const RunResult::QpFailure& failure) {
  Json json = at(scenario, failure.host, failure.time);
  json["qp_num"] = failure.context.local_qpn;
  json["device_state"] = base::name_of(verbs::kQpStates, driver::verbs_state(failure.context.state));
  json["driver_state"] = base::name_of(verbs::kQpStates, failure.driver_state);
  json["cqe_count"] = failure.entry_count;
  for (const hca::Entry& entry : failure.first_entries) json["cqes"].push_back(base::to_hex(entry));
  json["context"] = base::to_hex(wire::encode(failure.context));
  return json;
}

// The status is a number, a signal's name, or null for a program that the run has stopped.
Json to_json(const Scenario& scenario, const scenarios::ProgramOutcome& program) {
  const scenarios::ProgramEnd& ending = program.ending;
  return {{"host", scenario.name_of(program.host)},
          {"command", program.command},
          {"status", ending.status   ? Json(*ending.status)
                     : ending.signal ? Json(scenarios::signal_name(*ending.signal))
                                     : Json()},
          {"stdout", program.out.text()},
          {"stderr", program.err.text()}};
}

Json division_json(const RunResult& result) {
  const sim::CriticalPath& path = result.critical_path;
  Json json = {{"zones", result.zones}, {"windows", path.windows}, {"events", path.events}};
  for (std::size_t i = 0; i < path.lengths.size(); ++i)
    json["critical_path"][std::to_string(sim::CriticalPath::kThreads[i])] = path.lengths[i];
  return json;
}

template <class Item>
Json list_of(const Scenario& scenario, const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(to_json(scenario, item));
  return list;
}

// Prints a document up to the end of that key's list, which is empty there, and puts the items in one at a
// time. As part of the document they would take ten times the memory.
template <class Item>
void print_through_list(std::string_view& document, std::string_view key, const Scenario& scenario,
                        const std::vector<Item>& items) {
  const std::string opening = fmt::format("\n  \"{}\": [", key);
  const std::size_t end = document.find(opening) + opening.size();
  print(document.substr(0, end));
  document.remove_prefix(end);
  for (const Item& item : items) {
    std::string text = "\n" + json_text(to_json(scenario, item));
    text.pop_back();
    print((&item == items.data() ? "" : ",") + boost::replace_all_copy(text, "\n", "\n    "));
  }
  if (!items.empty()) print("\n  ");
}

}  // namespace

void print_json_report(const Scenario& scenario, const RunResult& result) {
  Json json = {{"format", kJsonFormat},
               {"verdict", base::name_of(base::kVerdicts, result.verdict())},
               {"seed", result.seed},
               {"digest", fmt::format("{:016x}", result.digest)}};
  json["failures"] = remarks_json(result.failures);
  json["violations"] = list_of(scenario, result.violations);
  json["warnings"] = remarks_json(result.warnings);
  json["unproved"] = remarks_json(result.unproved);
  json["backend"] = result.backend;
  json["not_checked"] = remarks_json(result.not_checked);
  json["unverified_bytes"] = result.unverified_bytes;
  json["completions"] = Json::array();
  json["events"] = Json::array();
  json["firmware"] = Json::array();
  json["qp_failures"] = list_of(scenario, result.qp_failures);
  json["programs"] = list_of(scenario, result.programs);
  Json& counts = json["packet_counts"] = Json::object();
  for (const auto& kind : wire::kPacketKinds) {
    const std::uint64_t count = result.packet_counts[static_cast<std::size_t>(kind.value)];
    if (count > 0) counts[std::string(kind.name)] = count;
  }
  Json without_samples = Json::array();
  for (const scenarios::MetricInfo& metric : scenarios::kMetrics) {
    const std::optional<double> value = metric.of(result.metrics);
    // In this format every metric is a number.
    json["metrics"][std::string(metric.name)] =
        metric.per_unit == 1 ? Json(result.metrics.*metric.member) : Json(value.value_or(0));
    if (!value) without_samples.push_back(metric.name);
  }
  json["metrics_without_samples"] = std::move(without_samples);
  add_traffic_tables(scenario, result, json);
  if (!scenario.watch.is_empty()) json["watch"] = watch_json(scenario, result.series);
  if (result.zones > 1) json["division"] = division_json(result);
  const std::string text = json_text(json);
  std::string_view rest = text;
  print_through_list(rest, "completions", scenario, result.completions);
  print_through_list(rest, "events", scenario, result.events);
  print_through_list(rest, "firmware", scenario, result.firmware);
  print(rest);
}

}  // namespace rdmasim::cli
