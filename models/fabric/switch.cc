#include "models/fabric/switch.h"

#include <algorithm>
#include <utility>

namespace rdmasim::fabric {

SwitchPort::SwitchPort(Medium& medium, Switch& owner, LinkEnd place, Cable cable)
    : Port(medium, owner.agenda_, place, cable),
      switch_(owner),
      marks_(medium.config.marking.has_value()),
      ingress_(*this, medium, owner.buffer_) {
  const Config& config = medium.config;
  if (!config.runs_as_release_1 && config.pfc != kAllLanes)
    contests_ = std::make_unique<std::array<Contest, kLanes>>();
}

void SwitchPort::set_up(bool up) {
  Port::set_up(up);
  ingress_.link_changed();
}

[[gnu::flatten]] void SwitchPort::take(const sim::Parcel& parcel) {
  const Frame frame = Frame::from(parcel);
  if (!accept(frame)) return;
  if (SwitchPort* const egress = switch_.egress_for(frame.heading)) [[likely]]
    return egress->offer(frame, ingress_);
  ingress_.let_pass(frame);
  drop(frame, {"no route to its destination"});
}

void SwitchPort::offer(const Frame& frame, Ingress& ingress) {
  catch_up();
  out().skip_idle_time();
  if (is_wire_free() && !has_flow_control() && (open_lanes() & lane_bit(frame.lane)) != 0) {
    ingress.let_pass(frame);
    return launch(frame, out().occupy(frame.wire_size));
  }
  const bool has_room = ingress.admit(frame, queues_[frame.lane].bytes);
  if (contests_) {
    ++(*contests_)[frame.lane].entrants;
    (*contests_)[frame.lane].places += has_room ? 1 : 0;
  }
  if (has_room) {
    enqueue(frame, ingress);
  } else {
    drop_one(frame, ingress);
  }
  plan_next_packet();
}

void SwitchPort::enqueue(const Frame& frame, Ingress& ingress) {
  Queue& queue = queues_[frame.lane];
  queue.bytes += frame.wire_size;
  queue.frames.extend() = {frame, &ingress};
  backlog_ |= lane_bit(frame.lane);
}

// Simulated clocks do not drift, so equal senders keep their order, and the first after each departure would
// always get the free place. Real phases are as good as random. So all the frames that come between two
// departures get the same chance, by reservoir sampling.
void SwitchPort::drop_one(const Frame& frame, Ingress& ingress) {
  const Loss loss{"a switch's buffer was full"};
  if (!contests_ || ingress.is_lossless(frame.lane)) return drop(frame, loss);
  const Contest contest = (*contests_)[frame.lane];
  const std::uint64_t place = switch_.drops_.below(contest.entrants);
  if (place >= contest.places) return drop(frame, loss);
  Queue& queue = queues_[frame.lane];
  const std::size_t index = queue.frames.size() - 1 - place;
  const Queued rival = queue.frames[index];
  // A flow gains nothing by dropping its own earlier frame.
  if (rival.frame.heading.flow_hash == frame.heading.flow_hash ||
      frame.wire_size > rival.frame.wire_size + switch_.buffer_.free())
    return drop(frame, loss);
  queue.frames.erase(index);
  queue.bytes -= rival.frame.wire_size;
  rival.ingress->release(rival.frame);
  drop(rival.frame, loss);
  ingress.admit(frame, 0);
  enqueue(frame, ingress);
}

void SwitchPort::consider_marking(const Frame& frame, std::uint64_t behind) {
  const Marking& marking = *medium().config.marking;
  if (behind <= marking.min || frame.type != Frame::Type::kDataPacket) return;
  if (behind < marking.max) {
    const double depth =
        static_cast<double>(behind - marking.min) / static_cast<double>(marking.max - marking.min);
    if (!switch_.marks_.chance(depth * marking.probability)) return;
  }
  std::uint8_t& traffic_class = frame.cargo->packet.route.traffic_class;
  const unsigned ecn = traffic_class & wire::kCongestionExperienced;
  if (ecn == 0 || ecn == wire::kCongestionExperienced) return;
  traffic_class |= wire::kCongestionExperienced;
  ++medium().counters.ecn_marks;
}

std::uint64_t SwitchPort::queued_bytes() const {
  std::uint64_t bytes = 0;
  for (const Queue& queue : queues_) bytes += queue.bytes;
  return bytes;
}

[[gnu::flatten]] void SwitchPort::catch_up() {
  while (has_packet() && is_wire_free()) {
    last_lane_ = next_lane(backlog_ & open_lanes(), last_lane_);
    Queue& queue = queues_[last_lane_];
    const auto [frame, ingress] = queue.frames.pop();
    queue.bytes -= frame.wire_size;
    if (queue.bytes == 0) backlog_ &= static_cast<LaneSet>(~lane_bit(last_lane_));
    if (contests_) (*contests_)[last_lane_] = {};
    if (marks_) consider_marking(frame, queue.bytes);
    launch(frame, out().occupy(frame.wire_size));
    ingress->release(frame);
  }
}

void SwitchPort::plan_next_packet() {
  if (awaits_sweep_ || !has_packet()) return;
  if (medium().config.runs_as_release_1) [[unlikely]] {
    if (!has_arrival_soon()) wake();
    return;
  }
  awaits_sweep_ = true;
  switch_.busy_ports_.push_back(this);
  switch_.plan_sweep(out().free_at());
}

void SwitchPort::resume() {
  if (medium().config.runs_as_release_1 && has_packet()) return wake();
  plan_next_packet();
}

// Release 1.0 had no sweeps. A port caught up when one of its frames arrived, or else took a turn.
void SwitchPort::note_own_arrival() {
  catch_up();
  plan_next_packet();
}

// A port that has flow control to send gets a turn of its own, and asks for a sweep again after that.
sim::Time SwitchPort::sweep() {
  catch_up();
  awaits_sweep_ = has_packet() && !has_flow_control();
  return awaits_sweep_ ? out().free_at() : sim::kNever;
}

const SwitchPort* SwitchPort::waits_for(unsigned lane) const {
  const auto* const ingress = dynamic_cast<const SwitchPort*>(peer());
  if (!is_stuck(lane) || ingress == nullptr) return nullptr;
  for (const std::unique_ptr<SwitchPort>& egress : ingress->switch_.ports()) {
    if (!egress->is_stuck(lane)) continue;
    const sim::Fifo<Queued>& queue = egress->queues_[lane].frames;
    for (std::size_t i = 0; i < queue.size(); ++i) {
      if (queue[i].ingress == &ingress->ingress_) return egress.get();
    }
  }
  return nullptr;
}

Switch::Switch(Medium& medium, NodeId node, ForwardingTable table, std::uint64_t seed)
    : forwarding_(std::move(table), sim::Random(seed, medium.config.topology.name(node), "ecmp").next() | 1),
      agenda_(medium.queue,
              medium.zones.is_divided() ? &station_.emplace(static_cast<Node&>(*this)) : nullptr),
      buffer_{medium.config.buffers[node - medium.config.topology.host_count()],
              medium.config.switches.alpha},
      marks_(seed, medium.config.topology.name(node), "ecn"),
      drops_(seed, medium.config.topology.name(node), "drops"),
      medium_(medium) {
  if (station_) medium.zones.add_station(medium.zone, *station_);
  const Topology& topology = medium.config.topology;
  for (const std::uint32_t link : topology.links_of(node)) {
    const LinkEnd place{node, static_cast<std::uint32_t>(ports_.size() + 1)};
    ports_.push_back(std::make_unique<SwitchPort>(medium, *this, place, topology.links()[link].cable));
  }
}

void Switch::plan_sweep(sim::Time departure) {
  if (departure == sim::kNever || departure + longest_lag_ >= sweep_at_) return;
  sweep_at_ = std::max(agenda_.now(), departure + longest_lag_);
  agenda_.post(sweep_at_, *this);
}

sim::Time Switch::sweep() {
  sim::Time next_departure = sim::kNever;
  std::size_t still_busy = 0;
  for (SwitchPort* port : busy_ports_) {
    const sim::Time departure = port->sweep();
    next_departure = std::min(next_departure, departure);
    busy_ports_[still_busy] = port;
    still_busy += departure != sim::kNever ? 1 : 0;
  }
  busy_ports_.resize(still_busy);
  return next_departure;
}

void Switch::take(const sim::Parcel& /*nothing*/) {
  // An earlier sweep has replaced this one.
  if (agenda_.now() != sweep_at_) return;
  sweep_at_ = sim::kNever;
  plan_sweep(sweep());
}

void Switch::expect(std::size_t parcels) {
  if (2 * parcels >= ports_.size()) {
    for (const std::unique_ptr<SwitchPort>& port : ports_) port->prefetch_state();
  }
  for (const SwitchPort* port : busy_ports_) port->prefetch_backlog();
}

void Switch::set_up_ports() {
  std::uint64_t fastest = 0;
  for (const std::unique_ptr<SwitchPort>& port : ports_)
    fastest = std::max(fastest, port->cable().bits_per_second);
  for (const std::unique_ptr<SwitchPort>& port : ports_) {
    port->reserve(buffer_.size / ports_.size());
    longest_lag_ = std::min({longest_lag_, port->cable().delay, port->time_for(wire::kLargestWireSize)});
    // Only the fastest ports cut through. From a slower one, a faster egress port would run out of bits to
    // send.
    if (medium_.config.switches.cuts_through && port->cable().bits_per_second == fastest)
      port->peer()->cut_through();
  }
}

}  // namespace rdmasim::fabric
