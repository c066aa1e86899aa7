#pragma once

#include <bit>
#include <cstdint>
#include <memory>

#include "models/fabric/config.h"
#include "models/fabric/frame.h"
#include "models/fabric/gate.h"
#include "models/fabric/medium.h"
#include "models/fabric/transmitter.h"
#include "sim/fifo.h"
#include "sim/node_timer.h"

namespace rdmasim::fabric {

// The member of `lanes`, which is not empty, that follows `last` in round-robin order.
constexpr std::uint8_t next_lane(LaneSet lanes, std::uint8_t last) {
  const int skipped = std::countr_zero(std::rotr(lanes, last + 1));
  return static_cast<std::uint8_t>(static_cast<unsigned>(last + 1 + skipped) % kLanes);
}

// What a watched port has done since the run began, and what it holds now.
struct Reading {
  std::uint64_t sent_bytes = 0;
  sim::Time stopped = 0;  // for how long flow control has closed some lane
  std::uint64_t queued_bytes = 0;
};

// One end of a link, at a host or a switch. It joins a Transmitter to a Gate, and decides when the wire is
// offered to flow control frames and to its node's packets.
//
// A frame in flight is a parcel for the port at the far end, and that port alone handles its arrival. So
// while the clock runs, the two ends share nothing and may lie in different zones.
class alignas(64) Port : protected sim::Recipient, sim::Pinned {
 public:
  Port(Medium& medium, const sim::Agenda& agenda, LinkEnd place, Cable cable);

  Medium& medium() const { return medium_; }

  // These set the link up.
  void plug_into(Port& peer);
  // The far end, an InfiniBand port, has this much room in each lane.
  void start_credits(std::uint32_t per_lane);
  // The far end, a switch, takes a packet as soon as its headers are there.
  void cut_through();
  // Makes the port keep totals for read(), and has the taps see each frame that has crossed from it.
  void watch();

  // Call this for both ends, while every zone stands still.
  virtual void set_up(bool up);
  // Slows this direction below the cable's rate, or restores it. Every zone must stand still.
  virtual void set_rate(std::uint64_t bits_per_second);

  bool is_up() const { return up_; }
  NodeId node() const { return node_; }
  const LinkEnd& place() const { return cold_->place; }
  const Cable& cable() const { return cold_->cable; }
  const sim::Agenda& agenda() const { return out_.agenda(); }
  Port* peer() const { return peer_; }
  sim::Time time_for(std::uint64_t bytes) const { return out_.time_for(bytes); }
  // A pause quantum is 512 bit times at the cable's full rate.
  sim::Time pause_time(std::uint16_t quanta) const { return quanta * cold_->pause_quantum; }
  // Reading does not bring the port up to date, so the result may be behind by a frame.
  Reading read() const;

  // Tells the port that there may be something to send.
  [[gnu::always_inline]] void wake() {
    if (has_turn_) return;
    has_turn_ = true;
    agenda().post(std::max(now(), out_.free_at()), turn_);
  }

  // The port's Ingress calls these two. Their frames go ahead of all packets.
  void send_pause(const Frame& pause) { send_flow_control({pause}); }
  void send_credits(std::uint8_t lane, std::uint32_t credits);

  // The fault injector calls these three. occupy() returns when the frame would arrive.
  sim::Time occupy(const Frame& frame) {
    out_.skip_idle_time();
    return out_.occupy(frame.wire_size);
  }
  void launch(const Frame& frame, sim::Time arrival);
  // Hands the far end, which must be in this zone, a frame that has been held back.
  void deliver_late(const Frame& frame);

  // An empty reason means that the frame's fault note already gives it.
  [[gnu::cold, gnu::noinline]] void drop(const Frame& frame, const Loss& loss);

 protected:
  virtual std::uint64_t queued_bytes() const { return 0; }
  // Sends the packets that were due to leave by now, with their exact times. A switch's port lets them wait,
  // since nobody sees a departure before it arrives.
  virtual void catch_up() {}
  // The port calls the first when its wire is free, and the second to arrange the turn after that.
  virtual void send_packet() = 0;
  virtual void plan_next_packet() = 0;
  // Flow control may have opened a lane.
  virtual void resume() { plan_next_packet(); }
  // This is called only with Config::runs_as_release_1, when one of the port's frames reaches the far end.
  virtual void note_own_arrival() {}
  // Whether a frame in flight arrives within a frame's time of when the wire is free.
  bool has_arrival_soon() const;
  virtual void anticipate_turn() const {}
  void start_anticipating() { anticipates = turn_.anticipates = true; }

