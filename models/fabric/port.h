#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "models/fabric/config.h"
#include "models/fabric/frame.h"
#include "models/fabric/medium.h"
#include "sim/event_queue.h"
#include "sim/fifo.h"
#include "sim/timer.h"

namespace rdmasim::fabric {

// Bit n stands for lane n.
using LaneSet = std::uint8_t;

constexpr LaneSet lane_bit(unsigned lane) {
  return static_cast<LaneSet>(1U << lane);
}

// The member of `lanes`, which is not empty, that follows `last` in round-robin order.
constexpr std::uint8_t next_lane(LaneSet lanes, std::uint8_t last) {
  const int skipped = std::countr_zero(std::rotr(lanes, last + 1));
  return static_cast<std::uint8_t>(static_cast<unsigned>(last + 1 + skipped) % kLanes);
}

// InfiniBand counts buffer space in blocks of 64 bytes.
constexpr std::uint32_t credits_for(std::uint64_t bytes) {
  return static_cast<std::uint32_t>((bytes + 63) / 64);
}

// One end of a link: the transmitter, the frames on their way from it, and its obedience to the far end's
// flow control. However many frames are in flight, one event is pending for them, and one more only while
// something waits to be sent.
class alignas(64) Port : sim::Pinned {
 public:
  Port(Medium& medium, LinkEnd place, Cable cable);
  virtual ~Port() = default;

  void plug_into(Port& peer);
  virtual void set_up(bool up);
  bool is_up() const { return up_; }
  NodeId node() const { return place_.node; }
  const Cable& cable() const { return cable_; }

  // Starts InfiniBand flow control: the far end has this much room in each lane.
  void grant_credits(std::uint32_t per_lane);

  // There may be something to send.
  void wake() {
    if (!idle_.scheduled()) queue_.schedule(idle_, std::max(queue_.now(), busy_until_));
  }

  // Takes the transmitter for the length of a frame; returns when the frame's end reaches the far side.
  sim::Time occupy(const Frame& frame) {
    busy_until_ = std::max(busy_until_, queue_.now()) + time_for(frame.wire_size);
    return busy_until_ + cable_.delay;
  }

  void launch(const Frame& frame, sim::Time arrival);

  // Hands the far end a frame that a fault has held back.
  void deliver_late(const Frame& frame);

  // An empty reason means that the frame's fault note already gives it.
  void drop(const Frame& frame, const Loss& loss);

 protected:
  virtual bool has_packet(LaneSet open) const = 0;
  virtual void send_packet(LaneSet open) = 0;
  virtual void receive_packet(const Frame& frame) = 0;

  Medium& medium() const { return medium_; }
  const LinkEnd& place() const { return place_; }
  Port* peer() const { return peer_; }
  LaneSet open_lanes() const { return open_lanes_; }

  sim::Time time_for(std::uint64_t bytes) const {
    return static_cast<sim::Time>((bytes * scaled_time_per_byte_ + kTimeScale / 2) / kTimeScale);
  }

  // A pause quantum is 512 bit times.
  sim::Time pause_time(std::uint16_t quanta) const { return quanta * time_for(64); }

  bool can_send_at_once(unsigned lane) const {
    return !idle_.scheduled() && queue_.now() >= busy_until_ && (open_lanes_ & lane_bit(lane)) != 0;
  }

  // Sends a packet that is new to the fabric, past the taps and the faults.
  void originate(Frame frame, NodeId to);

  // Queues a pause or credit frame ahead of all packets.
  void send_flow_control(const Frame& frame);

  // Shows an arriving frame to the taps. Drops it and returns false if it was corrupted.
  bool inspect(const Frame& frame);

 private:
  static constexpr std::uint64_t kTimeScale = 1 << 20;

  void on_idle();
  void on_arrival();
  void hand_over(const Frame& frame);
  void obey(const Frame& frame);
  void add_credits(unsigned lane, std::int64_t credits);
  void update_pauses();

  struct InFlight {
    Frame frame;
    sim::Time arrival = 0;
  };

  // In the order of use: arrival, then sending, then what only flow control needs.
  sim::EventQueue& queue_;
  Medium& medium_;
  Port* peer_ = nullptr;
  sim::Fifo<InFlight> in_flight_;
  LaneSet open_lanes_ = 0xff;
  bool up_ = false;
  bool counts_credits_ = false;
  bool leads_to_host_ = false;
  bool has_flow_control_ = false;
  sim::MemberEvent<Port, &Port::on_arrival> arrival_{*this};
  sim::Time busy_until_ = 0;
  std::uint64_t scaled_time_per_byte_;
  sim::MemberEvent<Port, &Port::on_idle> idle_{*this};
  Cable cable_;

  LinkEnd place_;
  sim::Fifo<Frame> flow_control_;
  std::int64_t credit_limit_ = 0;
  std::array<std::int64_t, kLanes> credits_{};
  std::array<sim::Time, kLanes> paused_until_{};
  sim::Timer pause_expiry_;
};

inline void Port::launch(const Frame& frame, sim::Time arrival) {
  if (!up_) [[unlikely]] {
    drop(frame, {"the link is down", peer_ != nullptr});
    return;
  }
  if (counts_credits_ && frame.is_packet()) {
    add_credits(frame.lane, -std::int64_t{credits_for(frame.wire_size)});
  }
  if (in_flight_.empty()) queue_.schedule(arrival_, arrival);
  in_flight_.push({frame, arrival});
}

}  // namespace rdmasim::fabric
