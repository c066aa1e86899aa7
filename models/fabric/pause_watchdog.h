#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "models/fabric/config.h"
#include "sim/node_timer.h"

namespace rdmasim::fabric {

// A switch port's PFC watchdog. A lane is in a storm from when it has been paused without a break for
// `patience`, until its pause ends.
class PauseWatchdog {
 public:
  PauseWatchdog(const sim::Agenda& agenda, sim::Time patience, std::function<void(unsigned lane)> on_storm)
      : agenda_(agenda),
        patience_(patience),
        on_storm_(std::move(on_storm)),
        timer_(agenda, [this] { look(); }) {
    due_.fill(sim::kNever);
  }

  bool has_storm(unsigned lane) const { return (storms_ & lane_bit(lane)) != 0; }

  void note_open_lanes(LaneSet open) {
    storms_ &= static_cast<LaneSet>(~open);
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const bool is_timed = ((open | storms_) & lane_bit(lane)) == 0;
      due_[lane] = is_timed ? std::min(due_[lane], agenda_.now() + patience_) : sim::kNever;
    }
    timer_.set(std::ranges::min(due_));
  }

 private:
  void look() {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if (due_[lane] > agenda_.now()) continue;
      due_[lane] = sim::kNever;
      storms_ |= lane_bit(lane);
      on_storm_(lane);
    }
    timer_.set(std::ranges::min(due_));
  }

  const sim::Agenda& agenda_;
  sim::Time patience_;
  std::function<void(unsigned lane)> on_storm_;
  std::array<sim::Time, kLanes> due_{};
  LaneSet storms_ = 0;
  sim::NodeTimer timer_;
};

}  // namespace rdmasim::fabric
