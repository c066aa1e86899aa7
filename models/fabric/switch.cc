#include "models/fabric/switch.h"

#include <algorithm>
#include <utility>

namespace rdmasim::fabric {
namespace {

constexpr std::uint16_t kLongestPause = 0xffff;
constexpr wire::Mac kPauseDestination = {0x01, 0x80, 0xc2, 0x00, 0x00, 0x01};
constexpr std::uint64_t kPauseWireSize = 84;
constexpr std::uint16_t kCreditWireSize = 8;
constexpr std::uint64_t kLargestFrame = wire::kLargestWireSize;

}  // namespace

SwitchPort::SwitchPort(Medium& medium, Switch& owner, LinkEnd place, Cable cable)
    : Port(medium, place, cable), switch_(owner), refresh_(medium.queue, [this] { refresh_pauses(); }) {}

void SwitchPort::reserve(std::uint64_t share) {
  // After the threshold is crossed there can still come: the frame that crossed it, what arrives while this
  // port finishes its own frame and sends its pauses, a round trip of the cable, and the neighbour's frame.
  constexpr std::uint64_t kSample = 1024;
  const auto round_trip = static_cast<std::uint64_t>(2 * cable().delay / time_for(kSample) + 1) * kSample;
  const std::uint64_t headroom = round_trip + 3 * kLargestFrame + 2 * kPauseWireSize * kLanes;

  // A lane gets an eighth of the share, or as much more as it takes to keep the link busy.
  const std::uint64_t allowance = std::min(share, std::max(share / kLanes, 2 * headroom));

  if (medium().config.is_infiniband()) {
    flow_control_ = FlowControl::kCredits;
    const std::uint32_t credits =
        credits_for(std::clamp(allowance, 2 * kLargestFrame, std::uint64_t{1} << 36));
    peer()->grant_credits(credits);
    // Small enough that the neighbour always keeps room for a packet.
    credit_batch_ = credits / 8;
  } else if (medium().config.pfc) {
    flow_control_ = FlowControl::kPfc;
    pause_above_ = allowance;
    resume_below_ = allowance - std::min(headroom, allowance / 2);
    drop_above_ = allowance + headroom;
  }
}

void SwitchPort::set_up(bool up) {
  Port::set_up(up);
  for (Lane& lane : lanes_) lane.credits_owed = 0;
  refresh_pauses();
}

inline SwitchPort* Switch::egress_for(const Frame& frame) const {
  if (frame.exit.edge == Attachment::kNone) return nullptr;
  if (frame.exit.edge == table_.own_edge) return ports_[frame.exit.port_index].get();
  const std::span<const std::uint32_t> choices = table_.ports_towards(frame.exit.edge);
  if (choices.empty()) return nullptr;
  const std::uint64_t draw = frame.flow_hash_or_credits * hash_multiplier_ >> 32;
  return ports_[choices[draw * choices.size() >> 32]].get();
}

void SwitchPort::receive_packet(const Frame& frame) {
  SwitchPort* const egress = switch_.egress_for(frame);
  if (egress == nullptr) {
    return_credits(frame);
    drop(frame, {"no route to its destination"});
    return;
  }
  egress->settle();
  if (egress->can_send_at_once(frame.lane)) {
    return_credits(frame);
    egress->launch(frame, egress->occupy_back_to_back(frame));
  } else if (admit(frame)) {
    const bool was_planned = egress->has_packet(egress->open_lanes());
    egress->lanes_[frame.lane].queue.push({frame, this});
    egress->waiting_ |= lane_bit(frame.lane);
    egress->set_backlog(true);
    if (!was_planned && egress->has_packet(egress->open_lanes())) egress->plan_departure();
  } else {
    drop(frame, {"a switch's buffer was full"});
  }
}

void SwitchPort::catch_up() {
  while (has_packet(open_lanes()) && departure_is_due()) {
    last_lane_ = next_lane(waiting_ & open_lanes(), last_lane_);
    sim::Fifo<Queued>& queue = lanes_[last_lane_].queue;
    const auto [frame, ingress] = queue.pop();
    if (queue.empty()) waiting_ &= static_cast<LaneSet>(~lane_bit(last_lane_));
    // A long queue's entries were written long ago.
    __builtin_prefetch(&queue[2]);
    launch(frame, occupy_back_to_back(frame));
    ingress->release(frame);
  }
  set_backlog(waiting_ != 0);
  if (has_packet(open_lanes())) plan_departure();
}

inline bool SwitchPort::admit(const Frame& frame) {
  std::uint64_t& buffered = lanes_[frame.lane].buffered;
  if (flow_control_ == FlowControl::kNone && switch_.buffered_ + frame.wire_size > switch_.buffer_)
    return false;
  if (flow_control_ == FlowControl::kPfc && buffered + frame.wire_size > drop_above_) return false;
  buffered += frame.wire_size;
  switch_.buffered_ += frame.wire_size;
  if (flow_control_ == FlowControl::kPfc && buffered > pause_above_ &&
      (pausing_ & lane_bit(frame.lane)) == 0) {
    pausing_ |= lane_bit(frame.lane);
    send_pause(frame.lane, kLongestPause);
    if (!refresh_.armed()) refresh_.set_after(pause_time(kLongestPause) / 2);
  }
  return true;
}

inline void SwitchPort::release(const Frame& frame) {
  std::uint64_t& buffered = lanes_[frame.lane].buffered;
  buffered -= frame.wire_size;
  switch_.buffered_ -= frame.wire_size;
  return_credits(frame);
  if ((pausing_ & lane_bit(frame.lane)) != 0 && buffered <= resume_below_) {
    pausing_ &= static_cast<LaneSet>(~lane_bit(frame.lane));
    send_pause(frame.lane, 0);
    if (pausing_ == 0) refresh_.stop();
  }
}

inline void SwitchPort::return_credits(const Frame& frame) {
  if (flow_control_ != FlowControl::kCredits) return;
  std::uint64_t& owed = lanes_[frame.lane].credits_owed;
  owed += credits_for(frame.wire_size);
  if (owed < credit_batch_) return;
  send_flow_control({.flow_hash_or_credits = static_cast<std::uint32_t>(std::exchange(owed, 0)),
                     .wire_size = kCreditWireSize,
                     .type = Frame::Type::kCredit,
                     .lane = frame.lane});
}

void SwitchPort::send_pause(unsigned lane, std::uint16_t quanta) {
  if (!is_up()) return;
  if (quanta != 0) ++medium().counters.pfc_pauses;
  Cargo* const cargo = medium().pool.take();
  cargo->packet = {.route = {.source_mac = mac_of(place().node, place().port),
                             .destination_mac = kPauseDestination,
                             .framing = wire::Framing::kPause},
                   .pause = {.priorities = lane_bit(lane)}};
  cargo->packet.pause.quanta[lane] = quanta;
  send_flow_control({.cargo = cargo, .type = Frame::Type::kPause, .lane = static_cast<std::uint8_t>(lane)});
}

void SwitchPort::refresh_pauses() {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if ((pausing_ & lane_bit(lane)) != 0) send_pause(lane, kLongestPause);
  }
  if (pausing_ != 0) refresh_.set_after(pause_time(kLongestPause) / 2);
}

