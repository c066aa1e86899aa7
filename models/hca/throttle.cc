#include "models/hca/throttle.h"

#include <algorithm>
#include <utility>

#include "models/hca/timing.h"

namespace rdmasim::hca {
namespace {

using congestion::Signal;

// A paced QP reads its rate again at least this often, since the rate may have risen.
constexpr sim::Time kLongestWait = 50 * sim::kMicrosecond;

}  // namespace

Throttle::Throttle(sim::EventQueue& queue, const Sending& settings, const congestion::Path& path,
                   std::function<void()> on_open, std::function<void(const congestion::Cnp&)> send_cnp)
    : queue_(queue),
      line_rate_(path.line_rate),
      slack_(time_at_rate(wire::kLargestWireSize, path.line_rate)),
      largest_window_(settings.window ? settings.window->bytes_at(path.line_rate, path.base_rtt) : 0),
      window_follows_rate_(settings.window_follows_rate),
      timer_(queue, std::move(on_open)),
      send_cnp_(std::move(send_cnp)),
      cnp_timer_(queue, [this] { send_cnp_(waiting_cnp_); }) {
  if (settings.congestion.algorithm == nullptr) return;
  control_ = settings.congestion.algorithm->make(settings.congestion, path);
  signal_ = settings.congestion.dialect->signal;
}

std::uint64_t Throttle::window() {
  std::uint64_t bytes = largest_window_;
  if (bytes != 0 && window_follows_rate_) {
    const double share = static_cast<double>(rate()) / static_cast<double>(line_rate_);
    bytes = std::max<std::uint64_t>(1, static_cast<std::uint64_t>(share * static_cast<double>(bytes)));
  }
  const std::uint64_t own = control_ ? control_->window() : 0;
  return bytes == 0 || own == 0 ? bytes + own : std::min(bytes, own);
}

// A window of one bandwidth-delay product fills the link only if no ACK is held back.
bool Throttle::wants_every_ack() const {
  return signal_ != Signal::kSack && wants_feedback();
}

congestion::Reading Throttle::read() {
  return {rate(), window(), round_trip_};
}

void Throttle::take_feedback(const congestion::Feedback& feedback) {
  if (feedback.round_trip != 0) round_trip_ = feedback.round_trip;
  if (control_) control_->on_feedback(queue_.now(), feedback);
}

bool Throttle::lets_through() {
  const sim::Time now = queue_.now();
  const std::uint64_t pace = rate();
  // At full rate the port does the spacing.
  due_ = pace >= line_rate_ ? now : last_start_ + time_at_rate(last_size_, pace);
  if (due_ <= now) return true;
  timer_.set(std::min(due_, now + kLongestWait));
  return false;
}

void Throttle::add_echo(wire::Packet& ack) {
  // A selective ACK has its own echo.
  if (std::exchange(has_mark_to_echo_, false) && !ack.bth.has(wire::kSack))
    ack.bth.congestion = wire::Bth::kBecn;
  if (!telemetry_to_echo_) return;
  ack.bth.own_flags |= wire::kTelemetry;
  ack.own.edit().telemetry = *std::exchange(telemetry_to_echo_, std::nullopt);
}

[[gnu::flatten]] void Throttle::sending(wire::Packet& packet) {
  const wire::Operation operation = packet.info().operation;
  if (operation == wire::Operation::kAcknowledge) return add_echo(packet);
  if (operation == wire::Operation::kAtomicAcknowledge) return;
  const bool is_rc = wire::service_of(packet.bth.opcode) == wire::Service::kRc;
  if (signal_ == Signal::kTelemetry && is_rc && !packet.payload.empty()) {
    packet.bth.own_flags |= wire::kTelemetry;
    packet.own.edit().telemetry = {};
  }
  const sim::Time now = queue_.now();
  last_size_ = packet.wire_size();
  last_start_ = std::clamp(due_, now - slack_, now);
  if (control_) control_->on_sent(now, last_size_);
  if (is_rc && (operation == wire::Operation::kSend || operation == wire::Operation::kWrite))
    time_round_trip(packet);
}

// One probe is timed at a time. A retransmission would make its ACK ambiguous, so it replaces the probe.
void Throttle::time_round_trip(wire::Packet& packet) {
  if (probe_ && wire::psn_distance(packet.bth.psn, probe_->psn) > 0) return;
  if (signal_ == Signal::kRoundTrip) packet.bth.ack_req = true;
  probe_ = packet.bth.ack_req ? std::optional(Probe{packet.bth.psn, queue_.now()}) : std::nullopt;
}

void Throttle::received(const wire::Packet& packet) {
  const sim::Time now = queue_.now();
  const bool is_response = packet.info().is_response();
  if (probe_ && is_response && wire::psn_distance(packet.bth.psn, probe_->psn) >= 0) {
    round_trip_ = now - std::exchange(probe_, std::nullopt)->sent_at;
    if (control_) control_->on_round_trip(now, round_trip_);
  }
  if (!is_response && packet.bth.has(wire::kTelemetry)) telemetry_to_echo_ = packet.own->telemetry;
  if (!packet.route.is_marked() || !control_) return;
  if (signal_ == Signal::kEcho && !is_response) has_mark_to_echo_ = true;
  const std::optional<congestion::Cnp> cnp = control_->on_mark(now);
  if (!cnp) return;
  if (cnp->due <= now) return send_cnp_(*cnp);
  waiting_cnp_ = *cnp;
  cnp_timer_.set(cnp->due);
}

wire::Packet packet_for(const congestion::Cnp& cnp, const wire::Route& back) {
  wire::Packet packet{.route = back,
                      .bth = {.opcode = wire::kOpcodeCnp, .congestion = wire::Bth::kBecn},
                      .payload = base::Payload(base::Extent::zeros(wire::kCnpPayloadSize))};
  packet.route.udp_source_port = 0;
  packet.route.traffic_class = static_cast<std::uint8_t>(cnp.dscp << 2 | wire::kEcnCapable);
  if (packet.route.tagged) packet.route.sl = cnp.priority;
  return packet;
}

}  // namespace rdmasim::hca
