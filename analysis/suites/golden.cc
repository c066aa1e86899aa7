#include "analysis/suites/golden.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <vector>

#include "models/base/number.h"
#include "models/base/text.h"
#include "scenarios/yaml/location.h"
#include "sim/hash.h"

namespace rdmasim::analysis {
namespace {

constexpr std::string_view kHeading = "rdmasim golden trace, format ";
constexpr std::string_view kFormat = "1";
// A longer trace keeps the first lines and a digest of all.
constexpr std::size_t kMostLines = 300;
constexpr std::size_t kOpeningLines = 40;
constexpr std::string_view kLaneNames[kLanes] = {"control", "request", "response",
                                                 "refusal", "resend",  "ack"};

// "lane: text", and " x3" if it repeats.
struct Line {
  std::string lane;
  std::string text;
  std::uint64_t count = 1;
  sim::Time time = 0;
  std::size_t number = 0;

  std::string counted() const { return count == 1 ? text : fmt::format("{} x{}", text, count); }
};

class Lines {
 public:
  void add(Line line) {
    const auto [latest, is_first] = latest_.try_emplace(line.lane, all.size());
    if (!is_first && all[latest->second].text == line.text) {
      all[latest->second].count += line.count;
      return;
    }
    latest->second = all.size();
    all.push_back(std::move(line));
  }

  std::vector<Line> all;

 private:
  std::map<std::string, std::size_t> latest_;
};

void add_packets(const Outline& outline, Lines& lines) {
  // Counting among those of the same two hosts keeps the numbers when others race.
  std::map<std::pair<fabric::NodeId, fabric::NodeId>, std::uint64_t> counts;
  std::map<const Conversation*, std::uint64_t> numbers;
  for (const Conversation& conversation : outline.conversations)
    numbers[&conversation] = ++counts[std::minmax(conversation.sides[0].host, conversation.sides[1].host)];
  for (const Located& each : in_order_of_frames(outline)) {
    const auto& sides = each.conversation->sides;
    const std::uint64_t number = numbers[each.conversation];
    lines.add(
        {fmt::format("{} > {}{} {}", outline.hosts[sides[each.side].host],
                     outline.hosts[sides[1 - each.side].host], number == 1 ? "" : fmt::format(" #{}", number),
                     kLaneNames[static_cast<std::size_t>(each.lane)]),
         each.event->text(), 1, each.event->time});
  }
}

void add_host_records(const std::vector<std::string>& hosts, const scenarios::RunResult& result,
                      Lines& lines) {
  for (const scenarios::RunResult::Completion& completion : result.completions) {
    const driver::WorkCompletion& fields = completion.fields;
    const std::string text =
        fields.ok()
            ? fmt::format("{} byte_len={}", base::name_of(driver::kWcOpcodes, fields.opcode), fields.byte_len)
            : std::string(base::name_of(driver::kWcStatuses, fields.status));
    lines.add({fmt::format("{} QP {} {} completion", hosts[completion.host], completion.qp_index,
                           completion.queue == scenarios::Queue::kSend ? "send" : "recv"),
               text, 1, fields.completed_at});
  }
  for (const scenarios::RunResult::Event& event : result.events) {
    const std::string status = event.status == 0 ? "" : fmt::format(" status={}", event.status);
    lines.add({fmt::format("{} {} event", hosts[event.host], event.connection ? "CM" : "async"),
               std::string(event.name) + status, 1, event.time});
  }
}

std::map<std::string, std::vector<Line>> by_lane(std::vector<Line> lines) {
  std::map<std::string, std::vector<Line>> lanes;
  for (Line& line : lines) lanes[line.lane].push_back(std::move(line));
  return lanes;
}

// It starts with the lanes in the order of their names, which no timing changes.
std::vector<Line> abridge(std::vector<Line> lines) {
  const std::size_t count = lines.size();
  std::vector<Line> opening;
  sim::Hash digest;
  for (const auto& [lane, its_lines] : by_lane(std::move(lines))) {
    digest.add(lane);
    for (const Line& line : its_lines) {
      digest.add(line.counted());
      if (opening.size() < kOpeningLines) opening.push_back(line);
    }
  }
  opening.push_back({"in all", fmt::format("{} lines, digest {:016x}", count, digest.value())});
  return opening;
}

Line parse_line(const std::string& text, const scenarios::Location& where) {
  const std::size_t colon = text.rfind(": ");
  if (colon == std::string::npos)
    throw scenarios::InputError(where, "expected 'lane: event'; --update writes the file afresh");
  Line line{text.substr(0, colon), text.substr(colon + 2), 1, 0, where.line};
  if (const std::size_t times = line.text.rfind(" x"); times != std::string::npos) {
    if (const auto count = base::number_in<decltype(line.count)>(line.text.substr(times + 2))) {
      line.count = *count;
      line.text.erase(times);
    }
  }
  return line;
}

std::vector<Line> parse_golden(std::string_view text, const std::string& path) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  scenarios::Location where = scenarios::Location::whole(path);
  where.column = 1;
  std::istringstream stream{std::string(text)};
  Lines lines;
  bool has_heading = false;
  for (std::string line; std::getline(stream, line);) {
    ++where.line;
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.empty() || line.starts_with("# ")) continue;
    if (has_heading) {
      lines.add(parse_line(line, where));
    } else if (!line.starts_with(kHeading)) {
      break;
    } else if (line.substr(kHeading.size()) != kFormat) {
      throw scenarios::InputError(where,
                                  fmt::format("this rdmasim reads golden traces of format {} only", kFormat));
    }
    has_heading = true;
  }
  if (!has_heading) throw scenarios::InputError(where, "not a golden trace; --update writes it afresh");
  return std::move(lines.all);
}

}  // namespace

std::string golden_text(const Outline& outline, const scenarios::RunResult& result) {
  Lines lines;
  add_packets(outline, lines);
  add_host_records(outline.hosts, result, lines);
  std::vector<Line> all = std::move(lines.all);
  std::stable_sort(all.begin(), all.end(), [](const Line& a, const Line& b) { return a.time < b.time; });
  if (all.size() > kMostLines) all = abridge(std::move(all));
  std::string text = fmt::format("{}{}\n", kHeading, kFormat);
  for (const Line& line : all)
    text += base::printable(fmt::format("{}: {}", line.lane, line.counted())) + "\n";
  return text;
}

std::optional<GoldenDifference> compare_golden(std::string_view stored, const std::string& path,
                                               std::string_view fresh) {
  auto expected = by_lane(parse_golden(stored, path));
  auto got = by_lane(parse_golden(fresh, path));
  for (const auto& [lane, lines] : got) expected.try_emplace(lane);
  std::optional<GoldenDifference> first;
  std::size_t first_place = SIZE_MAX;
  for (const auto& [lane, old_lines] : expected) {
    const std::vector<Line>& new_lines = got[lane];
    const auto [was, is] =
        std::mismatch(old_lines.begin(), old_lines.end(), new_lines.begin(), new_lines.end(),
                      [](const Line& a, const Line& b) { return a.counted() == b.counted(); });
    const bool had = was != old_lines.end();
    const bool has = is != new_lines.end();
    const std::size_t place = had ? was->number : has ? is->number : SIZE_MAX;
    if (place >= first_place) continue;
    first_place = place;
    first = {had ? was->number : 0,
             fmt::format("{}: expected {}, got {}", lane, had ? was->counted() : "nothing more",
                         has ? is->counted() : "nothing more")};
  }
  return first;
}

}  // namespace rdmasim::analysis
