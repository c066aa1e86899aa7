#include "models/fabric/port.h"

namespace rdmasim::fabric {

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
}

// Flow control starts afresh when the link retrains. While it is down, what is sent is lost.
void Port::set_up(bool up) {
  up_ = up;
  arrival_.cancel();
  while (!in_flight_.empty()) drop(in_flight_.pop(), {"the link went down", true});
  credits_.fill(credit_limit_);
  paused_until_.fill(0);
  update_pauses();
}

void Port::grant_credits(std::uint32_t per_lane) {
  credit_limit_ = per_lane;
  credits_.fill(per_lane);
}

void Port::on_idle() {
  if (flow_control_.empty()) {
    send_packet(open_lanes_);
  } else if (Frame* const frame = flow_control_.pop(); frame->type == Frame::Type::kPause) {
    originate(frame, peer_->node());
  } else {
    launch(frame, occupy(*frame));
  }
  if (!flow_control_.empty() || has_packet(open_lanes_)) {
    queue_.schedule(idle_, std::max(queue_.now(), busy_until_));
  } else {
    idle_.cancel();
  }
}

void Port::originate(Frame* frame, NodeId to) {
  frame->wire_size = frame->packet.wire_size();
  frame->serial = ++medium_.counters.packets_sent;
  const SentPacket sent{frame->serial, queue_.now(), node(), to, wire::kind_of(frame->packet), frame->packet};
  FaultInjector& faults = medium_.faults;
  if (!faults.idle()) faults.select(sent, *frame);
  for (Tap* tap : medium_.taps) tap->sent(sent, frame->fault_note);
  if (faults.idle()) {
    launch(frame, occupy(*frame));
  } else {
    faults.apply(*this, frame);
  }
}

void Port::send_flow_control(Frame* frame) {
  flow_control_.push(frame);
  wake();
}

inline void Port::hand_over(Frame* frame) {
  if (frame->type != Frame::Type::kPacket) {
    peer_->obey(frame);
    return;
  }
  ++medium_.counters.hops;
  medium_.counters.data_packet_hops += frame->carries_data ? 1 : 0;
  peer_->receive_packet(frame);
}

void Port::on_arrival() {
  Frame* const frame = in_flight_.pop();
  if (!in_flight_.empty()) queue_.schedule(arrival_, in_flight_.front()->arrival);
  hand_over(frame);
}

void Port::deliver_late(Frame* frame) {
  if (!up_) {
    drop(frame, {"the link is down", true});
    return;
  }
  if (credit_limit_ != 0) add_credits(frame->lane, -std::int64_t{credits_for(frame->wire_size)});
  hand_over(frame);
}

void Port::drop(Frame* frame, const Loss& loss) {
  if (frame->type != Frame::Type::kCredit) {
    ++medium_.counters.drops;
    for (Tap* tap : medium_.taps) tap->lost(frame->serial, loss);
  }
  medium_.pool.give_back(frame);
}

bool Port::inspect(Frame* frame) {
  for (Tap* tap : medium_.taps) tap->arrived(*frame, node(), queue_.now());
  if (!frame->flipped_bit) return true;
  drop(frame, {"bad CRC"});
  return false;
}

void Port::obey(Frame* frame) {
  if (frame->type == Frame::Type::kCredit) {
    add_credits(frame->lane, frame->credits);
    if (has_packet(open_lanes_)) wake();
  } else {
    if (!inspect(frame)) return;
    paused_until_[frame->lane] = queue_.now() + pause_time(frame->packet.pause.quanta[frame->lane]);
    update_pauses();
  }
  medium_.pool.give_back(frame);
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
