#include "sim/semaphore.h"

namespace rdmasim::sim {

Semaphore::Turn::Turn(Semaphore& semaphore) : semaphore_(semaphore), admitted_(semaphore.permits_ > 0) {
  if (admitted_) {
    --semaphore_.permits_;
  } else {
    place_ = semaphore_.waiting_.insert(semaphore_.waiting_.end(), this);
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): scheduling throws only for a time that is past
Semaphore::Turn::~Turn() {
  if (!admitted_) {
    semaphore_.waiting_.erase(place_);
  } else if (semaphore_.waiting_.empty()) {
    ++semaphore_.permits_;
  } else {
    Turn& next = *semaphore_.waiting_.front();
    semaphore_.waiting_.pop_front();
    next.admitted_ = true;
    if (next.task_) semaphore_.queue_.schedule(next, semaphore_.queue_.now());
  }
}

}  // namespace rdmasim::sim
