#include "models/fabric/switch.h"

#include <algorithm>
#include <utility>
#include "sim/prefetch.h"

namespace rdmasim::fabric {
namespace {

constexpr std::uint16_t kLongestPause = 0xffff;
constexpr wire::Mac kPauseDestination = {0x01, 0x80, 0xc2, 0x00, 0x00, 0x01};
constexpr std::uint64_t kPauseWireSize = 84;
constexpr std::uint16_t kCreditWireSize = 8;

}  // namespace

Ingress::Ingress(SwitchPort& port, Medium& medium)
    : medium_(medium), port_(port), refresh_(medium.queue, [this] { refresh_pauses(); }) {}

void Ingress::reserve(std::uint64_t share) {
  // After the threshold is crossed there can still come: the frame that crossed it, what arrives while this
  // port finishes its own frame and sends its pauses, a round trip of the cable, and the neighbour's frame.
  const Config& config = medium_.config;
  const std::uint64_t largest_frame = medium_.largest_frame;
  constexpr std::uint64_t kSample = 1024;
  const auto round_trip =
      static_cast<std::uint64_t>(2 * port_.cable().delay / port_.time_for(kSample) + 1) * kSample;
  const std::uint64_t headroom = round_trip + 3 * largest_frame + 2 * kPauseWireSize * kLanes;
  // A lane gets an eighth of the share, or as much more as it takes to keep the link busy.
  const std::uint64_t allowance = std::min(share, std::max(share / kLanes, 2 * headroom));
  if (config.is_infiniband()) {
    flow_control_ = FlowControl::kCredits;
    const std::uint32_t credits =
        credits_for(std::clamp(allowance, 2 * largest_frame, std::uint64_t{1} << 36));
    port_.peer()->grant_credits(credits);
    // Small enough that the neighbour always keeps room for a packet.
    credit_batch_ = credits / 8;
  } else if (config.pfc) {
    flow_control_ = FlowControl::kPfc;
    pause_above_ = allowance;
    resume_below_ = allowance - std::min(headroom, allowance / 2);
    drop_above_ = allowance + headroom;
  }
}

void Ingress::link_changed() {
  credits_owed_.fill(0);
  refresh_pauses();
}

void Ingress::receive_packet(Frame frame, SwitchPort* egress) {
  ++frame.hop_or_credits;
  if (egress == nullptr) [[unlikely]] {
    return_credits(frame);
    port_.drop(frame, {"no route to its destination"});
    return;
  }
  egress->settle();
  if (egress->can_send_at_once(frame.lane)) {
    return_credits(frame);
    egress->launch(frame, egress->occupy_back_to_back(frame));
  } else if (admit(frame)) {
    egress->enqueue(frame, *this);
  } else {
    port_.drop(frame, {"a switch's buffer was full"});
  }
}

inline bool Ingress::admit(Frame frame) {
  if (flow_control_ == FlowControl::kCredits) return true;
  if (flow_control_ == FlowControl::kNone) {
    Switch& owner = port_.switch_;
    const bool fits = owner.buffered_ + frame.wire_size <= owner.buffer_;
    if (fits) owner.buffered_ += frame.wire_size;
    return fits;
  }
  std::uint64_t& buffered = buffered_[frame.lane];
  if (buffered + frame.wire_size > drop_above_) return false;
  buffered += frame.wire_size;
  if (buffered > pause_above_ && (pausing_ & lane_bit(frame.lane)) == 0) {
    pausing_ |= lane_bit(frame.lane);
    send_pause(frame.lane, kLongestPause);
    if (!refresh_.armed()) refresh_.set_after(port_.pause_time(kLongestPause) / 2);
  }
  return true;
}

inline void Ingress::release(Frame frame) {
  if (flow_control_ != FlowControl::kPfc) {
    if (flow_control_ == FlowControl::kNone) port_.switch_.buffered_ -= frame.wire_size;
    return_credits(frame);
    return;
  }
  std::uint64_t& buffered = buffered_[frame.lane];
  buffered -= frame.wire_size;
  if ((pausing_ & lane_bit(frame.lane)) != 0 && buffered <= resume_below_) {
    pausing_ &= static_cast<LaneSet>(~lane_bit(frame.lane));
    send_pause(frame.lane, 0);
    if (pausing_ == 0) refresh_.stop();
  }
}

inline void Ingress::return_credits(Frame frame) {
  if (flow_control_ != FlowControl::kCredits) [[likely]]
    return;
  std::uint32_t& owed = credits_owed_[frame.lane];
  owed += credits_for(frame.wire_size);
  if (owed < credit_batch_) return;
  port_.send_flow_control({.hop_or_credits = std::exchange(owed, 0),
                           .wire_size = kCreditWireSize,
                           .type = Frame::Type::kCredit,
                           .lane = frame.lane});
}

void Ingress::send_pause(unsigned lane, std::uint16_t quanta) {
  if (!port_.is_up()) return;
  if (quanta != 0) ++medium_.counters.pfc_pauses;
  Cargo* const cargo = medium_.pool.take();
  cargo->packet = {.route = {.source_mac = mac_of(port_.place().node, port_.place().port),
                             .destination_mac = kPauseDestination,
                             .framing = wire::Framing::kPause},
                   .pause = {.priorities = lane_bit(lane)}};
  cargo->packet.pause.quanta[lane] = quanta;
  port_.send_flow_control(
      {.cargo = cargo, .type = Frame::Type::kPause, .lane = static_cast<std::uint8_t>(lane)});
}

void Ingress::refresh_pauses() {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if ((pausing_ & lane_bit(lane)) != 0) send_pause(lane, kLongestPause);
  }
  if (pausing_ != 0) refresh_.set_after(port_.pause_time(kLongestPause) / 2);
}

