#include "models/fabric/port.h"

namespace rdmasim::fabric {
namespace {

void prefetch(const Cargo* cargo) {
  if (cargo == nullptr) return;
  for (std::size_t offset = 0; offset < sizeof(Cargo); offset += alignof(Cargo)) {
    __builtin_prefetch(reinterpret_cast<const char*>(cargo) + offset);
  }
}

}  // namespace

Port::Port(Medium& medium, LinkEnd place, Cable cable)
    : queue_(medium.queue),
      medium_(medium),
      scaled_time_per_byte_(8 * static_cast<std::uint64_t>(sim::kSecond) * kTimeScale /
                            cable.bits_per_second),
      cable_(cable),
      place_(place),
      pause_expiry_(queue_, [this] { update_pauses(); }) {}

void Port::plug_into(Port& peer) {
  peer_ = &peer;
  up_ = true;
  leads_to_host_ = medium_.config.topology.is_host(peer.node());
}

// Flow control starts afresh when the link retrains. While it is down, what is sent is lost.
void Port::set_up(bool up) {
  up_ = up;
  arrival_.cancel();
  while (!in_flight_.empty()) drop(in_flight_.pop().frame, {"the link went down", true});
  credits_.fill(credit_limit_);
  paused_until_.fill(0);
  update_pauses();
}

void Port::grant_credits(std::uint32_t per_lane) {
  counts_credits_ = true;
  credit_limit_ = per_lane;
  credits_.fill(per_lane);
}

void Port::on_idle() {
  if (has_flow_control_) {
    const Frame frame = flow_control_.pop();
    has_flow_control_ = !flow_control_.empty();
    if (frame.type == Frame::Type::kPause) {
      originate(frame, peer_->node());
    } else {
      launch(frame, occupy(frame));
    }
  } else {
    send_packet(open_lanes_);
  }
  if (has_flow_control_ || has_packet(open_lanes_)) {
    queue_.schedule(idle_, std::max(queue_.now(), busy_until_));
  } else {
    idle_.cancel();
  }
}

void Port::originate(Frame frame, NodeId to) {
  Cargo& cargo = *frame.cargo;
  frame.wire_size = static_cast<std::uint16_t>(cargo.packet.wire_size());
  cargo.serial = ++medium_.counters.packets_sent;
  const SentPacket sent{cargo.serial, queue_.now(), node(), to, wire::kind_of(cargo.packet), cargo.packet};
  FaultInjector& faults = medium_.faults;
  if (!faults.idle()) faults.select(sent, cargo);
  for (Tap* tap : medium_.taps) tap->sent(sent, cargo.note());
  if (faults.idle()) {
    launch(frame, occupy(frame));
  } else {
    faults.apply(*this, frame);
  }
}

void Port::send_flow_control(const Frame& frame) {
  flow_control_.push(frame);
  has_flow_control_ = true;
  wake();
}

inline void Port::hand_over(const Frame& frame) {
  if (!frame.is_packet()) {
    peer_->obey(frame);
    return;
  }
  ++medium_.counters.hops;
  medium_.counters.data_packet_hops += frame.type == Frame::Type::kDataPacket ? 1 : 0;
  peer_->receive_packet(frame);
}

void Port::on_arrival() {
  const Frame frame = in_flight_.pop().frame;
  if (!in_flight_.empty()) {
    queue_.schedule(arrival_, in_flight_.front().arrival);
    // The host will read that cargo next, and it has been cold since it was sent.
    if (leads_to_host_) prefetch(in_flight_.front().frame.cargo);
  }
  hand_over(frame);
}

void Port::deliver_late(const Frame& frame) {
  if (!up_) {
    drop(frame, {"the link is down", true});
    return;
  }
  if (counts_credits_) add_credits(frame.lane, -std::int64_t{credits_for(frame.wire_size)});
  hand_over(frame);
}

void Port::drop(const Frame& frame, const Loss& loss) {
  if (frame.type == Frame::Type::kCredit) return;
  ++medium_.counters.drops;
  for (Tap* tap : medium_.taps) tap->lost(frame.cargo->serial, loss);
  medium_.pool.give_back(frame.cargo);
}

bool Port::inspect(const Frame& frame) {
  for (Tap* tap : medium_.taps) tap->arrived(*frame.cargo, node(), queue_.now());
  if (!frame.cargo->flipped_bit) return true;
  drop(frame, {"bad CRC"});
  return false;
}

void Port::obey(const Frame& frame) {
  if (frame.type == Frame::Type::kCredit) {
    add_credits(frame.lane, frame.flow_hash_or_credits);
    if (has_packet(open_lanes_)) wake();
  } else if (inspect(frame)) {
    paused_until_[frame.lane] = queue_.now() + pause_time(frame.cargo->packet.pause.quanta[frame.lane]);
    update_pauses();
    medium_.pool.give_back(frame.cargo);
  }
}

// A lane stays open while the largest packet would fit, since a host picks its packet only once it may send.
void Port::add_credits(unsigned lane, std::int64_t credits) {
  credits_[lane] = std::min(credit_limit_, credits_[lane] + credits);
  open_lanes_ &= static_cast<LaneSet>(~lane_bit(lane));
  if (credits_[lane] >= credits_for(wire::kLargestWireSize)) open_lanes_ |= lane_bit(lane);
}

void Port::update_pauses() {
  sim::Time next_expiry = sim::kNever;
  open_lanes_ = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (paused_until_[lane] <= queue_.now()) {
      open_lanes_ |= lane_bit(lane);
    } else {
      next_expiry = std::min(next_expiry, paused_until_[lane]);
    }
  }
  pause_expiry_.set(next_expiry);
  if (has_packet(open_lanes_)) wake();
}

}  // namespace rdmasim::fabric
