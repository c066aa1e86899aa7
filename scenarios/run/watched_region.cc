#include "scenarios/run/watched_region.h"

#include <fmt/format.h>
#include <algorithm>

#include "scenarios/run/data_check.h"

namespace rdmasim::scenarios {

void WatchedRegion::remember(std::uint64_t offset, std::uint64_t length) {
  if (reads_ > 0) overwritten_.push_back({offset, buffer().read(offset, length)});
}

void WatchedRegion::placing(std::uint64_t offset, const base::Payload& data) {
  remember(offset, data.size());
  check_.check_placement(host_, *this, offset, data);
  if (forwards_ > 0) check_.note_given(data);
  tell_of_placing(data.size());
}

void WatchedRegion::storing(std::uint64_t offset, base::ByteView bytes) {
  remember(offset, bytes.size());
  const std::uint64_t before = base::from_little_endian(buffer().read(offset, bytes.size()).bytes());
  unclaimed_updates_.insert({offset, before, base::from_little_endian(bytes)});
  if (unclaimed_updates_.size() > atomics_unfinished_ && !check_.has_scripts()) {
    check_.report(
        host_, fmt::format("the word at offset {} was updated more often than atomics were posted", offset));
  }
}

bool WatchedRegion::claim_update(std::uint64_t offset, std::uint64_t before, std::uint64_t after) {
  const auto update = unclaimed_updates_.find({offset, before, after});
  if (update == unclaimed_updates_.end()) return false;
  unclaimed_updates_.erase(update);
  --atomics_unfinished_;
  return true;
}

void WatchedRegion::end_read() {
  if (--reads_ == 0) overwritten_.clear();
}

bool WatchedRegion::could_have_held(std::uint64_t offset, const base::Payload& data, std::size_t mark) const {
  if (!buffer().holds(offset, data.size())) return data.empty();
  const base::Payload current = buffer().read(offset, data.size());
  if (base::same_bytes(data, current)) return true;

  std::vector<base::Range> explained = base::agreeing_ranges(data, current);
  for (std::size_t i = mark; i < overwritten_.size(); ++i) {
    const Overwritten& old = overwritten_[i];
    const std::uint64_t begin = std::max(offset, old.offset);
    const std::uint64_t end = std::min(offset + data.size(), old.offset + old.content.size());
    if (begin >= end) continue;
    const base::Payload got = data.slice(begin - offset, end - begin);
    for (const base::Range& range :
         base::agreeing_ranges(got, old.content.slice(begin - old.offset, end - begin))) {
      explained.push_back({range.begin + begin - offset, range.end + begin - offset});
    }
  }
  std::sort(explained.begin(), explained.end(),
            [](const auto& a, const auto& b) { return a.begin < b.begin; });
  std::uint64_t covered = 0;
  for (const base::Range& range : explained) {
    if (range.begin <= covered) covered = std::max(covered, range.end);
  }
  return covered == data.size();
}

}  // namespace rdmasim::scenarios
