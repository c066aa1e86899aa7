#include "sim/event_queue.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace rdmasim::sim {

EventQueue::EventQueue() : heads_(std::make_unique_for_overwrite<Event*[]>(std::size_t{kLevels} * kSlots)) {}

bool EventQueue::empty() const {
  const auto is_live = [](const Due& due) { return due.event != nullptr; };
  const auto is_used = [](const Level& level) { return level.used_words != 0; };
  return parcels_.empty() &&
         std::none_of(due_.begin() + static_cast<std::ptrdiff_t>(next_due_), due_.end(), is_live) &&
         std::none_of(levels_.begin(), levels_.end(), is_used);
}

unsigned EventQueue::distance_of(Time when) const {
  const auto ticks = static_cast<std::uint64_t>(when ^ now_) >> kTickBits;
  return (static_cast<unsigned>(std::bit_width(ticks)) + kDigitBits - 1) / kDigitBits;
}

void EventQueue::schedule(Event& event, Time when) {
  event.cancel();
  event.when_ = when;
  event.rank_ = static_cast<std::uint64_t>(when) << (64 - kTickBits) | ++sequence_;
  file(event);
  event.queue_ = this;
}

void EventQueue::link(Event& event, unsigned level) {
  Level& wheel = levels_[level];
  const unsigned slot = slot_of(event.when_, level);
  Event*& head = head_of(level, slot);
  const std::uint64_t bit = std::uint64_t{1} << (slot % 64);
  if ((wheel.used_slots[slot / 64] & bit) == 0) head = &end_;
  wheel.used_slots[slot / 64] |= bit;
  wheel.used_words |= 1U << (slot / 64);
  event.next_ = head;
  event.pointed_from_ = &head;
  head->pointed_from_ = &event.next_;
  head = &event;
}

void EventQueue::file(Event& event) {
  invariant(event.when_ >= now_, "an event was scheduled in the past");
  if (const unsigned distance = distance_of(event.when_); distance == 0) {
    add_due(event);
    no_event_before_ = 0;
  } else {
    link(event, distance - 1);
    no_event_before_ = std::min(no_event_before_, start_of_slot(event.when_, distance - 1));
  }
}

std::vector<EventQueue::Due>::iterator EventQueue::place_among_due(std::uint64_t rank) {
  return std::partition_point(due_.begin() + static_cast<std::ptrdiff_t>(next_due_), due_.end(),
                              [rank](const Due& due) { return due.rank < rank; });
}

void EventQueue::add_due(Event& event) {
  if (next_due_ == due_.size()) {
    due_.clear();
    next_due_ = 0;
  }
  if (due_.empty() || due_.back().rank < event.rank_) return due_.push_back({event.rank_, &event});
  const auto place = place_among_due(event.rank_);
  const auto first = due_.begin() + static_cast<std::ptrdiff_t>(next_due_);
  // Fired events leave room at the front. That is usually the nearer end, so fewer entries move.
  if (next_due_ > 0 && place - first <= due_.end() - place) {
    *std::move(first, place, first - 1) = {event.rank_, &event};
    --next_due_;
  } else {
    due_.insert(place, {event.rank_, &event});
  }
}

// Empties the slot and returns its list of events.
inline Event* EventQueue::vacate(unsigned level, unsigned slot) {
  Level& wheel = levels_[level];
  std::uint64_t& word = wheel.used_slots[slot / 64];
  word &= ~(std::uint64_t{1} << (slot % 64));
  if (word == 0) wheel.used_words &= ~(1U << (slot / 64));
  return head_of(level, slot);
}

void EventQueue::remove(Event& event) {
  event.queue_ = nullptr;
  const unsigned distance = distance_of(event.when_);
  if (distance == 0) {
    place_among_due(event.rank_)->event = nullptr;
    return;
  }

  *event.pointed_from_ = event.next_;
  event.next_->pointed_from_ = event.pointed_from_;
  const unsigned level = distance - 1;
  const unsigned slot = slot_of(event.when_, level);
  if (head_of(level, slot) == &end_) vacate(level, slot);
}

