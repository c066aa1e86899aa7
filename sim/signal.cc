#include "sim/signal.h"

namespace rdmasim::sim {

Signal::Waiter::~Waiter() {
  if (signal_ != nullptr) std::erase(signal_->waiters_, this);
}

void Signal::Waiter::await_suspend(std::coroutine_handle<> task) {
  task_ = task;
  signal_->waiters_.push_back(this);
}

Signal::~Signal() {
  for (Waiter* waiter : waiters_) waiter->signal_ = nullptr;
}

void Signal::notify() {
  for (Waiter* waiter : waiters_) {
    waiter->signal_ = nullptr;
    queue_.schedule(*waiter, queue_.now());
  }
  waiters_.clear();
}

}  // namespace rdmasim::sim
