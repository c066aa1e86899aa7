#pragma once

#include <array>
#include <cstdint>

#include "models/fabric/config.h"

namespace rdmasim::fabric {

// InfiniBand counts buffer space in blocks of 64 bytes.
constexpr std::uint32_t credits_for(std::uint64_t bytes) {
  return static_cast<std::uint32_t>((bytes + 63) / 64);
}

// The sender's side of flow control: which lanes the far end allows, by its pauses or by its credits. Ingress
// is the other side.
class Gate {
 public:
  LaneSet open_lanes() const { return open_; }
  // For how long some lane has been closed, since the run began.
  sim::Time time_stopped(sim::Time now) const {
    return time_stopped_ + (open_ != kAllLanes ? now - changed_at_ : 0);
  }

  // The far end has this much room in each lane.
  void start_credits(std::uint32_t per_lane);
  // A packet that is sent adds a negative number.
  void add_credits(sim::Time now, unsigned lane, std::int64_t credits);

  // A pause takes effect at the next review_pauses(), which returns when it must be called again.
  void pause_until(unsigned lane, sim::Time end) { paused_until_[lane] = end; }
  sim::Time review_pauses(sim::Time now);

  // Flow control starts afresh when a link retrains.
  void reset();

 private:
  void set_open(sim::Time now, LaneSet lanes);

  LaneSet open_ = kAllLanes;
  std::int32_t credit_limit_ = 0;
  std::array<std::int32_t, kLanes> credits_{};
  std::array<sim::Time, kLanes> paused_until_{};
  sim::Time changed_at_ = 0;
  sim::Time time_stopped_ = 0;
};

}  // namespace rdmasim::fabric
