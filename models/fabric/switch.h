#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "models/fabric/port.h"

namespace rdmasim::fabric {

class Switch;

// The account of what a port's neighbour has sent that is still in the switch. It stops the neighbour before
// that outgrows the port's share of the buffer.
class alignas(64) Ingress : sim::Pinned {
 public:
  Ingress(SwitchPort& port, Medium& medium);

  // Works out the flow control thresholds from the port's share of the buffer.
  void reserve(std::uint64_t share);
  void link_changed();
  // `egress` is null if there is no route.
  void receive_packet(Frame frame, SwitchPort* egress);
  // The frame has left the switch.
  void release(Frame frame);

 private:
  enum class FlowControl : std::uint8_t { kNone, kPfc, kCredits };

  bool admit(Frame frame);
  void return_credits(Frame frame);
  [[gnu::noinline]] void send_pause(unsigned lane, std::uint16_t quanta);
  void refresh_pauses();

  FlowControl flow_control_ = FlowControl::kNone;
  LaneSet pausing_ = 0;
  Medium& medium_;
  std::uint64_t pause_above_ = 0;
  std::uint64_t resume_below_ = 0;
  std::uint64_t drop_above_ = 0;
  std::array<std::uint64_t, kLanes> buffered_{};  // bytes; counted under PFC only
  SwitchPort& port_;
  std::uint32_t credit_batch_ = 0;
  std::array<std::uint32_t, kLanes> credits_owed_{};
  sim::Timer refresh_;
};

// A switch's port: its egress queues and its ingress.
class SwitchPort final : public Port {
 public:
  SwitchPort(Medium& medium, Switch& owner, LinkEnd place, Cable cable);

  const Switch& owner() const { return switch_; }
  void reserve(std::uint64_t share) { ingress_.reserve(share); }
  void set_up(bool up) override;

  // A stopped egress queue of the next switch that holds what this port sent, while this port is stopped
  // too with packets waiting; null if there is none.
  const SwitchPort* waits_for(unsigned lane) const;

 private:
  friend class Ingress;

  struct Queued {
    Frame frame;
    Ingress* ingress = nullptr;
  };

  bool has_packet(LaneSet open) const override { return (backlog() & open) != 0; }
  void send_packet(LaneSet /*open*/) override { catch_up(); }
  Ingress* ingress() override { return &ingress_; }
  void take(void* next_stop, sim::Parcel::Words words) override;
  void catch_up() override;
  void enqueue(Frame frame, Ingress& ingress);
  bool is_stuck(unsigned lane) const { return (backlog() & ~open_lanes() & lane_bit(lane)) != 0; }

  std::uint8_t last_lane_ = 0;
  std::array<sim::Fifo<Queued>, kLanes> queues_;
  Switch& switch_;
  Ingress ingress_;
};

// A store-and-forward, output-queued switch.
class Switch : sim::Pinned {
 public:
  Switch(Medium& medium, NodeId node, std::uint64_t seed);

  SwitchPort& add_port(Cable cable);
  // Call once every port is plugged in.
  void divide_buffer();

  const std::vector<std::unique_ptr<SwitchPort>>& ports() const { return ports_; }
  // Null if there is no route.
  SwitchPort* egress_for(Attachment exit, std::uint32_t flow_hash) const;

 private:
  friend class Ingress;

  const ForwardingTable table_;
  std::uint64_t hash_multiplier_;  // its own, so that successive switches choose independently
  std::vector<std::unique_ptr<SwitchPort>> ports_;
  std::uint64_t buffer_;
  std::uint64_t buffered_ = 0;  // counted only without flow control
  Medium& medium_;
  NodeId node_;
};

// Appends the port by which a flow leaves each switch after `start`, then null.
void trace_path(const Port& start, Attachment exit, std::uint32_t flow_hash, std::vector<SwitchPort*>& paths);

}  // namespace rdmasim::fabric
