#pragma once

#include <coroutine>
#include <vector>

#include "sim/event_queue.h"

namespace rdmasim::sim {

// `co_await Sleep(queue, duration)` resumes that much later. A duration of 0 lets others run first.
class Sleep final : private Event {
 public:
  Sleep(EventQueue& queue, Time duration) : queue_(queue), duration_(duration) {}

  static bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> sleeper) {
    sleeper_ = sleeper;
    queue_.schedule(*this, queue_.now() + duration_);
  }
  static void await_resume() {}

 private:
  void fire() override { sleeper_.resume(); }

  EventQueue& queue_;
  Time duration_;
  std::coroutine_handle<> sleeper_;
};

// A condition variable on the virtual clock: `while (!ready) co_await signal.wait();`.
// Waiters resume from the event queue, never inside notify(), so a notifier is not re-entered.
class Signal : Pinned {
 public:
  class Waiter final : private Event {
   public:
    explicit Waiter(Signal& signal) : signal_(&signal) {}
    ~Waiter() override;

    static bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> task);
    static void await_resume() {}

   private:
    friend class Signal;
    void fire() override { task_.resume(); }

    Signal* signal_;
    std::coroutine_handle<> task_;
  };

  explicit Signal(EventQueue& queue) : queue_(queue) {}
  ~Signal();

  Waiter wait() { return Waiter(*this); }
  void notify();

 private:
  EventQueue& queue_;
  std::vector<Waiter*> waiters_;
};

}  // namespace rdmasim::sim
