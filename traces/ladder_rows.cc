#include "traces/ladder_rows.h"

#include <algorithm>
#include <cctype>

namespace rdmasim::traces {
namespace {

using Weight = LadderRow::Weight;

constexpr std::uint64_t kLongestWhole = 200;
constexpr std::uint64_t kOpeningRows = 10;
constexpr std::size_t kRowsWithoutTrouble = 40;
constexpr unsigned kMostAlike = 3;
constexpr unsigned kMostIncidents = 30;
constexpr std::size_t kLastIncidents = 5;
constexpr unsigned kMostPackets = 50;
constexpr unsigned kRowsOfSequel = 2;
constexpr std::size_t kPassedFrames = 4096;

// Rows are alike if they have the same kind and remark, or for notes the same words apart from numbers.
std::string likeness_of(const LadderRow& row) {
  const std::string& text = row.text;
  std::string likeness = text;
  if (row.frame != 0) likeness = std::string(row.kind) + text.substr(std::min(text.size(), text.find("  [")));
  std::erase_if(likeness, [](unsigned char letter) { return std::isxdigit(letter) != 0 || letter == '.'; });
  return likeness;
}

}  // namespace

bool LadderRows::is_abridged() const {
  return !keeps_all_ && total_ > kLongestWhole;
}

bool LadderRows::count(LadderRow& row) {
  row.number = ++total_;
  if (!is_abridged() || row.weight == Weight::kIncident || row.weight == Weight::kMilestone) return true;
  if (packets_told_ < kMostPackets) {
    if (row.weight == Weight::kTrouble || is_sequel(row)) return true;
    if (row.weight == Weight::kHandshake && rows_.size() < kLongestWhole + kRowsWithoutTrouble) return true;
  }
  if (row.frame == 0) return false;
  if (passed_.empty()) passed_.resize(kPassedFrames);
  passed_[row.frame % kPassedFrames] = {row.frame, row.number, row.time, row.from, row.to, row.kind};
  return false;
}

void LadderRows::keep(LadderRow row) {
  const bool is_told = joins_story(row);
  if (is_abridged() && !is_told && row.weight != Weight::kHandshake) return;
  if (is_told) story_.push_back(rows_.size());
  if (row.frame != 0) row_of_frame_[row.frame] = rows_.size();
  rows_.push_back(std::move(row));
}

void LadderRows::mark_lost(std::uint64_t frame, const std::string& remark) {
  if (const auto kept = row_of_frame_.find(frame); kept != row_of_frame_.end()) {
    LadderRow& row = rows_[kept->second];
    row.is_lost = true;
    row.text += remark;
    if (row.weight != Weight::kTrouble && joins_as_trouble(row)) story_.push_back(kept->second);
  } else if (!passed_.empty() && packets_told_ < kMostPackets) {
    const Passed& passed = passed_[frame % kPassedFrames];
    if (passed.frame != frame) return;
    keep({passed.time, passed.from, passed.to, frame, Weight::kTrouble, passed.kind,
          std::string(passed.kind) + remark, true, passed.number});
  }
}

bool LadderRows::is_sequel(const LadderRow& row) const {
  if (row.weight == Weight::kHandshake ? sequel_.handshakes_told.contains(row.kind) : sequel_.rows == 0)
    return false;
  const auto touches = [&row](fabric::NodeId node) { return row.from == node || row.to == node; };
  return touches(sequel_.one) && touches(sequel_.other);
}

bool LadderRows::joins_story(const LadderRow& row) {
  if (row.weight == Weight::kIncident || row.weight == Weight::kMilestone) return joins_as_incident(row);
  if (row.weight == Weight::kTrouble) return joins_as_trouble(row);
  if (packets_told_ == kMostPackets || !is_sequel(row)) return false;
  if (row.weight == Weight::kHandshake) {
    sequel_.handshakes_told.insert(row.kind);
  } else {
    --sequel_.rows;
  }
  ++packets_told_;
  return true;
}

// Incidents that find no room wait in a short list, so that the end of the story is always told.
bool LadderRows::joins_as_incident(const LadderRow& row) {
  const bool is_trouble = row.weight == Weight::kIncident;
  has_trouble_ = has_trouble_ || is_trouble;
  if (incidents_told_ == kMostIncidents ||
      ++incidents_seen_[std::to_string(row.from) + " " + likeness_of(row)] > kMostAlike) {
    last_incidents_.push_back(row);
    if (last_incidents_.size() > kLastIncidents) last_incidents_.pop_front();
    return false;
  }
  ++incidents_told_;
  if (!is_trouble) return true;
  troubles_seen_.clear();
  sequel_ = {row.from, row.from, kRowsOfSequel};
  return true;
}

bool LadderRows::joins_as_trouble(const LadderRow& row) {
  has_trouble_ = true;
  if (packets_told_ == kMostPackets) return false;
  const unsigned seen = ++troubles_seen_[likeness_of(row)];
  if (seen > kMostAlike) return false;
  ++packets_told_;
  if (seen == 1) sequel_ = {row.from, row.to, 0};
  return true;
}

std::vector<const LadderRow*> LadderRows::to_show() const {
  std::vector<const LadderRow*> shown;
  for (const LadderRow& row : rows_) {
    const bool sets_scene = row.number <= kOpeningRows || row.weight == Weight::kHandshake;
    if (!is_abridged() || (!has_trouble_ && sets_scene && shown.size() < kRowsWithoutTrouble))
      shown.push_back(&row);
  }
  if (!is_abridged()) return shown;
  for (const std::size_t index : story_) shown.push_back(&rows_[index]);
  for (const LadderRow& row : last_incidents_) shown.push_back(&row);
  std::ranges::sort(shown, {}, &LadderRow::number);
  const auto is_same_row = [](const LadderRow* a, const LadderRow* b) { return a->number == b->number; };
  shown.erase(std::unique(shown.begin(), shown.end(), is_same_row), shown.end());
  return shown;
}

}  // namespace rdmasim::traces
