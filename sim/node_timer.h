#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "sim/station.h"
#include "sim/timer.h"

namespace rdmasim::sim {

// A timer for a node that may have a station. Its zone's event queue runs through each window before the
// station does, so the timer's action comes as a parcel. Stopping the timer within its last window is too
// late, so the action must bear a needless call.
class NodeTimer final : private Recipient {
 public:
  NodeTimer(const Agenda& agenda, std::function<void()> action)
      : agenda_(agenda),
        action_(std::move(action)),
        timer_(agenda.queue(), [this] { agenda_.post(agenda_.queue().now(), *this); }) {}

  bool armed() const { return timer_.armed(); }
  void stop() { timer_.stop(); }
  void set(Time deadline) { timer_.set(std::max(deadline, agenda_.queue().now())); }

 private:
  void take(const Parcel& /*nothing*/) override { action_(); }

  const Agenda& agenda_;
  std::function<void()> action_;
  Timer timer_;
};

}  // namespace rdmasim::sim