const SwitchPort* SwitchPort::waits_for(unsigned lane) const {
  const auto* const ingress = dynamic_cast<const SwitchPort*>(peer());
  if (!is_stuck(lane) || ingress == nullptr) return nullptr;
  for (const std::unique_ptr<SwitchPort>& egress : ingress->switch_.ports_) {
    if (!egress->is_stuck(lane)) continue;
    const sim::Fifo<Queued>& queue = egress->lanes_[lane].queue;
    for (std::size_t i = 0; i < queue.size(); ++i) {
      if (queue[i].ingress == ingress) return egress.get();
    }
  }
  return nullptr;
}

Switch::Switch(Medium& medium, NodeId node, std::uint64_t seed)
    : table_(std::move(medium.routes.tables[node - medium.config.topology.host_count()])),
      hash_multiplier_(sim::Random(seed, medium.config.topology.name(node), "ecmp").next() | 1),
      buffer_(medium.config.buffers[node - medium.config.topology.host_count()]),
      medium_(medium),
      node_(node) {}

SwitchPort& Switch::add_port(Cable cable) {
  const LinkEnd place{node_, static_cast<std::uint32_t>(ports_.size() + 1)};
  return *ports_.emplace_back(std::make_unique<SwitchPort>(medium_, *this, place, cable));
}

void Switch::divide_buffer() {
  for (const std::unique_ptr<SwitchPort>& port : ports_) port->reserve(buffer_ / ports_.size());
}

}  // namespace rdmasim::fabric
