#include "sim/event_queue.h"

#include <algorithm>

namespace rdmasim::sim {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kOwnerLines = 4;

}  // namespace

// The slot arrays stay uninitialised: a short run should not pay for clearing them.
EventQueue::EventQueue() : levels_(std::make_unique_for_overwrite<std::array<Level, kLevels>>()) {}

bool EventQueue::empty() const {
  std::uint32_t used = 0;
  for (const Level& level : *levels_) used |= level.used_words;
  return used == 0 && in_order_ == nullptr;
}

inline void EventQueue::vacate(Position position) {
  Level& level = (*levels_)[position.level];
  std::uint64_t& word = level.used_slots[position.slot / 64];
  word &= ~(std::uint64_t{1} << (position.slot % 64));
  if (word == 0) level.used_words &= ~(1U << (position.slot / 64));
}

inline void EventQueue::unlink(Event& event, Position position) {
  event.queue_ = nullptr;
  if (event.next_ == &event) {
    vacate(position);
    return;
  }
  event.previous_->next_ = event.next_;
  event.next_->previous_ = event.previous_;
  Event*& head = (*levels_)[position.level].heads[position.slot];
  if (head == &event) head = event.next_;
}

void EventQueue::remove(Event& event) {
  const Position position = position_of(event.when_);
  if (position.level == 0) refile(std::exchange(in_order_, nullptr));
  unlink(event, position);
}

// Takes a list that ends in null.
void EventQueue::refile(Event* first) {
  while (first != nullptr) link(*std::exchange(first, first->next_));
}

// The clock has reached the start of this slot.
inline void EventQueue::enter(Position position) {
  Event* const first = (*levels_)[position.level].heads[position.slot];
  vacate(position);
  first->previous_->next_ = nullptr;
  bool ordered = position.level == 1;
  if (ordered) {
    Time latest = 0;
    for (const Event* event = first; event != nullptr; event = event->next_) {
      __builtin_prefetch(event->reads_[0]);
      __builtin_prefetch(event->reads_[1]);
      // An event's owner keeps what it needs right behind it.
      for (std::size_t line = 1; line <= kOwnerLines; ++line) {
        __builtin_prefetch(reinterpret_cast<const char*>(event) + line * kCacheLine);
      }
      ordered &= event->when_ >= latest;
      latest = event->when_;
    }
  }
  if (ordered) {
    in_order_ = first;
  } else {
    refile(first);
  }
}

inline Event* EventQueue::take_next(Time limit) {
  for (unsigned index = 0; in_order_ == nullptr;) {
    const Level& level = (*levels_)[index];
    if (level.used_words == 0) {
      if (++index == kLevels) return nullptr;
      continue;
    }
    const auto word = static_cast<unsigned>(std::countr_zero(level.used_words));
    const unsigned slot = word * 64 + static_cast<unsigned>(std::countr_zero(level.used_slots[word]));
    Event* const head = level.heads[slot];
    const unsigned low_bits = index * kDigitBits;
    const Time slot_start = head->when_ >> low_bits << low_bits;
    now_ = std::max(now_, std::min(slot_start, limit));
    if (slot_start > limit) return nullptr;
    if (index == 0) {
      unlink(*head, {0, slot});
      return head;
    }
    enter({index, slot});
    index = 0;
  }
  now_ = std::max(now_, std::min(in_order_->when_, limit));
  if (in_order_->when_ > limit) return nullptr;
  in_order_->queue_ = nullptr;
  return std::exchange(in_order_, in_order_->next_);
}

std::uint64_t EventQueue::run(Time limit, std::uint64_t budget) {
  std::uint64_t fired = 0;
  for (; fired < budget && !stopped_; ++fired) {
    Event* const event = take_next(limit);
    if (event == nullptr) break;
    event->fire();
  }
  return fired;
}

}  // namespace rdmasim::sim
