#pragma once

#include <algorithm>
#include <cstdint>

#include "models/fabric/topology.h"
#include "sim/station.h"

namespace rdmasim::fabric {

// One direction of a link: it puts bytes on the wire one frame after another, and has them arrive. It knows
// nothing of lanes or flow control.
class Transmitter {
 public:
  Transmitter(const sim::Agenda& agenda, Cable cable) : agenda_(agenda), delay_(cable.delay) {
    set_rate(cable.bits_per_second);
  }

  void set_rate(std::uint64_t bits_per_second) {
    scaled_time_per_byte_ = 8 * static_cast<std::uint64_t>(sim::kSecond) * kTimeScale / bits_per_second;
  }

  // `channel` is null if the run is not divided. `latency` is what the far end adds to the cable's delay.
  void connect(sim::Channel* channel, sim::Time latency) {
    channel_ = channel;
    delay_ += latency;
  }

  const sim::Agenda& agenda() const { return agenda_; }
  sim::Time now() const { return agenda_.now(); }
  sim::Time time_for(std::uint64_t bytes) const {
    return static_cast<sim::Time>((bytes * scaled_time_per_byte_ + kTimeScale / 2) / kTimeScale);
  }

  // The same for any number of bytes.
  sim::Time time_for_queue(std::uint64_t bytes) const {
    __extension__ using Wide = unsigned __int128;
    return static_cast<sim::Time>(Wide{bytes} * scaled_time_per_byte_ / kTimeScale);
  }

  // When the next frame could begin. It may lie in the past, until skip_idle_time() is called.
  sim::Time free_at() const { return free_at_; }
  void skip_idle_time() { free_at_ = std::max(free_at_, now()); }
  void stay_idle(sim::Time time) { free_at_ += time; }

  // Takes the wire for a frame that begins at free_at(). Returns when its end reaches the far side.
  sim::Time occupy(std::uint32_t bytes) {
    free_at_ += time_for(bytes);
    return free_at_ + delay_;
  }

  [[gnu::always_inline]] void deliver(sim::Time arrival, sim::Recipient& far_end, const sim::Parcel& parcel) {
    if (channel_ != nullptr) {
      channel_->post(arrival, far_end, parcel);
    } else {
      agenda_.queue().post(arrival, far_end, parcel);
    }
  }

 private:
  static constexpr std::uint64_t kTimeScale = 1 << 20;

  sim::Agenda agenda_;
  sim::Channel* channel_ = nullptr;
  std::uint64_t scaled_time_per_byte_ = 0;
  sim::Time delay_;
  sim::Time free_at_ = 0;
};

}  // namespace rdmasim::fabric
