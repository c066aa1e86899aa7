#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "models/fabric/balancer.h"
#include "models/fabric/forwarding.h"
#include "models/fabric/ingress.h"
#include "models/fabric/lane_scheduler.h"
#include "models/fabric/pause_watchdog.h"
#include "models/fabric/port.h"
#include "sim/random.h"

namespace rdmasim::fabric {

class Switch;

// A switch's port: its ingress, and its egress queues.
class SwitchPort final : public Port {
 public:
  SwitchPort(Medium& medium, Switch& owner, LinkEnd place, Cable cable);

  const Switch& owner() const { return switch_; }
  void reserve(std::uint64_t share);
  void set_up(bool up) override;
  void set_rate(std::uint64_t bits_per_second) override;
  // How long a frame of that lane would wait here. A pause counts as long, and a dead link as longer.
  sim::Time wait_in(unsigned lane) const;
  [[gnu::always_inline]] void prefetch_state() const {
    sim::prefetch(this, 4);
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

  // What a port needs only if the switch does more than forward without loss, and mark.
  struct Extras {
    std::array<Contest, kLanes> contests;
    bool has_contests = false;
    std::uint64_t queue_limit = 0;
    std::optional<LaneScheduler> scheduler;
    std::optional<PauseWatchdog> watchdog;
    sim::Time busy = 0;  // counted only for telemetry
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
  Queued dequeue();
  [[gnu::noinline]] void queue_with_extras(const Frame& frame, Ingress& ingress);
  [[gnu::noinline]] void catch_up_with_extras();
  [[gnu::noinline]] void mark(const Frame& frame, std::uint64_t behind);
  [[gnu::noinline]] void report_load(const Frame& frame);
  [[gnu::noinline]] void contest(const Frame& frame, Ingress& ingress);
  void turn_away(const Frame& frame, Ingress& ingress);
  void follow_rate(std::uint64_t bits_per_second);
  void begin_storm(unsigned lane);

  Switch& switch_;
  LaneSet backlog_ = 0;
  std::uint8_t last_lane_ = 0;
  bool awaits_sweep_ = false;
  bool reports_load_;
  std::uint32_t unmarked_bytes_ = UINT32_MAX;  // no frame with fewer behind it needs a look at marking_
  std::unique_ptr<Extras> extras_;
  std::array<Queue, kLanes> queues_;
  Ingress ingress_;
  Marking marking_{.min = UINT64_MAX};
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

  void set_table(ForwardingTable table) { forwarding_.set_table(std::move(table)); }

  // The port that the hash picks; null if there is no route.
  SwitchPort* egress_for(const Heading& heading) const {
    const std::uint32_t index = forwarding_.port_for(heading);
    return index == Forwarding::kNoRoute ? nullptr : ports_[index].get();
  }

 private:
  friend class SwitchPort;

  void take(const sim::Parcel& nothing) override;
  void expect(std::size_t parcels) override;
  sim::Time end_window() override { return sweep(); }

  [[gnu::noinline]] SwitchPort* balanced_egress_for(const Frame& frame);
  sim::Time sweep();
  void plan_sweep(sim::Time departure);

  std::vector<std::unique_ptr<SwitchPort>> ports_;
  std::unique_ptr<Balancer> balancer_;  // null if the hash alone decides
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
