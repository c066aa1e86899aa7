#include "models/fabric/port.h"

#include <algorithm>
#include <utility>

namespace rdmasim::fabric {

Port::Port(Medium& medium, const sim::Agenda& agenda, LinkEnd place, Cable cable)
    : medium_(medium),
      node_(place.node),
      out_(agenda, cable),
      cold_(std::make_unique<ColdState>(*this, place, cable)) {}

Port::ColdState::ColdState(Port& port, LinkEnd where, Cable its_cable)
    : place(where),
      cable(its_cable),
      pause_quantum(port.time_for(64)),
      pause_expiry(port.agenda(),
                   [&port] {
                     port.advance_to_now();
                     port.review_pauses();
                   }),
      credit_inlet(port) {}

void Port::plug_into(Port& peer) {
  const Config& config = medium_.config;
  sim::Zones& zones = medium_.zones;
  // A port that is plugged into itself is not on the fabric.
  const bool needs_channel = zones.is_divided() && &peer != this;
  out_.connect(
      needs_channel ? &zones.channel(medium_.zone, peer.medium_.zone, peer.agenda().station()) : nullptr,
      config.topology.is_host(peer.node()) ? 0 : config.switches.latency);
  peer_ = &peer;
  up_ = true;
  sends_with_extras_ = config.runs_as_release_1;
  accepts_with_extras_ = accepts_with_extras_ || config.runs_as_release_1;
}

void Port::start_credits(std::uint32_t per_lane) {
  cold_->gate.start_credits(per_lane);
  cold_->counts_credits = sends_with_extras_ = true;
}

void Port::cut_through() {
  cuts_through_ = sends_with_extras_ = true;
}

void Port::watch() {
  sends_with_extras_ = true;
  peer_->cold_->shows_crossings = peer_->accepts_with_extras_ = true;
}

// While the link is down, what is sent is lost.
void Port::set_up(bool up) {
  advance_to_now();
  up_ = up;
  sends_with_extras_ = peer_->accepts_with_extras_ = true;
  peer_->cold_->lost_until = last_arrival_;
  cold_->gate.reset();
  review_pauses();
}

void Port::set_rate(std::uint64_t bits_per_second) {
  advance_to_now();
  out_.set_rate(bits_per_second);
}

Reading Port::read() const {
  return {cold_->sent_bytes, cold_->gate.time_stopped(now()), queued_bytes()};
}

// Call this before anything changes what the port may send.
void Port::advance_to_now() {
  catch_up();
  out_.skip_idle_time();
}

void Port::take_turn() {
  advance_to_now();
  if (out_.free_at() == now()) {
    if (has_flow_control()) {
      send_oldest_flow_control();
    } else {
      send_packet();
    }
  }
  has_turn_ = false;
  if (has_flow_control()) {
    wake();
  } else {
    plan_next_packet();
  }
}

void Port::originate(Frame frame, NodeId to) {
  Cargo& cargo = *frame.cargo;
  frame.wire_size = static_cast<std::uint16_t>(cargo.packet.wire_size());
  cargo.serial = medium_.number_packet();
  cargo.source = node();
  const SentPacket sent{cargo.serial, now(),          node(), to, wire::kind_of(cargo.packet),
                        cargo.packet, cargo.forgery()};
  FaultInjector& faults = medium_.faults;
  if (!faults.idle()) faults.select(sent, cargo);
  for (Tap* tap : medium_.taps) tap->sent(sent, cargo.note());
  if (faults.idle()) {
    launch(frame, occupy(frame));
  } else {
    faults.apply(*this, frame);
  }
}

void Port::launch_with_extras(const Frame& frame, sim::Time arrival) {
  constexpr std::uint16_t kHeaderBytes = 64;
  if (!up_) return drop(frame, {"the link is down", peer_ != nullptr});
  if (frame.is_packet()) {
    if (cold_->counts_credits) add_credits(frame.lane, -std::int64_t{credits_for(frame.wire_size)});
    cold_->sent_bytes += frame.wire_size;
    if (cuts_through_ && frame.wire_size > kHeaderBytes)
      arrival -= time_for(frame.wire_size) - time_for(kHeaderBytes);
  }
  extend_train(arrival);
  out_.deliver(arrival, *peer_, frame.in_parcel());
}

void Port::extend_train(sim::Time arrival) {
  if (arrival - last_arrival_ > time_for(wire::kLargestWireSize)) cold_->train_start = arrival;
  last_arrival_ = arrival;
}

bool Port::has_arrival_soon() const {
  return last_arrival_ > now() && cold_->train_start <= out_.free_at() + time_for(wire::kLargestWireSize);
}

void Port::deliver_late(const Frame& frame) {
  if (!up_) return drop(frame, {"the link is down", true});
  advance_to_now();
  if (cold_->counts_credits) add_credits(frame.lane, -std::int64_t{credits_for(frame.wire_size)});
  // The frame was not on the wire when the link last went down.
  const sim::Time lost_until = std::exchange(peer_->cold_->lost_until, -1);
  peer_->take(frame.in_parcel());
  peer_->cold_->lost_until = lost_until;
}

void Port::drop(const Frame& frame, const Loss& loss) {
  ++medium_.counters.drops;
  for (Tap* tap : medium_.taps) tap->lost(frame.cargo->serial, loss);
  medium_.pool.give_back(frame.cargo);
}

bool Port::accept_with_extras(const Frame& frame) {
  if (medium_.config.runs_as_release_1) peer_->note_own_arrival();
  if (now() <= cold_->lost_until) {
    drop(frame, {"the link went down", true});
    return false;
  }
  if (cold_->shows_crossings) {
    for (Tap* tap : medium_.arrival_taps) tap->crossed(*frame.cargo, peer_->node(), node(), now());
  }
  if (frame.is_packet()) return true;
  advance_to_now();
  if (!inspect(frame)) return false;
  obey(frame.cargo->packet.pause);
  medium_.pool.give_back(frame.cargo);
  return false;
}

bool Port::inspect(const Frame& frame) {
  for (Tap* tap : medium_.arrival_taps) tap->arrived(*frame.cargo, node(), now());
  if (!frame.cargo->flipped_bit()) return true;
  drop(frame, {"bad CRC"});
  return false;
}

void Port::send_credits(std::uint8_t lane, std::uint32_t credits) {
  send_flow_control({.credits = {lane, credits}});
}

void Port::send_flow_control(const FlowControl& frame) {
  cold_->flow_control.push(frame);
  flow_control_since_ = std::min(flow_control_since_, now());
  wake();
}

void Port::send_oldest_flow_control() {
  constexpr std::uint32_t kCreditWireSize = 8;
  const auto [pause, credits] = cold_->flow_control.pop();
  if (cold_->flow_control.empty()) flow_control_since_ = sim::kNever;
  if (pause.cargo != nullptr) return originate(pause, peer_->node());
  const sim::Time arrival = out_.occupy(kCreditWireSize);
  if (!up_) return;
  extend_train(arrival);
  out_.deliver(arrival, peer_->cold_->credit_inlet, {.words = {credits.lane, credits.blocks}});
}

void Port::take_credits(const sim::Parcel& parcel) {
  if (medium_.config.runs_as_release_1) peer_->note_own_arrival();
  if (now() <= cold_->lost_until) return;
  const auto [lane, blocks] = parcel.words;
  advance_to_now();
  add_credits(static_cast<unsigned>(lane), static_cast<std::int64_t>(blocks));
  resume();
}

void Port::add_credits(unsigned lane, std::int64_t credits) {
  cold_->gate.add_credits(now(), lane, credits);
  open_lanes_ = cold_->gate.open_lanes();
}

// A pause for a priority without PFC is ignored.
void Port::obey(const wire::Pause& pause) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if ((pause.priorities & medium_.config.pfc & lane_bit(lane)) != 0)
      cold_->gate.pause_until(lane, now() + pause_time(pause.quanta[lane]));
  }
  review_pauses();
}

void Port::review_pauses() {
  cold_->pause_expiry.set(cold_->gate.review_pauses(now()));
  open_lanes_ = cold_->gate.open_lanes();
  resume();
}

}  // namespace rdmasim::fabric
