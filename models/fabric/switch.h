#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "models/fabric/forwarding.h"
#include "models/fabric/ingress.h"
#include "models/fabric/port.h"
#include "sim/random.h"

namespace rdmasim::fabric {

class Switch;

// A switch's port: its ingress, and its egress queues.
class SwitchPort final : public Port {
 public:
  SwitchPort(Medium& medium, Switch& owner, LinkEnd place, Cable cable);

  const Switch& owner() const { return switch_; }
  void reserve(std::uint64_t share) { ingress_.reserve(share, 2 * medium().config.switches.latency); }
  void set_up(bool up) override;
  [[gnu::always_inline]] void prefetch_state() const {
    sim::prefetch(this, 3);
    sim::prefetch(&ingress_, 1);
  }
  [[gnu::always_inline]] void prefetch_backlog() const { queues_[last_lane_].frames.prefetch_at(0, 3); }
  // Sends what was due. Returns when the next packet can leave, or kNever if none can.
  sim::Time sweep();
  // If this port is stopped with packets waiting, returns a stopped egress port of the next switch that holds
  // frames from it. Otherwise returns null.
  const SwitchPort* waits_for(unsigned lane) const;

 private:
  struct Queued {
    Frame frame;
    Ingress* ingress = nullptr;
  };

  struct Queue {
    sim::Fifo<Queued> frames;
    std::uint64_t bytes = 0;
  };

  // The frames that have come for one lane since its last departure, and how many of them have a place.
  struct Contest {
    std::uint32_t entrants = 0;
    std::uint32_t places = 0;
  };

  std::uint64_t queued_bytes() const override;
  void send_packet() override { catch_up(); }
  void plan_next_packet() override;
  void resume() override;
  void note_own_arrival() override;
  void take(const sim::Parcel& parcel) override;
  void catch_up() override;

  bool has_packet() const { return (backlog_ & open_lanes()) != 0; }
  bool is_stuck(unsigned lane) const { return (backlog_ & ~open_lanes() & lane_bit(lane)) != 0; }
  void offer(const Frame& frame, Ingress& ingress);
  void enqueue(const Frame& frame, Ingress& ingress);
  [[gnu::noinline]] void drop_one(const Frame& frame, Ingress& ingress);
  [[gnu::noinline]] void consider_marking(const Frame& frame, std::uint64_t behind);

  Switch& switch_;
  LaneSet backlog_ = 0;
  std::uint8_t last_lane_ = 0;
  bool awaits_sweep_ = false;
  bool marks_;
  std::unique_ptr<std::array<Contest, kLanes>> contests_;  // null if the switch never has to drop
  std::array<Queue, kLanes> queues_;
  Ingress ingress_;
};

// An output-queued switch.
//
// A departure needs no event of its own, since nobody sees it before it arrives. A port sends what was due,
// with exact times, when the next frame comes for it or when the switch sweeps its busy ports. A sweep comes
// within the time of one frame, so that buffer space is freed soon, and before any of those frames would
// arrive.
class alignas(64) Switch final : sim::Recipient, sim::Station::Node, sim::Pinned {
 public:
  Switch(Medium& medium, NodeId node, ForwardingTable table, std::uint64_t seed);

  // Call once every port is plugged in.
  void set_up_ports();
  const std::vector<std::unique_ptr<SwitchPort>>& ports() const { return ports_; }

  // Null if there is no route.
  SwitchPort* egress_for(const Heading& heading) const {
    const std::uint32_t index = forwarding_.port_for(heading);
    return index == Forwarding::kNoRoute ? nullptr : ports_[index].get();
  }

 private:
  friend class SwitchPort;

  void take(const sim::Parcel& nothing) override;
  void expect(std::size_t parcels) override;
  sim::Time end_window() override { return sweep(); }

  sim::Time sweep();
  void plan_sweep(sim::Time departure);

  std::vector<std::unique_ptr<SwitchPort>> ports_;
  Forwarding forwarding_;
  std::vector<SwitchPort*> busy_ports_;
  sim::Time sweep_at_ = sim::kNever;
  sim::Time longest_lag_ = sim::kNever;  // from a departure to its sweep
  std::optional<sim::Station> station_;  // only in a divided run
  sim::Agenda agenda_;
  SharedBuffer buffer_;
  sim::Random marks_;
  sim::Random drops_;
  Medium& medium_;
};

}  // namespace rdmasim::fabric
