#include "cli/capture_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/captures/packet_text.h"
#include "cli/files.h"
#include "models/base/text.h"
#include "scenarios/files/command_files.h"

namespace rdmasim::cli {
namespace {

constexpr std::size_t kMostConnectionsReported = 500;

std::string end_text(const analysis::Summary::Side& side) {
  return side.address + (side.port ? fmt::format(" port {}", *side.port) : "") +
         (side.qpn ? fmt::format(" QP {:#x}", *side.qpn) : "");
}

}  // namespace

std::string tally_text(const analysis::CheckResult& result) {
  const traces::Tally& tally = result.tally;
  std::string text = fmt::format("{}: {} in {}", base::counted(tally.frames, "frame"),
                                 base::counted(result.packets, "RDMA packet"),
                                 base::counted(result.connections, "connection"));
  const std::pair<std::uint64_t, std::string_view> others[] = {{tally.unrelated, "unrelated and skipped"},
                                                               {tally.copies, "seen twice"},
                                                               {tally.damaged, "damaged"},
                                                               {tally.cut, "cut by the snap length"},
                                                               {tally.unreadable, "too short to read"},
                                                               {tally.fragmented, "in IP fragments"},
                                                               {tally.unknown, "with unknown opcodes"}};
  for (const auto& [count, what] : others) {
    if (count > 0) text += fmt::format(", {} {}", count, what);
  }
  return text;
}

Json tally_json(const analysis::CheckResult& result) {
  const traces::Tally& tally = result.tally;
  return {{"frames", tally.frames},     {"packets", result.packets},      {"connections", result.connections},
          {"skipped", tally.unrelated}, {"copies", tally.copies},         {"damaged", tally.damaged},
          {"cut", tally.cut},           {"unreadable", tally.unreadable}, {"fragmented", tally.fragmented},
          {"unknown", tally.unknown}};
}

std::string summary_heading(const analysis::Summary& summary) {
  return fmt::format("Connection {}: {}{} on {}, frames {} to {}", summary.number,
                     summary.is_nvme ? "NVMe over " : "", summary.type,
                     traces::kTransportNames[static_cast<std::size_t>(summary.transport)].meaning,
                     summary.first_frame, summary.last_frame);
}

std::string summary_body(const analysis::Summary& summary, std::string_view indent) {
  std::string text;
  for (const analysis::Summary::Side& side : summary.sides) {
    text += fmt::format("{}{} sent {}, {} of data, {}\n", indent, end_text(side),
                        base::counted(side.packets, "packet"), base::counted(side.bytes, "byte"),
                        base::counted(side.retransmissions, "retransmission"));
    std::string parameters;
    for (const analysis::Parameter& parameter : side.parameters) {
      parameters += parameter.name == "service_id" ? fmt::format(" service_id={:#x}", parameter.value)
                                                   : fmt::format(" {}={}", parameter.name, parameter.value);
    }
    if (!parameters.empty()) text += fmt::format("{} {}\n", indent, parameters);
  }
  if (summary.is_nvme) {
    text += fmt::format("{}NVMe: {}, {}, {} unanswered\n", indent,
                        base::counted(summary.nvme_commands, "command"),
                        base::counted(summary.nvme_errors, "error"), summary.nvme_unanswered);
  }
  return text + fmt::format("{}End: {}\n", indent, base::printable(summary.ending));
}

Json summary_json(const analysis::Summary& summary) {
  Json json = {{"connection", summary.number},
               {"transport", base::name_of(traces::kTransportNames, summary.transport)},
               {"type", summary.type},
               {"nvme", summary.is_nvme},
               {"first_frame", summary.first_frame},
               {"last_frame", summary.last_frame},
               {"state", summary.state},
               {"ending", summary.ending}};
  if (summary.is_nvme)
    json["nvme_totals"] = {{"commands", summary.nvme_commands},
                           {"errors", summary.nvme_errors},
                           {"unanswered", summary.nvme_unanswered}};
  for (const analysis::Summary::Side& side : summary.sides) {
    Json entry = {{"address", side.address},
                  {"packets", side.packets},
                  {"bytes", side.bytes},
                  {"retransmissions", side.retransmissions}};
    if (side.port) entry["port"] = *side.port;
    if (side.qpn) entry["qpn"] = *side.qpn;
    entry["parameters"] = Json::object();
    for (const analysis::Parameter& parameter : side.parameters)
      entry["parameters"][std::string(parameter.name)] = parameter.value;
    json["sides"].push_back(std::move(entry));
  }
  return json;
}

CaptureReport::CaptureReport(const std::string& path, const std::string& capture)
    : capture_(capture_name(capture)) {
  if (path.empty()) return;
  scenarios::CommandFiles files;
  files.protect(capture);
  file_ = files.create("--report", path);
}

void CaptureReport::add_packet(const traces::Captured& item, const traces::Place& place) {
  if (!file_ || !report_.ask_for_row()) return;
  report_.add_packet(item.sighting(), analysis::describe_captured(item, place),
                     analysis::fields_of(item, place), item.fate == traces::Fate::kLost);
  if (!place.changes_state || !report_.ask_for_row()) return;
  report_.add_note(item.time, item.from, traces::Inside::kState,
                   fmt::format("connection {} is {}", place.connection->number,
                               base::name_of(traces::kConnectionStates, place.connection->state)));
}

void CaptureReport::add_connection(const analysis::Summary& summary) {
  if (!file_ || connections_.size() == kMostConnectionsReported) return;
  std::string body = summary_body(summary, "");
  body.pop_back();
  connections_.push_back({"connection", summary_heading(summary), std::move(body), summary.first_frame});
}

void CaptureReport::write(const analysis::CheckResult& result, const std::vector<std::string>& warnings) {
  if (!file_) return;
  std::vector<analysis::Report::Item> items = std::move(connections_);
  std::ranges::sort(items, {}, &analysis::Report::Item::frame);
  for (const traces::Finding& finding : result.violations)
    items.push_back(analysis::item_for(finding, result.hosts[finding.by]));
  for (const analysis::CheckResult::Doubt& doubt : result.doubts) {
    items.push_back(analysis::item_for(doubt, result.hosts[doubt.by]));
    items.back().kind = "doubt";
    items.back().text += "\nUnless " + doubt.unless;
  }
  for (const analysis::Note& note : result.notes)
    items.push_back({"note", note.by, note.message, note.frame});
  for (const analysis::Note& gap : result.gaps) items.push_back({"gap", gap.by, gap.message, gap.frame});
  for (const std::string& warning : warnings) items.push_back({"warning", capture_, warning});
  report_.write({capture_, tally_text(result), std::string(base::name_of(base::kVerdicts, result.verdict())),
                 result.hosts, std::move(items)},
                *file_);
}

}  // namespace rdmasim::cli
