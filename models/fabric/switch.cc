#include "models/fabric/switch.h"

#include <algorithm>
#include <utility>

#include "models/fabric/signals.h"

namespace rdmasim::fabric {
namespace {

constexpr Loss kBufferFull{"a switch's buffer was full"};
constexpr Loss kPauseStorm{"a switch's PFC watchdog had given up on its queue"};

}  // namespace

SwitchPort::SwitchPort(Medium& medium, Switch& owner, LinkEnd place, Cable cable)
    : Port(medium, owner.agenda_, place, cable),
      switch_(owner),
      reports_load_(medium.config.has_telemetry),
      ingress_(*this, medium, owner.buffer_) {
  const Config& config = medium.config;
  const SwitchConfig& switches = config.switches;
  const bool is_lossy = !config.runs_as_release_1 && config.pfc != kAllLanes;
  const bool is_scheduled = switches.strict_priority != 0 || switches.weights;
  if (is_lossy || is_scheduled || reports_load_ || switches.pfc_watchdog) {
    extras_ = std::make_unique<Extras>();
    extras_->has_contests = is_lossy;
  }
  if (is_scheduled) extras_->scheduler.emplace(switches);
  if (switches.pfc_watchdog)
    extras_->watchdog.emplace(agenda(), *switches.pfc_watchdog, [this](unsigned lane) { begin_storm(lane); });
  follow_rate(cable.bits_per_second);
}

void SwitchPort::reserve(std::uint64_t share) {
  const SwitchConfig& switches = medium().config.switches;
  ingress_.reserve(share, 2 * switches.latency);
  if (switches.xoff) ingress_.set_thresholds(*switches.xoff, switches.xon);
}

void SwitchPort::set_rate(std::uint64_t bits_per_second) {
  Port::set_rate(bits_per_second);
  follow_rate(bits_per_second);
}

// Thresholds that depend on the rate follow it, as when a real link retrains at another speed.
void SwitchPort::follow_rate(std::uint64_t bits_per_second) {
  const Config& config = medium().config;
  if (extras_) extras_->queue_limit = config.queue_limit_at(bits_per_second);
  if (config.markings.empty()) return;
  marking_ = config.marking_at(bits_per_second);
  unmarked_bytes_ = static_cast<std::uint32_t>(std::min<std::uint64_t>(marking_.min, UINT32_MAX));
}

// The port may be behind with its departures. That delays free_at() by as much as it lengthens the queue.
sim::Time SwitchPort::wait_in(unsigned lane) const {
  if (!is_up()) return sim::kNever;
  const sim::Time drain = out().time_for_queue(queues_[lane].bytes);
  if ((open_lanes() & lane_bit(lane)) == 0) return sim::kMinute + drain;
  return std::max<sim::Time>(0, out().free_at() + drain - now());
}

void SwitchPort::set_up(bool up) {
  Port::set_up(up);
  ingress_.link_changed();
}

[[gnu::flatten]] void SwitchPort::take(const sim::Parcel& parcel) {
  const Frame frame = Frame::from(parcel);
  if (!accept(frame)) return;
  SwitchPort* const egress =
      switch_.balancer_ ? switch_.balanced_egress_for(frame) : switch_.egress_for(frame.heading);
  if (egress != nullptr) [[likely]]
    return egress->offer(frame, ingress_);
  ingress_.let_pass(frame);
  drop(frame, {"no route to its destination"});
}

void SwitchPort::offer(const Frame& frame, Ingress& ingress) {
  catch_up();
  out().skip_idle_time();
  if (is_wire_free() && !has_flow_control() && (open_lanes() & lane_bit(frame.lane)) != 0) {
    ingress.let_pass(frame);
    if (reports_load_) report_load(frame);
    return launch(frame, out().occupy(frame.wire_size));
  }
  if (extras_) {
    queue_with_extras(frame, ingress);
  } else if (ingress.admit(frame, queues_[frame.lane].bytes)) {
    enqueue(frame, ingress);
  } else {
    drop(frame, kBufferFull);
  }
  plan_next_packet();
}

[[gnu::flatten]] void SwitchPort::queue_with_extras(const Frame& frame, Ingress& ingress) {
  if (extras_->watchdog && extras_->watchdog->has_storm(frame.lane)) return drop(frame, kPauseStorm);
  const std::uint64_t queued = queues_[frame.lane].bytes;
  // As in the Ultra Ethernet simulator, the queue of trimmed packets may hold twice as much as the others.
  const bool is_control = frame.lane == kControlLane && medium().config.switches.trims;
  const bool is_within_limit = ingress.is_lossless(frame.lane) ||
                               queued + frame.wire_size <= extras_->queue_limit * (is_control ? 2 : 1);
  const bool has_room = is_within_limit && ingress.admit(frame, queued);
  ++extras_->contests[frame.lane].entrants;
  extras_->contests[frame.lane].places += has_room ? 1 : 0;
  if (has_room) return enqueue(frame, ingress);
  if (!extras_->has_contests || ingress.is_lossless(frame.lane)) return drop(frame, kBufferFull);
  contest(frame, ingress);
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
void SwitchPort::contest(const Frame& frame, Ingress& ingress) {
  const Contest contest = extras_->contests[frame.lane];
  const std::uint64_t place = switch_.drops_.below(contest.entrants);
  if (place >= contest.places) return turn_away(frame, ingress);
  Queue& queue = queues_[frame.lane];
  const std::size_t index = queue.frames.size() - 1 - place;
  const Queued rival = queue.frames[index];
  // A flow gains nothing by dropping its own earlier frame.
  if (rival.frame.heading.flow_hash == frame.heading.flow_hash ||
      frame.wire_size > rival.frame.wire_size + switch_.buffer_.free())
    return turn_away(frame, ingress);
  queue.frames.erase(index);
  queue.bytes -= rival.frame.wire_size;
  rival.ingress->release(rival.frame);
  ingress.admit(frame, 0);
  enqueue(frame, ingress);
  turn_away(rival.frame, *rival.ingress);
}

void SwitchPort::turn_away(const Frame& frame, Ingress& ingress) {
  const Config& config = medium().config;
  const std::optional<Frame> header =
      config.switches.trims ? trimmed(frame, config.topology.is_host(peer()->node())) : std::nullopt;
  if (!header) return drop(frame, kBufferFull);
  ++medium().counters.trims;
  queue_with_extras(*header, ingress);
}

void SwitchPort::begin_storm(unsigned lane) {
  ++medium().counters.pfc_storms;
  Queue& queue = queues_[lane];
  while (!queue.frames.empty()) {
    const auto [frame, ingress] = queue.frames.pop();
    ingress->release(frame);
    drop(frame, kPauseStorm);
  }
  queue.bytes = 0;
  backlog_ &= static_cast<LaneSet>(~lane_bit(lane));
  extras_->contests[lane] = {};
}

void SwitchPort::mark(const Frame& frame, std::uint64_t behind) {
  if (consider_marking(frame, marking_, behind, switch_.marks_)) ++medium().counters.ecn_marks;
}

// Call this just before the frame takes the wire.
void SwitchPort::report_load(const Frame& frame) {
  add_telemetry(frame, {place(), out().free_at(), extras_->busy, out().time_for_queue(queued_bytes())});
  extras_->busy += time_for(frame.wire_size);
}

std::uint64_t SwitchPort::queued_bytes() const {
  std::uint64_t bytes = 0;
  for (const Queue& queue : queues_) bytes += queue.bytes;
  return bytes;
}

SwitchPort::Queued SwitchPort::dequeue() {
  Queue& queue = queues_[last_lane_];
  const Queued oldest = queue.frames.pop();
  queue.bytes -= oldest.frame.wire_size;
  if (queue.bytes == 0) backlog_ &= static_cast<LaneSet>(~lane_bit(last_lane_));
  if (queue.bytes > unmarked_bytes_) mark(oldest.frame, queue.bytes);
  return oldest;
}

[[gnu::flatten]] void SwitchPort::catch_up() {
  while (has_packet() && is_wire_free()) {
    if (extras_) return catch_up_with_extras();
    last_lane_ = next_lane(backlog_ & open_lanes(), last_lane_);
    const auto [frame, ingress] = dequeue();
    launch(frame, out().occupy(frame.wire_size));
    ingress->release(frame);
  }
}

[[gnu::flatten]] void SwitchPort::catch_up_with_extras() {
  std::optional<LaneScheduler>& scheduler = extras_->scheduler;
  while (has_packet() && is_wire_free()) {
    const LaneSet ready = backlog_ & open_lanes();
    last_lane_ = scheduler ? scheduler->next(ready) : next_lane(ready, last_lane_);
    const auto [frame, ingress] = dequeue();
    if (scheduler) scheduler->note_sent(last_lane_, frame.wire_size);
    extras_->contests[last_lane_] = {};
    if (reports_load_) report_load(frame);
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
  if (extras_ && extras_->watchdog) extras_->watchdog->note_open_lanes(open_lanes());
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
  const Config& config = medium.config;
  if (config.routing == Routing::kFlowlet || config.routing == Routing::kAdaptive)
    balancer_ = std::make_unique<Balancer>(config, ports_, sim::Random(seed, topology.name(node), "balance"));
}

SwitchPort* Switch::balanced_egress_for(const Frame& frame) {
  const std::span<const std::uint32_t> choices = forwarding_.choices_for(frame.heading);
  if (choices.size() < 2 || !Balancer::may_steer(frame)) return egress_for(frame.heading);
  return ports_[balancer_->choose(choices, frame, agenda_.now())].get();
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