// Takes the list of a slot that the clock has entered. Events of this tick become due, and the others move to
// a lower level.
inline void EventQueue::collect_due(Event* first) {
  for (Event* event = first; event != &end_;) {
    Event& current = *std::exchange(event, event->next_);
    if (const unsigned distance = distance_of(current.when_); distance > 0) {
      link(current, distance - 1);
    } else {
      due_.push_back({current.rank_, &current});
    }
  }
  if (due_.size() < 2) return;
  // Lists grow at the front, and events are mostly scheduled in the order of their times.
  std::reverse(due_.begin(), due_.end());
  std::sort(due_.begin(), due_.end(), [](const Due& a, const Due& b) { return a.rank < b.rank; });
}

// The level is kLevels if the wheel is empty.
std::pair<unsigned, unsigned> EventQueue::first_used_slot() const {
  for (unsigned level = 0; level < kLevels; ++level) {
    const Level& wheel = levels_[level];
    if (wheel.used_words == 0) continue;
    const auto word = static_cast<unsigned>(std::countr_zero(wheel.used_words));
    return {level, word * 64 + static_cast<unsigned>(std::countr_zero(wheel.used_slots[word]))};
  }
  return {kLevels, 0};
}

// The time of the next event, or else the start of the slot that holds it.
Time EventQueue::earliest_event() {
  while (next_due_ < due_.size() && due_[next_due_].event == nullptr) ++next_due_;
  if (next_due_ < due_.size()) return due_[next_due_].event->when_;
  const auto [level, slot] = first_used_slot();
  return level == kLevels ? kNever : start_of_slot(head_of(level, slot)->when_, level);
}

// Fires the earliest event, or enters the slot that holds it. The clock must already be at that time. Returns
// true if an event fired.
bool EventQueue::step_events() {
  if (next_due_ == due_.size()) {
    due_.clear();
    next_due_ = 0;
    const auto [level, slot] = first_used_slot();
    collect_due(vacate(level, slot));
    return false;
  }
  Event& event = *due_[next_due_++].event;
  event.queue_ = nullptr;
  event.fire();
  return true;
}

std::uint64_t EventQueue::deliver_parcels(std::uint64_t budget) {
  std::uint64_t delivered = 0;
  for (; delivered < budget; ++delivered) {
    if (!parcels_.is_open()) [[unlikely]] {
      const Time start = parcels_.start_of_next_bucket();
      if (start >= no_event_before_) break;
      now_ = std::max(now_, start);
      parcels_.open_bucket(start);
    }
    const Calendar::Entry& entry = parcels_.front();
    if (entry.when >= no_event_before_) break;
    parcels_.pop();
    now_ = entry.when;
    entry.recipient->take(entry.parcel);
  }
  return delivered;
}

Time EventQueue::next_due() {
  return std::min(earliest_event(),
                  parcels_.is_open() ? parcels_.front().when : parcels_.start_of_next_bucket());
}

void EventQueue::advance_to(Time time) {
  if (time <= now_) return;
  invariant(run(time - 1) == 0, "the clock was moved past an event");
  now_ = time;
  // The clock may have entered a slot, whose events must then be collected.
  while (next_due_ == due_.size() && earliest_event() == now_) step_events();
}

std::uint64_t EventQueue::run(Time limit, std::uint64_t budget) {
  std::uint64_t done = 0;
  while (done < budget && !stopped_) {
    const Time event = earliest_event();
    const Time parcel = parcels_.is_open() ? parcels_.front().when : parcels_.start_of_next_bucket();
    const Time next = std::min(event, parcel);
    if (next == kNever) break;
    now_ = std::max(now_, std::min(next, limit));
    if (next > limit) break;

    // The clock must not move into a slot before its events are collected. So parcels of the same instant go
    // first only if the next event is already in `due_`.
    const Time last_for_parcels = next_due_ < due_.size() ? event : event - 1;
    if (parcel > last_for_parcels) {
      done += step_events() ? 1 : 0;
    } else {
      no_event_before_ = std::min(last_for_parcels, limit) + 1;
      done += deliver_parcels(budget - done);
    }
  }
  return done;
}

}  // namespace rdmasim::sim
