#include "analysis/report/report.h"

#include <fmt/format.h>
#include <report_assets.h>

#include <sstream>

#include "analysis/markup.h"
#include "models/base/text.h"
#include "models/wire/fields.h"
#include "models/wire/nvme_cm.h"

namespace rdmasim::analysis {
namespace {

constexpr std::string_view kInsideNames[] = {"incident", "firmware", "completion", "event", "state"};

std::string shown(std::string_view text) {
  return json_string(base::printable(text));
}

std::string shown_lines(const std::string& text) {
  std::istringstream lines(text);
  std::string safe;
  for (std::string line; std::getline(lines, line);)
    safe += (safe.empty() ? "" : "\n") + base::printable(line);
  return json_string(safe);
}

std::int64_t lane_of(fabric::NodeId node) {
  return node == fabric::kNoNode ? -1 : std::int64_t{node};
}

std::string item_json(const Report::Item& item) {
  return fmt::format(R"({{"kind":{},"title":{},"text":{},"frame":{},"evidence":[{}]}})", shown(item.kind),
                     shown(item.title), shown_lines(item.text), item.frame, fmt::join(item.evidence, ","));
}

std::string list_json(const auto& items, const auto& to_json) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ",") + to_json(item);
  return "[" + text + "]";
}

}  // namespace

std::string json_value(const traces::DecodedField& field, bool fits_double) {
  if (const auto* const text = std::get_if<std::string>(&field.value)) return json_string(*text);
  if (const auto* const flag = std::get_if<bool>(&field.value)) return *flag ? "true" : "false";
  const std::uint64_t number = std::get<std::uint64_t>(field.value);
  return fits_double && number >> 53 != 0 ? fmt::format("\"{:#x}\"", number) : std::to_string(number);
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
  rows_ += fmt::format(
      "{}[{},{},{},{},{},{},{}]", row_count_++ == 0 ? "" : ",\n", packet.serial,
      packet.time / sim::kNanosecond, lane_of(packet.from), lane_of(packet.to), shown(text), layout,
      list_json(fields, [](const traces::DecodedField& field) { return json_value(field, true); }));
  last_frame_ = packet.serial;
  if (was_lost) mark_lost(packet.serial, {});
}

void Report::add_note(sim::Time time, fabric::NodeId host, traces::Inside what, const std::string& text) {
  rows_ +=
      fmt::format("{0}[0,{1},{2},{2},{3},\"{4}\"]", row_count_++ == 0 ? "" : ",\n", time / sim::kNanosecond,
                  host, shown(text), kInsideNames[static_cast<std::size_t>(what)]);
}

void Report::mark_lost(std::uint64_t frame, std::string_view why) {
  if (frame <= last_frame_) losses_.try_emplace(frame, why);
}

void Report::write(const Heading& heading, traces::OutputFile& file) const {
  std::vector<std::string> layouts(layouts_.size());
  for (const auto& [names, number] : layouts_) layouts[number] = list_json(names, json_string);
  const auto loss_json = [](const auto& loss) {
    return fmt::format("[{},{}]", loss.first, shown(loss.second));
  };
  // The policy keeps even a slip in escaping from reaching the network.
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
{{"title":{},"subtitle":{},"verdict":{},"hosts":{},"items":{},"leftOut":{},"layouts":[{}],"losses":{},"rows":[
)",
                         escape_markup(heading.title), embedded::kReportStyle, embedded::kReportBody,
                         shown(heading.title), shown(heading.subtitle), shown(heading.verdict),
                         list_json(heading.hosts, shown), list_json(heading.items, item_json), rows_left_out_,
                         fmt::join(layouts, ","), list_json(losses_, loss_json)));
  file.write(rows_);
  file.write(fmt::format("]}}\n</script>\n<script>\n{}</script>\n{}</body>\n</html>\n",
                         embedded::kReportScript, chart_scripts(heading.charts)));
  file.commit();
}

void RunRecorder::sent(const fabric::SentPacket& sent, std::string_view fault_note) {
  if (!report_.ask_for_row()) return;
  std::string text = describer_.describe(sent.packet, sent.kind);
  if (!fault_note.empty()) text += fmt::format("  [{}]", fault_note);
  static const wire::Field& port = *wire::find_field("port");
  const bool is_nvme = describer_.has_seen_nvme() || port.get(sent.packet, sent.kind) == wire::kNvmePort;
  report_.add_packet(sent, text, traces::decode_fields(sent.packet, sent.kind, is_nvme), false);
}

}  // namespace rdmasim::analysis
