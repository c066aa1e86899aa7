#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "models/fabric/config.h"

namespace rdmasim::fabric {

// Picks the lane that a switch's port serves next, where lanes have strict priority or weights. Weighted
// lanes share bytes by start-time fair queueing.
class LaneScheduler {
 public:
  explicit LaneScheduler(const SwitchConfig& config) : config_(config) {}

  // `ready` must not be empty.
  std::uint8_t next(LaneSet ready) const {
    const unsigned strict = ready & config_.strict_priority;
    if (strict != 0) return static_cast<std::uint8_t>(std::bit_width(strict) - 1);
    auto best = static_cast<std::uint8_t>(std::countr_zero(ready));
    for (std::uint8_t lane = best + 1; lane < kLanes; ++lane) {
      if ((ready & lane_bit(lane)) != 0 && ahead_[lane] < ahead_[best]) best = lane;
    }
    return best;
  }

  void note_sent(unsigned lane, std::uint32_t bytes) {
    if ((config_.strict_priority & lane_bit(lane)) != 0) return;
    // The virtual clock moves on to this packet's start. An idle lane saves up nothing.
    const std::uint64_t start = ahead_[lane];
    for (std::uint64_t& ahead : ahead_) ahead -= std::min(ahead, start);
    constexpr std::uint64_t kPrecision = 1 << 16;
    ahead_[lane] = bytes * kPrecision / (config_.weights ? (*config_.weights)[lane] : 1);
  }

 private:
  const SwitchConfig& config_;
  std::array<std::uint64_t, kLanes> ahead_{};  // how far each lane's next start is beyond the virtual clock
};

}  // namespace rdmasim::fabric
