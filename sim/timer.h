#pragma once

#include <functional>
#include <utility>

#include "sim/event_queue.h"

namespace rdmasim::sim {

// Calls an action at a deadline. Pushing the deadline back costs no queue operation: the timer wakes at the
// old time and goes back to sleep, which suits timers that every acknowledgement restarts.
class Timer final : private Event {
 public:
  Timer(EventQueue& queue, std::function<void()> action) : queue_(queue), action_(std::move(action)) {}

  bool armed() const { return scheduled(); }
  void stop() { cancel(); }

  // kNever stops the timer.
  void set(Time deadline) {
    deadline_ = deadline;
    if (deadline == kNever) {
      cancel();
    } else if (!scheduled() || deadline < when()) {
      queue_.schedule(*this, deadline);
    }
  }

  void set_after(Time delay) { set(queue_.now() + delay); }

 private:
  void fire() override {
    if (queue_.now() < deadline_) {
      queue_.schedule(*this, deadline_);
    } else {
      action_();
    }
  }

  EventQueue& queue_;
  std::function<void()> action_;
  Time deadline_ = kNever;
};

}  // namespace rdmasim::sim
