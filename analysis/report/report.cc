#include "analysis/report/report.h"

#include <fmt/format.h>
#include <report_assets.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "analysis/markup.h"
#include "models/base/text.h"
#include "models/wire/fields.h"
#include "models/wire/nvme_cm.h"

namespace rdmasim::analysis {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kInsideNames[] = {"incident",   "failure", "program", "firmware",
                                             "completion", "event",   "state",   "call"};
static_assert(std::size(kInsideNames) == static_cast<std::size_t>(traces::Inside::kCall) + 1);

std::string shown_lines(const std::string& text) {
  std::istringstream lines(text);
  std::string safe;
  for (std::string line; std::getline(lines, line);)
    safe += (safe.empty() ? "" : "\n") + base::printable(line);
  return safe;
}

std::int64_t lane_of(fabric::NodeId node) {
  return node == fabric::kNoNode ? -1 : std::int64_t{node};
}

Json item_json(const Report::Item& item) {
  return {{"kind", base::printable(item.kind)},
          {"title", base::printable(item.title)},
          {"text", shown_lines(item.text)},
          {"frame", item.frame},
          {"evidence", item.evidence}};
}

Json heading_json(const Report::Heading& heading) {
  Json json = {{"title", base::printable(heading.title)},
               {"subtitle", base::printable(heading.subtitle)},
               {"verdict", base::printable(heading.verdict)},
               {"hosts", Json::array()},
               {"items", Json::array()},
               {"metrics", Json::array()}};
  for (const auto& [name, value] : heading.metrics) json["metrics"].push_back(Json::array({name, value}));
  for (const std::string& host : heading.hosts) json["hosts"].push_back(base::printable(host));
  for (const Report::Item& item : heading.items) json["items"].push_back(item_json(item));
  return json;
}

}  // namespace

Json json_value(const traces::DecodedField& field, bool fits_double) {
  const auto* const number = std::get_if<std::uint64_t>(&field.value);
  if (fits_double && number != nullptr && *number >> 53 != 0) return fmt::format("{:#x}", *number);
  return std::visit([](const auto& value) { return Json(value); }, field.value);
}

Report::Item item_for(const traces::Finding& violation, const std::string& culprit) {
  const traces::RuleInfo& rule = traces::info_of(violation.rule);
  return {"violation", fmt::format("{} by {}", rule.name, culprit),
          fmt::format("{} ({})", violation.message, rule.clause), violation.frame, violation.evidence};
}

bool Report::ask_for_row() {
  rows_left_out_ += row_count_ == kMostRows ? 1 : 0;
  return row_count_ < kMostRows;
}

void Report::add_packet(const fabric::SentPacket& packet, const std::string& text,
                        const std::vector<traces::DecodedField>& fields, bool was_lost) {
  std::vector<std::string_view> names;
  names.reserve(fields.size());
  for (const traces::DecodedField& field : fields) names.push_back(field.name);
  const std::size_t layout = layouts_.try_emplace(std::move(names), layouts_.size()).first->second;
  Json values = Json::array();
  for (const traces::DecodedField& field : fields) values.push_back(json_value(field, true));
  add_row(Json::array({packet.serial, packet.time / sim::kNanosecond, lane_of(packet.from),
                       lane_of(packet.to), base::printable(text), layout, std::move(values)}));
  last_frame_ = packet.serial;
  if (was_lost) mark_lost(packet.serial, {});
}

void Report::add_note(sim::Time time, fabric::NodeId host, traces::Inside what, const std::string& text) {
  add_row(Json::array({0, time / sim::kNanosecond, host, host, base::printable(text),
                       kInsideNames[static_cast<std::size_t>(what)]}));
}

// Rows are kept as text, which takes a fraction of the memory.
void Report::add_row(const Json& row) {
  if (row_count_++ > 0) rows_ += ",\n";
  rows_ += script_json(row);
}

void Report::mark_lost(std::uint64_t frame, std::string_view why) {
  if (frame <= last_frame_) losses_.try_emplace(frame, why);
}

void Report::leave_out_rows() {
  *this = {};
  has_diagram_ = false;
}

void Report::write(const Heading& heading, traces::OutputFile& file) const {
  Json data = heading_json(heading);
  data["hasDiagram"] = has_diagram_;
  data["leftOut"] = rows_left_out_;
  data["layouts"] = Json::array();
  for (const auto& [names, number] : layouts_) data["layouts"][number] = names;
  data["losses"] = Json::array();
  for (const auto& [frame, why] : losses_)
    data["losses"].push_back(Json::array({frame, base::printable(why)}));
  // The rows are spliced into the empty list at the end of this document.
  data["rows"] = Json::array();
  const std::string frame = script_json(data);
  const std::size_t rows_place = frame.rfind(']');
  // The content security policy keeps the page off the network, even if the escaping has a bug.
  file.write(fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{}</title>
<style>
{}</style>
</head>
{}<script type="application/json" id="data">
{}
)",
                         escape_markup(heading.title), embedded::kReportStyle, embedded::kReportBody,
                         frame.substr(0, rows_place)));
  file.write(rows_);
  file.write(fmt::format("{}\n</script>\n<script>\n{}</script>\n{}</body>\n</html>\n",
                         frame.substr(rows_place), embedded::kReportScript, chart_scripts(heading.charts)));
  file.commit();
}

void RunRecorder::sent(const fabric::SentPacket& sent, std::string_view fault_note) {
  if (!report_.ask_for_row()) return;
  describer_.note(sent);
  std::string text = describer_.describe(sent);
  if (!fault_note.empty()) text += fmt::format("  [{}]", fault_note);
  static const wire::Field& port = *wire::find_field("port");
  const bool is_nvme = describer_.has_seen_nvme() || port.get(sent.packet, sent.kind) == wire::kNvmePort;
  std::vector<traces::DecodedField> fields = traces::decode_fields(sent.packet, sent.kind, is_nvme);
  if (is_nvme) traces::fit_to_queue(fields, sent.packet, describer_.queue_of(sent));
  report_.add_packet(sent, text, fields, false);
}

}  // namespace rdmasim::analysis
