#pragma once

#include <array>
#include <cstdint>

#include "models/fabric/port.h"

namespace rdmasim::fabric {

// The packet memory of a switch or an adapter.
struct SharedBuffer {
  std::uint64_t size = 0;
  std::uint64_t alpha = 0;  // as in SwitchConfig
  std::uint64_t used = 0;   // not counted where every lane has a fixed share

  std::uint64_t free() const { return size - std::min(size, used); }
  // What one queue may hold now.
  std::uint64_t dynamic_limit() const { return free() * alpha / SwitchConfig::kAlphaOfOne; }
};

// Counts the bytes from a port's neighbour that still wait in the buffer, and stops the neighbour by flow
// control before they exceed the limit.
class alignas(64) Ingress : sim::Pinned {
 public:
  Ingress(Port& port, Medium& medium, SharedBuffer& buffer);

  // Works out the thresholds from the port's share of the buffer. A pause takes `reaction` to have its
  // effect, beyond the round trip of the cable.
  void reserve(std::uint64_t share, sim::Time reaction);
  // Replaces the thresholds that reserve() has worked out.
  void set_thresholds(std::uint64_t xoff, std::optional<std::uint64_t> xon);
  void link_changed();
  bool is_lossless(unsigned lane) const { return (medium_.config.pfc & lane_bit(lane)) != 0; }

  // Accounts for a frame that is forwarded at once, without queueing.
  void let_pass(const Frame& frame);
  // Accounts for a frame that must queue behind `queued` bytes. Returns false if there is no room.
  bool admit(const Frame& frame, std::uint64_t queued);
  // Accounts for a frame that has left the buffer.
  void release(const Frame& frame);

 private:
  // kShared covers every other Ethernet setup: some lanes are lossy, or limits depend on the free buffer.
  enum class Scheme : std::uint8_t { kFixedPfc, kCredits, kShared };

  bool is_pausing(unsigned lane) const { return (pausing_ & lane_bit(lane)) != 0; }
  std::uint64_t resume_threshold(std::uint64_t limit) const { return limit - std::min(headroom_, limit / 2); }
  [[gnu::noinline]] bool admit_to_shared(const Frame& frame, std::uint64_t queued);
  [[gnu::noinline]] void release_from_shared(const Frame& frame);
  [[gnu::noinline]] void pause(unsigned lane);
  [[gnu::noinline]] void resume(unsigned lane);
  void send_pause(unsigned lane, std::uint16_t quanta);
  void refresh_pauses();

  Scheme scheme_ = Scheme::kShared;
  LaneSet pausing_ = 0;
  bool has_dynamic_pause_ = false;
  std::uint64_t pause_above_ = 0;
  std::uint64_t resume_below_ = 0;
  std::uint64_t headroom_ = 0;
  std::array<std::uint64_t, kLanes> buffered_{};  // bytes; counted under PFC only
  Medium& medium_;
  Port& port_;
  SharedBuffer& buffer_;
  std::array<std::uint64_t, kLanes> paused_at_{};  // bytes
  std::uint32_t credit_batch_ = 0;
  std::array<std::uint32_t, kLanes> credits_owed_{};
  sim::NodeTimer refresh_;
};

}  // namespace rdmasim::fabric
