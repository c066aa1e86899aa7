#include "traces/reading/psn_history.h"

#include <algorithm>

#include "models/wire/headers.h"

namespace rdmasim::traces {

std::int64_t PsnHistory::position_of(std::uint32_t psn) const {
  return end_ + wire::psn_distance(psn, origin_.value_or(psn) + static_cast<std::uint32_t>(end_));
}

PsnHistory::Verdict PsnHistory::add(std::int64_t position, std::int64_t count) {
  const std::int64_t after = position + count;
  if (position >= end_) {
    add_hole(holes_.end(), {end_, position});
    end_ = after;
    return {.is_new = true};
  }
  if (position < lowest_) {
    add_hole(holes_.begin(), {after, lowest_});
    lowest_ = position;
    return {.is_new = true, .is_behind = true};
  }
  const auto hole =
      std::find_if(holes_.begin(), holes_.end(), [position](Hole each) { return position < each.end; });
  if (hole == holes_.end() || position < hole->begin) return {.is_behind = true};
  const Hole rest{after, hole->end};
  hole->end = position;
  add_hole(hole->begin == position ? holes_.erase(hole) : hole + 1, rest);
  return {.is_new = true, .is_behind = true};
}

void PsnHistory::add_hole(std::vector<Hole>::iterator before, Hole hole) {
  constexpr std::size_t kMostHoles = 64;
  if (hole.begin >= hole.end) return;
  holes_.insert(before, hole);
  if (holes_.size() <= kMostHoles) return;
  missed_earlier_ += acknowledged_in(holes_.front());
  holes_.erase(holes_.begin());
}

void PsnHistory::extend_to(std::int64_t end) {
  end_ = std::max(end_, end);
}

void PsnHistory::acknowledge(std::int64_t end) {
  acknowledged_ = std::max(acknowledged_, end);
}

std::uint64_t PsnHistory::acknowledged_in(Hole hole) const {
  return static_cast<std::uint64_t>(
      std::max<std::int64_t>(std::min(hole.end, acknowledged_) - hole.begin, 0));
}

std::uint64_t PsnHistory::missed() const {
  std::uint64_t count = missed_earlier_ + acknowledged_in({end_, acknowledged_});
  for (const Hole hole : holes_) count += acknowledged_in(hole);
  return count;
}

}  // namespace rdmasim::traces
