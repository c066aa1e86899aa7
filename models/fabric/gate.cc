#include "models/fabric/gate.h"

#include <algorithm>

namespace rdmasim::fabric {

void Gate::set_open(sim::Time now, LaneSet lanes) {
  if (lanes == open_) return;
  time_stopped_ = time_stopped(now);
  changed_at_ = now;
  open_ = lanes;
}

void Gate::start_credits(std::uint32_t per_lane) {
  credit_limit_ = static_cast<std::int32_t>(per_lane);
  credits_.fill(credit_limit_);
}

// A lane stays open while the largest packet would fit, since a host picks its packet only once it may send.
void Gate::add_credits(sim::Time now, unsigned lane, std::int64_t credits) {
  const std::int64_t left = std::min<std::int64_t>(credit_limit_, credits_[lane] + credits);
  credits_[lane] = static_cast<std::int32_t>(left);
  const bool has_room = left >= credits_for(wire::kLargestWireSize);
  set_open(now, static_cast<LaneSet>(has_room ? open_ | lane_bit(lane) : open_ & ~lane_bit(lane)));
}

sim::Time Gate::review_pauses(sim::Time now) {
  sim::Time next_expiry = sim::kNever;
  LaneSet open = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (paused_until_[lane] <= now) {
      open |= lane_bit(lane);
    } else {
      next_expiry = std::min(next_expiry, paused_until_[lane]);
    }
  }
  set_open(now, open);
  return next_expiry;
}

void Gate::reset() {
  credits_.fill(credit_limit_);
  paused_until_.fill(0);
}

}  // namespace rdmasim::fabric
