#include "sim/event_queue.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/prefetch.h"

namespace rdmasim::sim {
namespace {

constexpr std::size_t kMostSortedByInsertion = 48;
// An event's owner keeps what it needs right behind it.
constexpr std::size_t kOwnerLines = 3;

}  // namespace

EventQueue::EventQueue() : levels_(std::make_unique_for_overwrite<std::array<Level, kLevels>>()) {
  for (Level& level : *levels_) level.heads.fill(&end_);
  end_.next_ = &end_;
}

bool EventQueue::empty() const {
  const auto is_live = [](const Due& due) { return due.event != nullptr; };
  const auto is_used = [](const Level& level) { return level.used_words != 0; };
  return std::none_of(due_.begin() + static_cast<std::ptrdiff_t>(next_due_), due_.end(), is_live) &&
         std::none_of(levels_->begin(), levels_->end(), is_used);
}

unsigned EventQueue::distance_of(Time when) const {
  const auto ticks = static_cast<std::uint64_t>(when ^ now_) >> kTickBits;
  return (static_cast<unsigned>(std::bit_width(ticks)) + kDigitBits - 1) / kDigitBits;
}

void EventQueue::file(Event& event) {
  invariant(event.when_ >= now_, "an event was scheduled in the past");
  if (const unsigned distance = distance_of(event.when_); distance == 0) {
    add_due(event);
  } else {
    link(event, distance - 1);
  }
}

std::vector<EventQueue::Due>::iterator EventQueue::place_among_due(std::uint64_t rank) {
  return std::partition_point(due_.begin() + static_cast<std::ptrdiff_t>(next_due_), due_.end(),
                              [rank](const Due& due) { return due.rank < rank; });
}

void EventQueue::add_due(Event& event) {
  const auto place = place_among_due(event.rank_);
  const auto first = due_.begin() + static_cast<std::ptrdiff_t>(next_due_);
  // What has fired leaves room at the front, which is mostly the nearer end.
  if (next_due_ > 0 && place - first <= due_.end() - place) {
    *std::move(first, place, first - 1) = {event.rank_, &event};
    --next_due_;
  } else {
    due_.insert(place, {event.rank_, &event});
  }
}

// Returns the slot's list.
inline Event* EventQueue::vacate(unsigned level, unsigned slot) {
  Level& wheel = (*levels_)[level];
  std::uint64_t& word = wheel.used_slots[slot / 64];
  word &= ~(std::uint64_t{1} << (slot % 64));
  if (word == 0) wheel.used_words &= ~(1U << (slot / 64));
  return std::exchange(wheel.heads[slot], &end_);
}

void EventQueue::remove(Event& event) {
  event.queue_ = nullptr;
  const unsigned distance = distance_of(event.when_);
  if (distance == 0) {
    place_among_due(event.rank_)->event = nullptr;
    return;
  }
  scout_ = &end_;
  *event.pointed_from_ = event.next_;
  event.next_->pointed_from_ = event.pointed_from_;
  const unsigned level = distance - 1;
  const unsigned slot = slot_of(event.when_, level);
  if ((*levels_)[level].heads[slot] == &end_) vacate(level, slot);
}

// Of a list whose slot the clock has entered, takes this tick's events and moves the others down.
inline void EventQueue::collect_due(Event* first) {
  for (Event* event = first; event != &end_;) {
    Event& current = *std::exchange(event, event->next_);
    if ((current.when_ ^ now_) >> kTickBits != 0) {
      link(current, distance_of(current.when_) - 1);
      continue;
    }

    Due& due = due_.emplace_back();
    due.rank = current.rank_;
    due.event = &current;
  }
  // Lists grow at the front, and events are mostly scheduled in the order of their times.
  std::reverse(due_.begin(), due_.end());
  if (due_.size() > kMostSortedByInsertion) {
    std::sort(due_.begin(), due_.end(), [](const Due& a, const Due& b) { return a.rank < b.rank; });
    return;
  }
  for (std::size_t sorted = 1; sorted < due_.size(); ++sorted) {
    const Due due = due_[sorted];
    std::size_t place = sorted;
    for (; place > 0 && due_[place - 1].rank > due.rank; --place) due_[place] = due_[place - 1];
    due_[place] = due;
  }
}

// Moves the clock into the next slot that is in use. False if there is none by `limit`.
inline bool EventQueue::advance(Time limit) {
  due_.clear();
  next_due_ = 0;
  unsigned level = 0;
  while ((*levels_)[level].used_words == 0) {
    if (++level == kLevels) return false;
  }
  const Level& wheel = (*levels_)[level];
  const auto word = static_cast<unsigned>(std::countr_zero(wheel.used_words));
  const unsigned slot = word * 64 + static_cast<unsigned>(std::countr_zero(wheel.used_slots[word]));
  const Time slot_start = wheel.heads[slot]->when_ >> shift_of(level) << shift_of(level);
  now_ = std::max(now_, std::min(slot_start, limit));
  if (slot_start > limit) return false;
  collect_due(vacate(level, slot));
  scout_ = levels_->front().heads[(slot_of(now_, 0) + 1) % kSlots];
  prefetch(scout_, kOwnerLines);
  return true;
}

std::uint64_t EventQueue::run(Time limit, std::uint64_t budget) {
  std::uint64_t fired = 0;
  while (fired < budget && !stopped_) {
    if (next_due_ == due_.size()) {
      if (!advance(limit)) break;
      continue;
    }
    Event* const event = due_[next_due_].event;
    if (event != nullptr && event->when_ > limit) {
      now_ = std::max(now_, limit);
      break;
    }
    ++next_due_;
    if (event == nullptr) continue;
    scout_ = scout_->next_;
    prefetch(scout_, kOwnerLines);
    now_ = event->when_;
    event->queue_ = nullptr;
    event->fire();
    ++fired;
  }
  return fired;
}

}  // namespace rdmasim::sim
