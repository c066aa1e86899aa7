#include "models/fabric/host_port.h"

#include "models/fabric/switch.h"
#include "models/wire/mad.h"
#include "sim/hash.h"

namespace rdmasim::fabric {
namespace {

std::uint32_t tcp_ports(const wire::Packet& packet) {
  return std::uint32_t{packet.tcp.source_port} << 16 | packet.tcp.destination_port;
}

bool carries_data(const wire::Packet& packet) {
  using enum wire::PacketKind;
  if (!packet.route.is_tcp())
    return !packet.payload.empty() && !wire::is_for_gsi(packet) && packet.bth.opcode != wire::kOpcodeCnp;
  const wire::PacketKind kind = wire::kind_of(packet);
  return kind == kRdmapSend || kind == kRdmapWrite || kind == kRdmapReadResponse;
}

// Ethernet switches hash addresses and ports; InfiniBand switches forward by destination LID alone.
std::uint32_t flow_hash(const wire::Packet& packet) {
  const wire::Route& route = packet.route;
  sim::Hash hash;
  if (route.is_infiniband()) {
    hash.add(route.dlid);
  } else {
    hash.add(base::from_little_endian(base::ByteView(route.source).last<8>()));
    hash.add(base::from_little_endian(base::ByteView(route.destination).last<8>()));
    hash.add(route.is_tcp() ? tcp_ports(packet) : route.udp_source_port);
  }
  return static_cast<std::uint32_t>(hash.value());
}

}  // namespace

HostPort::HostPort(Medium& medium, LinkEnd place, Cable cable)
    : Port(medium, sim::Agenda(medium.queue), place, cable),
      link_mtu_(medium.config.hosts[place.node].link_mtu),
      endpoint_(endpoint_of(place.node, place.port)) {}

HostPort::Intake::Intake(HostPort& port, Pace& adapter, std::uint64_t size)
    : pace(adapter), buffer{size}, ingress(port, port.medium(), buffer), timer(port.medium().queue, [&port] {
        port.release_oldest();
      }) {}

void HostPort::set_pace(Pace& pace, std::uint64_t buffer) {
  // A pause also waits for the idle time after the adapter's own packet.
  constexpr sim::Time kLongestIdleTime = 10 * sim::kMicrosecond;
  if (peer() == nullptr) return;
  intake_ = std::make_unique<Intake>(*this, pace, buffer);
  intake_->ingress.reserve(buffer, kLongestIdleTime + medium().config.switches.latency);
}

void HostPort::set_up(bool up) {
  Port::set_up(up);
  if (intake_) intake_->ingress.link_changed();
  if (adapter_ != nullptr) adapter_->link_changed(up);
}

std::uint32_t HostPort::active_mtu() const {
  const Config& config = medium().config;
  return config.is_infiniband() ? wire::kLargestPathMtu : config.largest_path_mtu(link_mtu_);
}

bool HostPort::exceeds_mtu(const wire::Packet& packet) const {
  return !packet.route.is_infiniband() && packet.ip_size() > link_mtu_;
}

Heading HostPort::heading_for(EndpointId destination, const wire::Packet& packet) const {
  return {destination == kNoEndpoint ? Attachment() : medium().attachments[destination], flow_hash(packet)};
}

std::vector<Hop> HostPort::hops_for(const wire::Packet& packet) const {
  const EndpointId destination = medium().directory.destination_of(packet.route);
  const Heading heading = heading_for(destination, packet);
  std::vector<Hop> hops;
  for (const Port* sender = this; sender != nullptr && sender->peer() != nullptr;) {
    hops.push_back({sender->cable(), sender->peer()->node()});
    const Port& receiver = *sender->peer();
    if (medium().config.topology.is_host(receiver.node()))
      return static_cast<const HostPort&>(receiver).endpoint_ == destination ? hops : std::vector<Hop>();
    sender = static_cast<const SwitchPort&>(receiver).owner().egress_for(heading);
  }
  return {};
}

void HostPort::plan_next_packet() {
  if (adapter_ != nullptr && adapter_->has_packet(open_lanes())) wake();
}

[[gnu::flatten]] void HostPort::send_packet() {
  Cargo* const cargo = medium().pool.take();
  wire::Packet& packet = cargo->packet;
  if (adapter_ == nullptr || !adapter_->next_packet(open_lanes(), packet)) {
    medium().pool.give_back(cargo);
    return;
  }
  if (packet.is_pause()) [[unlikely]]
    return originate({.cargo = cargo, .type = Frame::Type::kPause},
                     peer() != nullptr ? peer()->node() : kNoNode);
  if (packet.route.is_ipv4()) packet.route.ip_id = next_ip_id_++;
  cargo->destination = medium().directory.destination_of(packet.route);
  if (exceeds_mtu(packet)) cargo->make_odd().is_oversized = true;
  if (forgery_) cargo->make_odd().forgery = *std::exchange(forgery_, nullptr);
  const sim::Time idle = intake_ ? intake_->pace.idle_after(packet, time_for(packet.wire_size())) : 0;
  const bool known = cargo->destination != kNoEndpoint;
  const Frame frame{.cargo = cargo,
                    .heading = heading_for(cargo->destination, packet),
                    .type = carries_data(packet) ? Frame::Type::kDataPacket : Frame::Type::kOtherPacket,
                    .lane = packet.route.lane()};
  if (cargo->destination == endpoint_) [[unlikely]] {
    loop_back(frame);
  } else {
    originate(frame, known ? host_of(cargo->destination) : kNoNode);
  }
  out().stay_idle(idle);
}

// A packet for the port's own address loops back within the adapter. It is sent at the port's rate, and
// faults and taps see it, but it never reaches the cable.
void HostPort::loop_back(const Frame& frame) {
  if (!loopback_) {
    Cable inner = cable();
    inner.delay = 0;
    loopback_ = std::make_unique<HostPort>(medium(), place(), inner);
    loopback_->plug_into(*loopback_);
  }
  loopback_->attach(*adapter_);
  out().stay_idle(time_for(frame.cargo->packet.wire_size()));
  loopback_->originate(frame, place().node);
}

// A forged packet is encoded and parsed again, so the receiver gets what the bytes say. Bytes that do not
// parse are discarded.
std::string_view HostPort::read_forged(Cargo& cargo) const {
  base::Bytes bytes;
  wire::emit(cargo.packet, bytes, *cargo.forgery());
  wire::Parsed parsed = wire::parse(medium().config.link_layer, bytes);
  if (parsed.error.empty()) cargo.packet = std::move(parsed.packet);
  return parsed.error;
}

void HostPort::anticipate(const sim::Parcel& parcel) const {
  const Cargo& cargo = *Frame::from(parcel).cargo;
  sim::prefetch(&cargo.packet.aeth, 1);
  adapter_->anticipate_receiving(cargo.packet);
  for (const Tap* tap : medium().arrival_taps) tap->anticipate(cargo, node());
}

[[gnu::flatten]] void HostPort::take(const sim::Parcel& parcel) {
  const Frame frame = Frame::from(parcel);
  if (!accept(frame)) return;
  if (intake_) {
    take_in(frame);
  } else {
    deliver(frame);
  }
}

void HostPort::take_in(const Frame& frame) {
  if (!intake_->ingress.admit(frame, 0)) {
    drop(frame, {"the adapter's buffer was full"});
    return;
  }
  intake_->waiting.push({frame, intake_->pace.done_with(frame.cargo->packet)});
  if (!intake_->timer.armed()) intake_->timer.set(intake_->waiting.front().until);
}

void HostPort::release_oldest() {
  const Frame frame = intake_->waiting.pop().frame;
  if (!intake_->waiting.empty())
    intake_->timer.set(std::max(medium().queue.now(), intake_->waiting.front().until));
  intake_->ingress.release(frame);
  deliver(frame);
}

inline void HostPort::deliver(const Frame& frame) {
  if (!inspect(frame)) return;
  if (frame.cargo->destination != endpoint_) {
    drop(frame, {"not addressed to the port that it reached"});
    return;
  }
  if (frame.cargo->is_oversized() || exceeds_mtu(frame.cargo->packet)) {
    drop(frame, {"larger than the link MTU"});
    return;
  }
  if (const std::string_view defect = frame.cargo->forgery() != nullptr ? read_forged(*frame.cargo) : "";
      !defect.empty()) {
    drop(frame, {defect});
    return;
  }
  const std::string_view refusal = adapter_->receive(frame.cargo->packet);
  if (refusal.empty()) {
    for (Tap* tap : medium().arrival_taps)
      tap->delivered(*frame.cargo, host_of(frame.cargo->destination), medium().queue.now());
  } else {
    ++medium().counters.discards;
    for (Tap* tap : medium().taps) tap->lost(frame.cargo->serial, {.reason = refusal, .by_receiver = true});
  }
  medium().pool.give_back(frame.cargo);
}

}  // namespace rdmasim::fabric