SwitchPort::SwitchPort(Medium& medium, Switch& owner, LinkEnd place, Cable cable)
    : Port(medium, place, cable), switch_(owner), ingress_(*this, medium) {}

void SwitchPort::set_up(bool up) {
  Port::set_up(up);
  ingress_.link_changed();
}

inline void SwitchPort::enqueue(Frame frame, Ingress& ingress) {
  const bool was_planned = has_packet(open_lanes());
  Queued& queued = queues_[frame.lane].extend();
  queued.frame = frame;
  queued.ingress = &ingress;
  backlog() |= lane_bit(frame.lane);

  if (!was_planned && has_packet(open_lanes())) plan_departure();
}

[[gnu::flatten]] void SwitchPort::catch_up() {
  while (has_packet(open_lanes()) && departure_is_due()) {
    last_lane_ = next_lane(backlog() & open_lanes(), last_lane_);
    sim::Fifo<Queued>& queue = queues_[last_lane_];
    const auto [frame, ingress] = queue.pop();
    if (queue.empty()) backlog() &= static_cast<LaneSet>(~lane_bit(last_lane_));

    expect_to_touch(&queue.front());
    launch(frame, occupy_back_to_back(frame));
    ingress->release(frame);
  }

  if (has_packet(open_lanes())) plan_departure();
}

[[gnu::flatten]] void SwitchPort::take(void* next_stop, sim::Parcel::Words words) {
  const auto frame = std::bit_cast<Frame>(words);
  if (has_backlog() && frame.type != Frame::Type::kTurnToSend) catch_up();
  if (!take_other(frame)) hand_over(frame, next_stop);
}

const SwitchPort* SwitchPort::waits_for(unsigned lane) const {
  const auto* const ingress = dynamic_cast<const SwitchPort*>(peer());
  if (!is_stuck(lane) || ingress == nullptr) return nullptr;
  for (const std::unique_ptr<SwitchPort>& egress : ingress->switch_.ports()) {
    if (!egress->is_stuck(lane)) continue;
    const sim::Fifo<Queued>& queue = egress->queues_[lane];
    for (std::size_t i = 0; i < queue.size(); ++i) {
      if (queue[i].ingress == &ingress->ingress_) return egress.get();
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

SwitchPort* Switch::egress_for(Attachment exit, std::uint32_t flow_hash) const {
  if (exit.edge == Attachment::kNone) return nullptr;
  if (exit.edge == table_.own_edge) return ports_[exit.port_index].get();
  const std::span<const std::uint32_t> choices = table_.ports_towards(exit.edge);
  if (choices.empty()) return nullptr;
  const std::uint64_t draw = flow_hash * hash_multiplier_ >> 32;
  return ports_[choices[draw * choices.size() >> 32]].get();
}

void Switch::divide_buffer() {
  for (const std::unique_ptr<SwitchPort>& port : ports_) port->reserve(buffer_ / ports_.size());
}

void trace_path(const Port& start, Attachment exit, std::uint32_t flow_hash,
                std::vector<SwitchPort*>& paths) {
  for (const Port* sender = &start; sender != nullptr; sender = paths.back()) {
    const auto* const receiver = dynamic_cast<const SwitchPort*>(sender->peer());
    paths.push_back(receiver == nullptr ? nullptr : receiver->owner().egress_for(exit, flow_hash));
  }
}

}  // namespace rdmasim::fabric
