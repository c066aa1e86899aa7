#include "cli/replay_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/base/text.h"

namespace rdmasim::cli {
namespace {

using analysis::Comparison;
using analysis::Item;
using analysis::QueueComparison;
using analysis::ReplayOutcome;
using analysis::SuiteComparison;
using backends::DeviceFacts;

std::string_view outcome_of(const QueueComparison& queue) {
  return queue.is_same() ? "same" : queue.known.empty() ? "different" : "known";
}

std::vector<std::string> departure_names(const auto& departures) {
  std::vector<std::string> names;
  names.reserve(departures.size());
  for (const base::Departure departure : departures)
    names.emplace_back(base::name_of(base::kDepartures, departure));
  return names;
}

std::string last_time(const std::vector<Item>& items) {
  constexpr std::uint64_t kLatest = sim::kNever / sim::kNanosecond;
  if (items.empty() || items.back().time_ns == 0) return "-";
  return base::format_time(static_cast<sim::Time>(std::min(items.back().time_ns, kLatest)) *
                           sim::kNanosecond);
}

std::string place_of_difference(const QueueComparison& queue) {
  return fmt::format("{}, item {}", base::printable(queue.queue), queue.first_difference() + 1);
}

std::string both_sides(const QueueComparison& queue, const DeviceFacts& device) {
  const std::size_t index = queue.first_difference();
  const auto text = [index](const std::vector<Item>& items) -> std::string {
    if (index >= items.size()) return "(nothing)";
    const Item& item = items[index];
    return base::printable(item.cause.empty() ? item.text : item.text + ": " + item.cause);
  };
  return fmt::format("{}\n  {:<10} {}\n  {:<10} {}\n", place_of_difference(queue), "simulated",
                     text(queue.simulated), base::printable(device.name), text(queue.real));
}

std::string meanings_of(const std::set<base::Departure>& departures) {
  std::string text;
  for (const auto& departure : base::kDepartures) {
    if (departures.contains(departure.value))
      text += fmt::format("{}: {}\n", departure.name, departure.meaning);
  }
  return text;
}

std::string notes_on_profile(const Comparison& comparison, const DeviceFacts& device) {
  const std::string name = base::printable(device.name);
  std::string text;
  for (const std::string& departure : departure_names(comparison.absent))
    text +=
        fmt::format("Note: {} has {}, but {} did as the ideal card does\n", device.profile, departure, name);
  for (const analysis::OtherVendorCode& code : comparison.vendor_codes) {
    text += fmt::format("Note: {} has vendor code {:#x} with {}, but {} gave {:#x}\n", device.profile,
                        code.simulated, base::printable(code.status), name, code.real);
  }
  return text;
}

Json comparison_json(const Comparison& comparison) {
  const auto list = [](const std::vector<Item>& items) {
    Json json = Json::array();
    for (const Item& item : items) json.push_back(analysis::item_json(item));
    return json;
  };
  const QueueComparison* const first = comparison.first_different();
  Json json = {
      {"first_difference",
       first == nullptr ? Json() : Json{{"queue", first->queue}, {"item", first->first_difference() + 1}}},
      {"queues", Json::array()},
      {"absent_departures", departure_names(comparison.absent)},
      {"vendor_codes", Json::array()}};
  for (const QueueComparison& queue : comparison.queues) {
    json["queues"].push_back({{"queue", queue.queue},
                              {"outcome", outcome_of(queue)},
                              {"departures", departure_names(queue.known)},
                              {"simulated", list(queue.simulated)},
                              {"real", list(queue.real)}});
  }
  for (const analysis::OtherVendorCode& code : comparison.vendor_codes)
    json["vendor_codes"].push_back(
        {{"status", code.status}, {"simulated", code.simulated}, {"real", code.real}});
  return json;
}

Json heading_json(base::Verdict verdict, const DeviceFacts& device) {
  return {{"format", kJsonFormat},
          {"verdict", base::name_of(base::kVerdicts, verdict)},
          {"device", device.name},
          {"profile", device.profile}};
}

std::string detail_of(const SuiteComparison::Row& row) {
  if (const QueueComparison* const first = row.comparison.first_different())
    return place_of_difference(*first);
  std::vector<std::string> parts = departure_names(row.comparison.known());
  for (const std::string& name : departure_names(row.comparison.absent))
    parts.push_back("no sign of " + name);
  return parts.empty() ? base::printable(row.reason) : fmt::format("{}", fmt::join(parts, ", "));
}

std::string last_line_of(const SuiteComparison& suite, const DeviceFacts& device) {
  std::vector<std::string> counts;
  for (const auto& outcome : analysis::kReplayOutcomes) {
    if (const std::size_t count = suite.count(outcome.value))
      counts.push_back(fmt::format("{} {}", count, outcome.name));
  }
  const base::Verdict verdict = suite.verdict();
  const bool is_empty = suite.count(ReplayOutcome::kSkipped) == suite.rows.size();
  return fmt::format("{} on {}: {}{}\n",
                     verdict == base::Verdict::kPass   ? "SAME"
                     : verdict == base::Verdict::kFail ? "DIFFERENT"
                                                       : "INCONCLUSIVE",
                     base::printable(device.name), fmt::join(counts, ", "),
                     is_empty ? "; nothing has been compared" : "");
}

}  // namespace

std::string replay_text(const Comparison& comparison, const DeviceFacts& device) {
  const std::string name = base::printable(device.name);
  if (comparison.verdict() == base::Verdict::kInconclusive)
    return fmt::format("INCONCLUSIVE on {}: the scenario has no step whose outcome could be compared\n",
                       name);
  std::size_t width = 5;
  for (const QueueComparison& queue : comparison.queues)
    width = std::max(width, base::printable(queue.queue).size());
  std::string text = fmt::format("{:<{}}  {:>5}  {:>16}  {:>16}\n", "queue", width, "items",
                                 "last, simulated", "on " + name);
  std::string known;
  for (const QueueComparison& queue : comparison.queues) {
    text +=
        fmt::format("{:<{}}  {:>5}  {:>16}  {:>16}  {}\n", base::printable(queue.queue), width,
                    queue.real.size(), last_time(queue.simulated), last_time(queue.real), outcome_of(queue));
    if (queue.known.empty()) continue;
    known += fmt::format("Known departure {}: {}", base::join_words(departure_names(queue.known)),
                         both_sides(queue, device));
  }
  const std::set<base::Departure> departures = comparison.known();
  text += "\n" + known + meanings_of(departures) + notes_on_profile(comparison, device);
  if (const QueueComparison* const first = comparison.first_different())
    return text + fmt::format("First difference: {}DIFFERENT on {}\n", both_sides(*first, device), name);
  return text + fmt::format("SAME on {}{}\n", name,
                            departures.empty()
                                ? ""
                                : ", but for " + base::counted(departures.size(), "known departure"));
}

Json replay_json(const Comparison& comparison, const DeviceFacts& device) {
  Json json = heading_json(comparison.verdict(), device);
  json.update(comparison_json(comparison));
  return json;
}

std::string replay_text(const SuiteComparison& suite, const DeviceFacts& device) {
  std::string text = base::printable(fmt::format("{}: firmware {}, {}, MTU {}{}, profile {}", device.name,
                                                 device.firmware, device.transport, device.mtu,
                                                 device.needs_grh ? ", GRH required" : "", device.profile));
  std::size_t width = 8;
  for (const SuiteComparison::Row& row : suite.rows)
    width = std::max(width, base::printable(row.name).size());
  text += fmt::format("\n\n{:<{}}  {:<9}  {}\n", "scenario", width, "outcome", "detail");
  // What needs attention comes last, where a terminal shows it.
  for (const ReplayOutcome outcome :
       {ReplayOutcome::kSkipped, ReplayOutcome::kSame, ReplayOutcome::kKnown, ReplayOutcome::kInvalid,
        ReplayOutcome::kBlocked, ReplayOutcome::kDifferent}) {
    for (const SuiteComparison::Row& row : suite.rows) {
      if (row.outcome != outcome) continue;
      const std::string line = fmt::format("{:<{}}  {:<9}  {}", base::printable(row.name), width,
                                           base::name_of(analysis::kReplayOutcomes, outcome), detail_of(row));
      text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
  }
  std::set<base::Departure> known;
  Comparison notes;
  std::string differences;
  for (const SuiteComparison::Row& row : suite.rows) {
    known.merge(row.comparison.known());
    notes.absent.insert(row.comparison.absent.begin(), row.comparison.absent.end());
    notes.vendor_codes.insert(row.comparison.vendor_codes.begin(), row.comparison.vendor_codes.end());
    if (const QueueComparison* const first = row.comparison.first_different())
      differences +=
          fmt::format("First difference in {}: {}", base::printable(row.name), both_sides(*first, device));
  }
  return text + "\n" + meanings_of(known) + notes_on_profile(notes, device) + differences +
         last_line_of(suite, device);
}

Json replay_json(const SuiteComparison& suite, const DeviceFacts& device) {
  Json json = heading_json(suite.verdict(), device);
  for (const auto& outcome : analysis::kReplayOutcomes)
    json["counts"][std::string(outcome.name)] = suite.count(outcome.value);
  json["scenarios"] = Json::array();
  for (const SuiteComparison::Row& row : suite.rows) {
    Json& entry = json["scenarios"].emplace_back(
        Json{{"name", row.name},
             {"outcome", base::name_of(analysis::kReplayOutcomes, row.outcome)},
             {"reason", row.reason.empty() ? Json() : Json(row.reason)}});
    entry.update(comparison_json(row.comparison));
  }
  return json;
}

}  // namespace rdmasim::cli
