#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sim/calendar.h"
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

 private:
  friend class EventQueue;

  virtual void fire() = 0;

  EventQueue* queue_ = nullptr;
  Time when_ = 0;
  std::uint64_t rank_ = 0;  // orders the events of one tick: their time within it, then their sequence
  Event* next_ = nullptr;
  Event** pointed_from_ = nullptr;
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

// The event engine: the virtual clock, and the events and parcels that are due on it. Models call schedule()
// and post(), both before the run and from within events. The owner calls run(), as often as it likes, to
// move the clock. Events fire in order of time. Those of one instant fire in the order they were scheduled,
// after that instant's parcels.
//
// Events wait in a hierarchical timing wheel over ticks of a few nanoseconds. An event sits, unsorted, at the
// level of the highest digit in which its tick differs from now, and moves down when the clock enters its
// slot. Bitmaps skip idle time. Only the current tick's events are ever sorted.
class EventQueue : Pinned {
 public:
  EventQueue();

  Time now() const { return now_; }
  const Time& clock() const { return now_; }
  bool empty() const;
  // Returns a lower bound on the time of the next event or parcel, or kNever if there is none.
  Time next_due();

  // Moves the event if it is already scheduled.
  void schedule(Event& event, Time when);

  [[gnu::always_inline]] void post(Time when, Recipient& recipient, const Parcel& parcel) {
    parcels_.post(now_, {when, &recipient, parcel});
  }

  // Fires events and delivers parcels due by `limit`, at most `budget` of them, and returns how many. If the
  // rest are due after `limit`, the clock moves to `limit`.
  std::uint64_t run(Time limit = kNever, std::uint64_t budget = UINT64_MAX);

  // Moves the clock, and fires nothing. Nothing may be due before that time.
  void advance_to(Time time);

  // Stops the queue permanently: no event fires after the current one.
  void stop() {
    stopped_ = true;
    no_event_before_ = 0;
  }
  bool is_stopped() const { return stopped_; }

 private:
  friend class Event;

  static constexpr unsigned kTickBits = 13;
  static constexpr unsigned kDigitBits = 10;
  static constexpr unsigned kSlots = 1U << kDigitBits;
  static constexpr unsigned kLevels = 5;
  static_assert(kTickBits + kLevels * kDigitBits == 63);

  struct Level {
    std::uint32_t used_words = 0;
    std::array<std::uint64_t, kSlots / 64> used_slots{};
  };

  struct Due {
    std::uint64_t rank;
    Event* event;  // null once cancelled
  };

  // Ends every list, so that linking needs no test for an empty one.
  class End final : public Event {
    void fire() override {}
  };

  static constexpr unsigned shift_of(unsigned level) { return kTickBits + level * kDigitBits; }
  static unsigned slot_of(Time when, unsigned level) {
    return static_cast<unsigned>(when >> shift_of(level)) % kSlots;
  }
  static Time start_of_slot(Time when, unsigned level) { return when >> shift_of(level) << shift_of(level); }
  // Returns 0 for a time in the current tick. For a later time it returns the wheel's level plus one.
  unsigned distance_of(Time when) const;

  Event*& head_of(unsigned level, unsigned slot) { return heads_[level * kSlots + slot]; }
  void file(Event& event);
  void link(Event& event, unsigned level);
  void add_due(Event& event);
  std::vector<Due>::iterator place_among_due(std::uint64_t rank);
  void remove(Event& event);
  Event* vacate(unsigned level, unsigned slot);
  void collect_due(Event* first);
  std::pair<unsigned, unsigned> first_used_slot() const;
  Time earliest_event();
  bool step_events();
  std::uint64_t deliver_parcels(std::uint64_t budget);

  Time now_ = 0;
  std::uint64_t sequence_ = 0;
  std::array<Level, kLevels> levels_;
  std::unique_ptr<Event*[]> heads_;  // only used slots are initialised, which keeps short runs cheap
  std::vector<Due> due_;             // the current tick, in order
  std::size_t next_due_ = 0;
  bool stopped_ = false;
  End end_;
  Calendar parcels_;
  Time no_event_before_ = 0;  // parcels before this time are delivered without checking the wheel
};

inline void Event::cancel() {
  if (queue_ != nullptr) queue_->remove(*this);
}

}  // namespace rdmasim::sim