  sim::Time now() const { return out_.now(); }
  Transmitter& out() { return out_; }
  const Transmitter& out() const { return out_; }
  LaneSet open_lanes() const { return open_lanes_; }
  // Whether a packet that was waiting could have begun by now, ahead of any flow control frame.
  bool is_wire_free() const { return out_.free_at() <= now() && out_.free_at() < flow_control_since_; }
  bool has_flow_control() const { return flow_control_since_ != sim::kNever; }

  // Sends a packet that is new to the fabric, and lets the taps and the faults see it.
  void originate(Frame frame, NodeId to);
  // Deals with a frame that has reached this port, if it is a pause or was lost on the way. Otherwise returns
  // true, and the packet is the node's.
  bool accept(const Frame& frame);
  // Shows an arriving frame to the taps. Drops it and returns false if it was corrupted.
  bool inspect(const Frame& frame);

 private:
  struct Credits {
    std::uint32_t lane = 0;
    std::uint32_t blocks = 0;
  };

  struct FlowControl {
    Frame pause;  // it has no cargo if this is a grant of credits
    Credits credits;
  };

  // A port takes its turns to send, and its grants of credits, by recipients of their own.
  struct Turn final : sim::Recipient {
    explicit Turn(Port& its_port) : port(its_port) {}
    void take(const sim::Parcel& /*nothing*/) override { port.take_turn(); }
    void anticipate(const sim::Parcel& /*nothing*/) const override { port.anticipate_turn(); }

    Port& port;
  };

  struct CreditInlet final : sim::Recipient {
    explicit CreditInlet(Port& its_port) : port(its_port) {}
    void take(const sim::Parcel& parcel) override { port.take_credits(parcel); }

    Port& port;
  };

  void take_turn();
  void take_credits(const sim::Parcel& parcel);
  [[gnu::noinline]] void send_flow_control(const FlowControl& frame);
  void send_oldest_flow_control();
  [[gnu::noinline]] void launch_with_extras(const Frame& frame, sim::Time arrival);
  [[gnu::noinline]] bool accept_with_extras(const Frame& frame);
  void extend_train(sim::Time arrival);
  void advance_to_now();
  void add_credits(unsigned lane, std::int64_t credits);
  void obey(const wire::Pause& pause);
  void review_pauses();

  // State that few hops need. It is stored apart, so that the rest of a port fits a few adjacent cache lines.
  struct ColdState {
    ColdState(Port& port, LinkEnd where, Cable its_cable);

    LinkEnd place;
    Cable cable;
    sim::Time pause_quantum;
    Gate gate;
    bool counts_credits = false;
    bool shows_crossings = false;
    sim::Fifo<FlowControl> flow_control;
    sim::NodeTimer pause_expiry;
    CreditInlet credit_inlet;
    std::uint64_t sent_bytes = 0;
    // When the latest train of frames begins to arrive. Each comes within a frame's time of the one before.
    sim::Time train_start = 0;
    sim::Time lost_until = -1;  // what arrives by then was in flight when the link went down
  };

  Medium& medium_;
  NodeId node_;
  LaneSet open_lanes_ = kAllLanes;  // the gate's, kept here for speed
  bool up_ = false;
  bool has_turn_ = false;
  bool cuts_through_ = false;
  // These two say that a frame which leaves, or one which arrives, may need more than the usual.
  bool sends_with_extras_ = true;
  bool accepts_with_extras_ = false;
  Port* peer_ = nullptr;
  Transmitter out_;
  sim::Time flow_control_since_ = sim::kNever;  // when the oldest waiting pause or grant was queued
  sim::Time last_arrival_ = -1;
  Turn turn_{*this};
  std::unique_ptr<ColdState> cold_;
};

[[gnu::always_inline]] inline void Port::launch(const Frame& frame, sim::Time arrival) {
  if (sends_with_extras_) [[unlikely]]
    return launch_with_extras(frame, arrival);
  last_arrival_ = arrival;
  out_.deliver(arrival, *peer_, frame.in_parcel());
}

[[gnu::always_inline]] inline bool Port::accept(const Frame& frame) {
  if ((accepts_with_extras_ || !frame.is_packet()) && !accept_with_extras(frame)) [[unlikely]]
    return false;
  ++medium_.counters.hops;
  medium_.counters.data_packet_hops += frame.type == Frame::Type::kDataPacket ? 1 : 0;
  return true;
}

}  // namespace rdmasim::fabric
