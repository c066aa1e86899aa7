#include "models/hca/queue_pair.h"

#include <algorithm>
#include <utility>

#include "models/hca/resources.h"

namespace rdmasim::hca {
namespace {

using transport::ResponderFault;

bool is_loaded(const Path& path) {
  return path.schedule_queue != 0;
}

bool came_by(const Path& path, const NetworkPort& port, const wire::Route& route) {
  if (path.port() != port.number()) return false;
  if (route.is_infiniband() && route.slid != path.remote_lid) return false;
  return route.framing == wire::Framing::kIbLocal || !path.grh || route.source == path.remote_gid;
}

std::uint16_t pkey_of(const Path& path, const Config& config) {
  return path.pkey_index < config.pkeys.size() ? config.pkeys[path.pkey_index] : 0;
}

}  // namespace

template <class Pair>
void QueuePair::make_engines() {
  Pair& engines = engines_.emplace<Pair>(parameters_, static_cast<transport::Owner&>(*this));
  requester_ = &engines.requester;
  responder_ = &engines.responder;
}

QueuePair::QueuePair(Resources& resources, const QpContext& context)
    : QpOwner(resources, context),
      queue_(resources.board.queue),
      pipeline_(resources.board.pipeline),
      timer_(queue_, [this] {
        requester_->expire(queue_.now());
        reschedule_both();
      }) {
  const Board& board = resources.board;
  parameters_.behaviour = board.config.behaviour.transport;
  parameters_.repeats_selectively = board.config.sending.repeats_selectively;
  parameters_.probes_after_timeout = parameters_.repeats_selectively && !board.network.runs_as_release_1;
  if (pipeline_ != nullptr) {
    parameters_.shortest_ack_timeout = board.config.timing->shortest_ack_timeout;
    doorbell_ = std::make_unique<Doorbell>(
        queue_, *pipeline_, [this](transport::SendRequest request) { start_send(std::move(request)); });
  }
  if (context.service == ServiceType::kRc && board.config.sending.sack) {
    parameters_.sack = &*board.config.sending.sack;
    SackEngines& engines = *engines_.emplace<std::unique_ptr<SackEngines>>(
        std::make_unique<SackEngines>(parameters_, static_cast<transport::Owner&>(*this)));
    requester_ = &engines.requester;
    responder_ = &engines.responder;
  } else if (context.service == ServiceType::kRc) {
    make_engines<RcEngines>();
  } else if (context.service == ServiceType::kUc) {
    parameters_.service = wire::Service::kUc;
    make_engines<UcEngines>();
  } else {
    parameters_.service = wire::Service::kUd;
    make_engines<UdEngines>();
  }
  apply_context();
}

// The port and the path MTU are known once the QP reaches RTR.
void QueuePair::prepare_sending() {
  const Board& board = resources().board;
  const Sending& sending = board.config.sending;
  const QpContext& now = context();
  if (now.service == ServiceType::kUd) return;
  const bool is_rc = now.service == ServiceType::kRc;
  if (sending.congestion.algorithm != nullptr || (is_rc && (sending.window || sending.is_watched))) {
    const std::uint32_t mtu = wire::mtu_bytes(now.mtu);
    const congestion::Path path{
        board.port(now.primary.port()).link().cable().bits_per_second,
        board.network.base_rtt + (pipeline_ != nullptr ? pipeline_->time_to_answer(mtu) : 0), mtu,
        board.network.switches.trims};
    throttle_ = std::make_unique<Throttle>(
        queue_, sending, path, [this] { reschedule_both(); },
        [this](const congestion::Cnp& cnp) { send_cnp(cnp); });
    parameters_.window = throttle_->window();
  }
  if (sending.spray && is_rc) {
    const std::uint64_t seed = std::uint64_t{now.next_receive_psn} << 32 | now.entropy;
    sprayer_ = std::make_unique<congestion::Sprayer>(*sending.spray, seed);
  }
  is_steered_ = sprayer_ || (is_rc && board.network.switches.trims);
  parameters_.reports_feedback = sprayer_ || (throttle_ && throttle_->wants_feedback());
}

void QueuePair::take_feedback(const congestion::Feedback& feedback) {
  if (sprayer_) sprayer_->on_feedback(queue_.now(), feedback);
  if (!throttle_) return;
  throttle_->take_feedback(feedback);
  parameters_.window = throttle_->window();
}

// A selective ACK takes the entropy of the packet that it answers, which leaves the QP's own for its data.
void QueuePair::steer(Half half, wire::Packet& packet) {
  if (packet.info().operation == wire::Operation::kAcknowledge && resources().board.network.switches.trims)
    packet.route.move_to_lane(fabric::kControlLane);
  if (!sprayer_) return;
  packet.route.udp_source_port =
      packet.bth.has(wire::kSack) ? packet.own->sack.entropy : sprayer_->next(queue_.now());
  if (half == Half::kRequester) requester_->note_entropy(packet);
}

void QueuePair::anticipate_receiving(const wire::Packet& packet) const {
  sim::prefetch(this, sizeof(*this) / 64 + 1);
  if (throttle_) sim::prefetch(throttle_.get(), 2);
  const RcEngines* const rc = std::get_if<RcEngines>(&engines_);
  if (rc == nullptr) return;
  if (packet.info().is_response()) return rc->requester.prefetch_oldest();
  if (packet.info().part == wire::Part::kMiddle && !packet.bth.ack_req) return;
  rc->responder.prefetch_responses();
  const wire::Reth& target = packet.info().has(wire::kReth) ? packet.reth : rc->responder.write_target();
  resources().memory_table.anticipate(target.rkey, target.va);
}

void QueuePair::anticipate_turn(const Turn& turn) {
  sim::prefetch(&turn.qp, sizeof(QueuePair) / 64 - 3);
  if (turn.qp.throttle_) sim::prefetch(turn.qp.throttle_.get(), 2);
  if (const RcEngines* const rc = std::get_if<RcEngines>(&turn.qp.engines_)) rc->requester.prefetch_next();
}

QpContext QueuePair::query() const {
  QpContext live = context();
  live.next_send_psn = requester_->next_psn();
  live.next_receive_psn = responder_->expected_psn();
  live.msn = responder_->msn();
  return live;
}

std::optional<congestion::Reading> QueuePair::read_throttle() const {
  if (requester_->is_drained()) return std::nullopt;
  return throttle_ ? throttle_->read() : congestion::Reading{port_->link().cable().bits_per_second};
}

void QueuePair::apply_context() {
  const QpContext& now = context();
  parameters_.mtu = wire::mtu_bytes(now.mtu);
  parameters_.ack_interval = 1U << now.ack_req_freq;
  // A full window must include a packet that asks for an ACK, or the requester would stall.
  if (parameters_.repeats_selectively || parameters_.sack != nullptr)
    parameters_.ack_interval = std::min(parameters_.ack_interval, transport::kSelectiveWindow / 4);
  if (throttle_ && throttle_->wants_every_ack()) parameters_.ack_interval = 1;
  parameters_.ack_timeout = now.primary.ack_timeout;
  parameters_.retry_count = now.retry_count;
  parameters_.rnr_retry = now.rnr_retry;
  parameters_.min_rnr_timer = now.min_rnr_timer;
  parameters_.initiator_depth = 1U << now.sra_max;
  parameters_.responder_resources = 1U << now.rra_max;
  parameters_.remote_read = now.remote_read;
  parameters_.remote_write = now.remote_write;
  parameters_.remote_atomic = now.remote_atomic;
  parameters_.qkey = now.qkey;

  const Board& board = resources().board;
  NetworkPort* const port = &board.port(now.primary.port());
  wire::Route route = port->route_for(now.primary, now.entropy);
  if (!board.network.markings.empty() && now.service != ServiceType::kUd)
    route.traffic_class = (route.traffic_class & 0xfc) | wire::kEcnCapable;
  // The QP gives up its places in the old port's or lane's queue, where its turn might never come.
  if (port != port_ || route.lane() != route_.lane()) {
    requester_turn_.unlink();
    responder_turn_.unlink();
  }
  port_ = port;
  route_ = route;
  pkey_ = pkey_of(now.primary, board.config);
}

void QueuePair::change(const QpContext& next, bool report_drained) {
  const QpContext before = std::exchange(context(), next);
  if (before.migration == Migration::kArmed && next.migration == Migration::kMigrated &&
      is_loaded(next.alternate))
    switch_to_alternate_path();
  if (next.state == QpState::kRtr) prepare_sending();
  apply_context();
  if (next.state == QpState::kRtr) responder_->start(next.next_receive_psn);
  if (before.state == QpState::kRtr && next.state == QpState::kRts) requester_->start(next.next_send_psn);
  if (before.state == QpState::kSqError) requester_->recover();
  requester_->set_draining(next.state == QpState::kSqDraining || next.state == QpState::kSqDrained);
  report_drained_ = report_drained;
  if (next.state == QpState::kError && !stopped_) stop();
  reschedule(Half::kResponder);
  reschedule(Half::kRequester);
}

void QueuePair::post_send(transport::SendRequest&& request) {
  if (request.length > std::uint64_t{1} << context().log_max_message && context().state >= QpState::kRtr) {
    request.defect = transport::Syndrome::kLocalLength;
  }
  if (doorbell_ && !stopped_) {
    doorbell_->ring(std::move(request), parameters_.mtu);
  } else {
    start_send(std::move(request));
  }
}

void QueuePair::start_send(transport::SendRequest&& request) {
  requester_->post(std::move(request));
  if (requester_->has_failed()) requester_->flush();
  if (stopped_) flush_receives();

  reschedule(Half::kRequester);
}

void QueuePair::post_receive(transport::ReceiveRequest request) {
  add_receive(std::move(request));
  if (stopped_ && behaviour().flushes_receive_posted_in_error) flush_receives();
}

bool QueuePair::migrate() {
  if (context().migration != Migration::kArmed || !is_loaded(context().alternate)) return false;
  switch_to_alternate_path();
  return true;
}

void QueuePair::switch_to_alternate_path() {
  context().primary = context().alternate;
  context().migration = Migration::kMigrated;
  apply_context();
  raise(EventType::kPathMigrated);
}

std::string_view QueuePair::check_path(const NetworkPort& port, const wire::Packet& packet) {
  QpContext& now = context();
  if (now.migration == Migration::kArmed && packet.bth.mig_req) {
    if (!came_by(now.alternate, port, packet.route) ||
        !wire::pkeys_match(pkey_of(now.alternate, resources().board.config), packet.bth.pkey)) {
      raise(EventType::kPathMigrationFailed);
      return "it asks to migrate, but did not come by the alternate path";
    }
    switch_to_alternate_path();
    reschedule_both();
  }
  if (!wire::pkeys_match(pkey_, packet.bth.pkey)) return "wrong P_Key";
  if (&port != port_) return "the QP is on the other port";
  if (now.service == ServiceType::kUd) return {};
  if (!came_by(now.primary, port, packet.route)) return "it is not from the QP's peer";
  if (now.migration == Migration::kRearm && !packet.bth.mig_req) now.migration = Migration::kArmed;
  if ((now.state == QpState::kRtr || reports_first_packet_) && !established_) {
    established_ = true;
    if (behaviour().raises_qp_events) raise(EventType::kCommunicationEstablished);
  }
  return {};
}

std::string_view QueuePair::receive(const NetworkPort& port, const wire::Packet& packet) {
  if (context().state == QpState::kInit) return "the QP is in INIT";
  if (context().state == QpState::kError) return "the QP is in ERR";
  if (packet.bth.opcode == wire::kOpcodeCnp && throttle_ && throttle_->has_control()) {
    throttle_->take_cnp();
    return {};
  }
  if (wire::service_of(packet.bth.opcode) != parameters_.service) return "the QP is of another transport";
  std::string_view refusal = check_path(port, packet);
  if (!refusal.empty()) return refusal;
  if (throttle_) throttle_->received(packet);
  if (packet.info().is_response()) {
    requester_->receive(queue_.now(), packet);
    reschedule(Half::kRequester);
  } else {
    refusal = responder_->receive(packet);
    reschedule(Half::kResponder);
  }
  return refusal;
}

void QueuePair::send_cnp(const congestion::Cnp& cnp) {
  // The QP may have failed while the CNP waited for its time.
  if (context().state == QpState::kError) return;
  wire::Packet packet = packet_for(cnp, route_);
  packet.bth.pkey = pkey_;
  packet.bth.dest_qp = context().remote_qpn;
  port_->send(std::move(packet));
}

// Only requests and read responses are paced; ACKs are not.
bool QueuePair::is_held_back(Half half) {
  return throttle_ && (half == Half::kRequester || responder_->has_data()) && !throttle_->lets_through();
}

unsigned QueuePair::lane_of(Half half) const {
  const bool own_route = context().service == ServiceType::kUd && half == Half::kRequester;
  const wire::Route* const route = own_route ? requester_->next_route() : nullptr;
  return (route != nullptr ? *route : route_).lane();
}

bool QueuePair::take_turn(Half half, unsigned lane, wire::Packet& packet) {
  const bool made =
      lane == lane_of(half) && (half == Half::kRequester ? requester_->next_packet(queue_.now(), packet)
                                                         : responder_->next_packet(packet));
  if (made) {
    if (pipeline_ != nullptr) pipeline_->use_context(context().local_qpn);
    packet.bth.pkey = pkey_;
    packet.bth.mig_req = context().migration == Migration::kMigrated;
    if (context().service == ServiceType::kUd) {
      packet.deth.src_qp = context().local_qpn;
    } else {
      packet.route = route_;
      packet.bth.dest_qp = context().remote_qpn;
      if (is_steered_) steer(half, packet);
      if (throttle_) throttle_->sending(packet);
    }
  }
  reschedule(half);
  return made;
}

// Handles an engine's failure, sets its timer and queues it on the port. Call it after every call into an
// engine.
void QueuePair::reschedule(Half half) {
  const bool failed =
      half == Half::kRequester ? requester_->has_failed() : responder_->fault() != ResponderFault::kNone;
  if ((failed || lost_completion()) && !stopped_) handle_failures();
  if (half == Half::kResponder) {
    if (responder_turn_.is_linked() || !responder_->has_packet() || is_held_back(half)) return;
    port_->enqueue(responder_turn_, route_.lane(), !responder_->has_data());
    return;
  }
  if (context().state == QpState::kSqDraining && requester_->is_drained()) {
    context().state = QpState::kSqDrained;
    if (report_drained_) raise(EventType::kSqDrained);
  }
  // A packet may be overdue already when it becomes the oldest.
  timer_.set(std::max(queue_.now(), requester_->deadline()));
  if (!requester_turn_.is_linked() && requester_->has_packet() && !is_held_back(half))
    port_->enqueue(requester_turn_, lane_of(half), false);
}

void QueuePair::reschedule_both() {
  reschedule(Half::kRequester);
  reschedule(Half::kResponder);
}

void QueuePair::handle_failures() {
  const ResponderFault fault = responder_->fault();
  const bool send_failed = requester_->has_failed();
  // UC and UD stop only their send queue.
  if (send_failed && context().service != ServiceType::kRc) requester_->flush();
  if (fault == ResponderFault::kNone && !lost_completion() && context().state != QpState::kError) return;

  fail_in(QpState::kError);
  if (behaviour().raises_qp_events) {
    if (lost_completion()) raise(EventType::kQpCatastrophic);
    if (fault == ResponderFault::kInvalidRequest) raise(EventType::kInvalidRequest);
    if (fault == ResponderFault::kAccessViolation) raise(EventType::kAccessViolation);
  }

  stop();
}

void QueuePair::stop() {
  stopped_ = true;
  timer_.stop();
  while (doorbell_ && !doorbell_->empty()) requester_->post(doorbell_->take());
  requester_->flush();
  responder_->stop();
  flush_receives();
  if (context().uses_srq) raise(EventType::kLastWqeReached);
}

}  // namespace rdmasim::hca
