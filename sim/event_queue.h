#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "sim/invariant.h"
#include "sim/time.h"

namespace rdmasim::sim {

class EventQueue;

// Something that happens at a point in virtual time. An event lives inside its owner, so scheduling
// allocates nothing, and it leaves the queue when it is destroyed.
class Event : Pinned {
 public:
  virtual ~Event() { cancel(); }

  bool scheduled() const { return queue_ != nullptr; }
  Time when() const { return when_; }
  void cancel();

  // Memory that firing will read. The queue starts loading it a few events ahead, so that the cache misses
  // of neighbouring events overlap.
  void will_read(const void* first, const void* second) { reads_ = {first, second}; }

 private:
  friend class EventQueue;
  virtual void fire() = 0;

  EventQueue* queue_ = nullptr;
  Time when_ = 0;
  Event* next_ = nullptr;
  Event* previous_ = nullptr;
  std::array<const void*, 2> reads_{};
};

// An event that calls a method of its owner.
template <class Owner, void (Owner::*Method)()>
class MemberEvent final : public Event {
 public:
  explicit MemberEvent(Owner& owner) : owner_(owner) {}

 private:
  void fire() override { (owner_.*Method)(); }

  Owner& owner_;
};

// The virtual clock and what is due on it. Events fire in order of time, and those of one instant in the
// order they were scheduled.
//
// It is a hierarchical timing wheel. An event sits at the level of the highest digit in which its time
// differs from now, and moves down when the clock enters its slot. Events of one instant therefore always
// share a list, which keeps their order without sequence numbers, and bitmaps skip idle time.
class EventQueue : Pinned {
 public:
  EventQueue();

  Time now() const { return now_; }
  bool empty() const;

  // Moves the event if it is already scheduled.
  void schedule(Event& event, Time when);

  // Fires events due by `limit`, at most `budget` of them, and returns how many. Stopping at `limit` with
  // events left moves the clock there.
  std::uint64_t run(Time limit = kNever, std::uint64_t budget = UINT64_MAX);

  // For good: no event fires after the current one.
  void stop() { stopped_ = true; }
  bool is_stopped() const { return stopped_; }

 private:
  friend class Event;

  static constexpr unsigned kDigitBits = 11;
  static constexpr unsigned kSlots = 1U << kDigitBits;
  static constexpr unsigned kLevels = 6;

  struct Level {
    std::uint32_t used_words = 0;
    std::array<std::uint64_t, kSlots / 64> used_slots{};
    std::array<Event*, kSlots> heads;  // circular lists; valid only where `used_slots` says so
  };

  struct Position {
    unsigned level;
    unsigned slot;
  };

  Position position_of(Time when) const;
  void link(Event& event);
  void remove(Event& event);
  void unlink(Event& event, Position position);
  void vacate(Position position);
  void refile(Event* first);
  void enter(Position position);
  Event* take_next(Time limit);

  Time now_ = 0;
  bool stopped_ = false;
  // The rest of the level 1 slot that the clock is in, if that was in order already, as it mostly is. It then
  // stands in for level 0, until something else needs that level.
  Event* in_order_ = nullptr;
  std::unique_ptr<std::array<Level, kLevels>> levels_;
};

inline EventQueue::Position EventQueue::position_of(Time when) const {
  const auto time = static_cast<std::uint64_t>(when);
  const auto highest_bit = 63 - std::countl_zero((time ^ static_cast<std::uint64_t>(now_)) | 1);
  const unsigned level = static_cast<unsigned>(highest_bit) / kDigitBits;
  return {level, static_cast<unsigned>(time >> (level * kDigitBits)) % kSlots};
}

[[gnu::always_inline]] inline void EventQueue::link(Event& event) {
  const Position position = position_of(event.when_);
  if (position.level == 0 && in_order_ != nullptr) [[unlikely]]
    refile(std::exchange(in_order_, nullptr));
  Level& level = (*levels_)[position.level];
  std::uint64_t& word = level.used_slots[position.slot / 64];
  const std::uint64_t bit = std::uint64_t{1} << (position.slot % 64);
  Event*& head = level.heads[position.slot];
  if ((word & bit) == 0) {
    word |= bit;
    level.used_words |= 1U << (position.slot / 64);
    head = event.next_ = event.previous_ = &event;
    return;
  }
  event.next_ = head;
  event.previous_ = head->previous_;
  head->previous_->next_ = &event;
  head->previous_ = &event;
}

inline void EventQueue::schedule(Event& event, Time when) {
  invariant(when >= now_, "an event was scheduled in the past");
  event.cancel();
  event.queue_ = this;
  event.when_ = when;
  link(event);
}

inline void Event::cancel() {
  if (queue_ != nullptr) queue_->remove(*this);
}

}  // namespace rdmasim::sim
