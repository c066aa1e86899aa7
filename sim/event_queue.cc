#include "sim/event_queue.h"

namespace rdmasim::sim {

// The slot arrays stay uninitialised: a short run should not pay for clearing them.
EventQueue::EventQueue() : levels_(std::make_unique_for_overwrite<std::array<Level, kLevels>>()) {}

bool EventQueue::empty() const {
  std::uint32_t used = 0;
  for (const Level& level : *levels_) used |= level.used_words;
  return used == 0;
}

inline void EventQueue::vacate(Position position) {
  Level& level = (*levels_)[position.level];
  std::uint64_t& word = level.used_slots[position.slot / 64];
  word &= ~(std::uint64_t{1} << (position.slot % 64));
  if (word == 0) level.used_words &= ~(1U << (position.slot / 64));
}

void EventQueue::unlink(Event& event, Position position) {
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

// Refiles the events of a slot that the clock has just entered.
inline void EventQueue::spread(Position position) {
  Event* event = (*levels_)[position.level].heads[position.slot];
  vacate(position);
  event->previous_->next_ = nullptr;
  while (event != nullptr) {
    Event* const next = event->next_;
    link(*event);
    event = next;
  }
}

inline Event* EventQueue::take_next(Time limit) {
  for (unsigned index = 0; index < kLevels;) {
    const Level& level = (*levels_)[index];
    if (level.used_words == 0) {
      ++index;
      continue;
    }
    const auto word = static_cast<unsigned>(std::countr_zero(level.used_words));
    const unsigned slot = word * 64 + static_cast<unsigned>(std::countr_zero(level.used_slots[word]));
    Event* const head = level.heads[slot];
    const bool head_is_earliest = index == 0 || head->next_ == head;
    if (head_is_earliest && head->when_ <= limit) {
      now_ = head->when_;
      unlink(*head, {index, slot});
      return head;
    }
    const unsigned low_bits = index * kDigitBits;
    const Time slot_start = head->when_ >> low_bits << low_bits;
    if (slot_start > limit) {
      if (limit > now_) now_ = limit;
      return nullptr;
    }
    now_ = slot_start;
    spread({index, slot});
    index = 0;
  }
  return nullptr;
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
