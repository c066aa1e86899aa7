#pragma once

#include <coroutine>
#include <utility>

#include "sim/event_queue.h"

namespace rdmasim::scenarios {

// A sleep that others can cut short, for one task: `co_await alarm.set(time)`.
class Alarm final : private sim::Event {
 public:
  struct Wait {
    static bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> sleeper) const {
      alarm.sleeper_ = sleeper;
      if (until != sim::kNever) alarm.queue_.schedule(alarm, until);
    }
    static void await_resume() {}

    Alarm& alarm;
    sim::Time until;
  };

  explicit Alarm(sim::EventQueue& queue) : queue_(queue) {}

  // With kNever, only ring() ends the wait.
  Wait set(sim::Time until) { return {*this, until}; }
  // Does nothing if the task is not waiting.
  void ring() {
    if (sleeper_) queue_.schedule(*this, queue_.now());
  }

 private:
  void fire() override { std::exchange(sleeper_, nullptr).resume(); }

  sim::EventQueue& queue_;
  std::coroutine_handle<> sleeper_;
};

}  // namespace rdmasim::scenarios
