#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "models/fabric/port.h"

namespace rdmasim::fabric {

class Switch;

// A port's egress queues, and the account of what its neighbour has sent that is still in the switch.
class SwitchPort final : public Port {
 public:
  SwitchPort(Medium& medium, Switch& owner, LinkEnd place, Cable cable);

  // Works out the flow control thresholds from this port's share of the buffer.
  void reserve(std::uint64_t share);
  void set_up(bool up) override;

  // A stopped egress queue of the next switch that holds what this port sent, while this port is stopped
  // too with packets waiting; null if there is none.
  const SwitchPort* waits_for(unsigned lane) const;

 private:
  enum class FlowControl : std::uint8_t { kNone, kPfc, kCredits };

  bool has_packet(LaneSet open) const override { return (waiting_ & open) != 0; }
  void send_packet(LaneSet /*open*/) override { catch_up(); }
  void catch_up() override;
  void receive_packet(const Frame& frame) override;

  bool admit(const Frame& frame);
  void release(const Frame& frame);
  void return_credits(const Frame& frame);
  void send_pause(unsigned lane, std::uint16_t quanta);
  void refresh_pauses();
  bool is_stuck(unsigned lane) const { return (waiting_ & ~open_lanes() & lane_bit(lane)) != 0; }

  struct alignas(32) Queued {
    Frame frame;
    SwitchPort* ingress = nullptr;
  };

  struct Lane {
    sim::Fifo<Queued> queue;
    std::uint64_t buffered = 0;  // bytes that came in by this port
    std::uint64_t credits_owed = 0;
  };

  FlowControl flow_control_ = FlowControl::kNone;
  LaneSet waiting_ = 0;
  LaneSet pausing_ = 0;
  std::uint8_t last_lane_ = 0;
  Switch& switch_;
  std::uint64_t pause_above_ = 0;
  std::uint64_t resume_below_ = 0;
  std::uint64_t drop_above_ = 0;
  std::array<Lane, kLanes> lanes_;
  std::uint64_t credit_batch_ = 0;
  sim::Timer refresh_;
};

// A store-and-forward, output-queued switch.
class Switch : sim::Pinned {
 public:
  Switch(Medium& medium, NodeId node, std::uint64_t seed);

  SwitchPort& add_port(Cable cable);
  // Call once every port is plugged in.
  void divide_buffer();

  const std::vector<std::unique_ptr<SwitchPort>>& ports() const { return ports_; }

 private:
  friend class SwitchPort;

  SwitchPort* egress_for(const Frame& frame) const;

  const ForwardingTable table_;
  std::uint64_t hash_multiplier_;  // its own, so that successive switches choose independently
  std::vector<std::unique_ptr<SwitchPort>> ports_;
  std::uint64_t buffer_;
  std::uint64_t buffered_ = 0;
  Medium& medium_;
  NodeId node_;
};

}  // namespace rdmasim::fabric
