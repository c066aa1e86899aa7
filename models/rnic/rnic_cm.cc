#include "models/rnic/rnic_cm.h"

#include <algorithm>

#include "models/verbs/post_checks.h"

namespace rdmasim::rnic {
namespace {

using iwarp::Phase;
using verbs::at_most;
using verbs::CmEvent;
using verbs::CmId;
using verbs::ConnParam;
using verbs::invalid;
using verbs::no_such_id;
using verbs::Outcome;

bool is_deciding(const Connection& connection) {
  return connection.stream && connection.stream->phase() == Phase::kDeciding;
}

Outcome check_private_data(const base::Bytes& data, bool enhanced) {
  return at_most("the size of the private data", data.size(),
                 wire::kMostMpaPrivateData - (enhanced ? wire::EnhancedWord::kSize : 0));
}

TcpHost::Key key_of(const Connection& connection) {
  return TcpHost::key_for(*connection.peer, connection.peer_port, connection.own_port);
}

iwarp::Offer offer_of(const auto& param) {
  return {param.private_data, {param.responder_resources, param.initiator_depth}};
}

}  // namespace

RnicCm::RnicCm(Device& device, RnicProvider& provider)
    : device_(device),
      provider_(provider),
      delivery_(device.queue, [this] { deliver_events(); }),
      background_(device.queue) {}

Connection* RnicCm::find(CmId id) {
  const auto found = connections_.find(id);
  return found == connections_.end() ? nullptr : found->second.get();
}

void RnicCm::tell(CmEvent event) {
  events_.push(std::move(event));
  delivery_.set_after(0);
}

void RnicCm::deliver_events() {
  while (!events_.empty()) {
    const CmEvent event = events_.pop();
    if (event.type == verbs::CmEventType::kConnectRequest && !listeners_.contains(event.listener))
      destroy(event.id);
    if (handler_ && find(event.id) != nullptr) handler_(event);
  }
}

CmId RnicCm::create_id(verbs::QpType type) {
  const CmId id = ++last_id_;
  Connection& connection = *(connections_[id] = std::make_unique<Connection>(*this));
  connection.id = id;
  connection.type = type;
  return id;
}

Outcome RnicCm::bind(CmId id, const verbs::BindParam& param) {
  Connection* const connection = find(id);
  if (connection == nullptr) return no_such_id();
  if (connection->type != verbs::QpType::kRc) return {EOPNOTSUPP, "iWARP has only RC"};
  if (connection->bound || connection->found != nullptr) return invalid("the ID has an address already");
  const verbs::Result<verbs::BindParam> bound = device_.ports.bind(connection->type, param);
  if (!bound.ok()) return bound;
  connection->bound = bound.value();
  connection->own_port = bound.value().first_port;
  return {};
}

Outcome RnicCm::start_listening(CmId id, std::uint32_t backlog) {
  const Connection* const listener = find(id);
  if (listener == nullptr) return no_such_id();
  if (!listener->bound || listener->found != nullptr)
    return invalid("only an ID that is just bound can listen");
  if (!device_.is_on) return {EIO, "the host has crashed"};
  const verbs::BindParam& ports = *listener->bound;
  const auto acceptor = [this, id](const TcpHost::Caller& caller) { return on_syn(id, caller); };
  if (!listeners_.contains(id) && !device_.tcp.listen(ports.first_port, ports.last_port, acceptor))
    return {EADDRINUSE, "something listens on that port already"};
  listeners_[id] = {ports.first_port, backlog};
  return {};
}

TcpHost::User RnicCm::on_syn(CmId listener, const TcpHost::Caller& caller) {
  forgotten_.clear();
  std::uint32_t& room = listeners_.at(listener).backlog_room;
  if (room == 0) return nullptr;
  --room;
  auto owned = std::make_unique<Connection>(*this);
  Connection& connection = *owned;
  awaiting_request_[&connection] = std::move(owned);
  connection.listener = listener;
  connection.is_in_backlog = true;
  connection.found = connection.peer = &caller.address;
  connection.own_port = caller.called_port;
  connection.peer_port = caller.its_port;
  connection.stream = std::make_shared<iwarp::Stream>(device_.mpa, connection);
  return connection.stream;
}

void RnicCm::admit(Connection& request) {
  request.id = ++last_id_;
  connections_[request.id] = std::move(awaiting_request_.extract(&request).mapped());
}

void RnicCm::forget(Connection& unadmitted) {
  leave_backlog(unadmitted);
  forgotten_.push_back(std::move(awaiting_request_.extract(&unadmitted).mapped()));
}

void RnicCm::leave_backlog(Connection& connection) {
  if (!connection.is_in_backlog) return;
  connection.is_in_backlog = false;
  const auto listener = listeners_.find(connection.listener);
  if (listener != listeners_.end()) ++listener->second.backlog_room;
}

void RnicCm::claim(CmId request) {
  if (Connection* const connection = find(request)) leave_backlog(*connection);
}

void RnicCm::start_resolving(CmId id, const verbs::ResolveParam& param, verbs::ResolutionStage first) {
  background_.add(
      device_.resolver.resolve(param, first, [this, id](CmEvent event, const fabric::PortAddress* peer) {
        Connection* const resolving = find(id);
        if (resolving != nullptr && event.type == verbs::CmEventType::kAddrResolved) resolving->found = peer;
        if (resolving != nullptr && event.type == verbs::CmEventType::kRouteResolved) resolving->peer = peer;
        event.id = id;
        tell(std::move(event));
      }));
}

void RnicCm::resolve_address(CmId id, const verbs::ResolveParam& param) {
  Connection* const connection = find(id);
  if (connection == nullptr) return;
  connection->peer_port = param.port;
  if (!is_instant_) return start_resolving(id, param, verbs::ResolutionStage::kAddress);
  connection->found = connection->peer = device_.tcp.directory().find(param.address);
  tell(connection->peer != nullptr ? CmEvent{verbs::CmEventType::kRouteResolved, 0, id}
                                   : CmEvent{verbs::CmEventType::kAddrError, -ETIMEDOUT, id});
}

Outcome RnicCm::resolve_route(CmId id, sim::Time timeout) {
  const Connection* const connection = find(id);
  if (connection == nullptr) return no_such_id();
  if (connection->found == nullptr) return invalid("the ID's address has not been resolved");
  start_resolving(id, {.address = connection->found->ip, .timeout = timeout}, verbs::ResolutionStage::kRoute);
  return {};
}

// Only its connection changes an iWARP QP's state, so the only attribute left to set is the remote access
// flags.
verbs::Result<verbs::QpChange> RnicCm::init_qp_attr(CmId id, verbs::QpState state) {
  if (find(id) == nullptr) return no_such_id();
  namespace attr = verbs::attr;
  const verbs::QpAttr attributes{.qp_state = state,
                                 .qp_access_flags = verbs::access::kRemoteWrite | verbs::access::kRemoteRead};
  if (state == verbs::QpState::kRts) return verbs::QpChange{attributes, attr::kPort};
  // Linux also asks for RTR, which means nothing to an iWARP adapter.
  return verbs::QpChange{attributes,
                         (state == verbs::QpState::kInit ? attr::kState : 0) | attr::kAccess | attr::kPort};
}

Outcome RnicCm::establish(CmId /*id*/) {
  return invalid("an iWARP connection establishes itself");
}

verbs::CmEnds RnicCm::ends_of(CmId id) {
  const Connection* const connection = find(id);
  if (connection == nullptr) return {};
  const fabric::PortAddress* own = connection->bound ? connection->bound->address : nullptr;
  if (own == nullptr && connection->found != nullptr) own = &device_.tcp.link(1).address();
  return {own, connection->found, connection->own_port, connection->peer_port};
}

sim::Task<Outcome> RnicCm::attach_qp(CmId id, std::uint32_t qpn, bool /*uses_srq*/) {
  Connection* const connection = find(id);
  if (connection == nullptr) co_return no_such_id();
  connection->qpn = qpn;
  co_return Outcome();
}

void RnicCm::detach_qp(CmId id) {
  if (Connection* const connection = find(id)) connection->qpn.reset();
}

Outcome RnicCm::check(const Connection& connection, const ConnParam& param, bool enhanced) const {
  if (!device_.is_on) return {EIO, "the host has crashed"};
  if (connection.qp() == nullptr || !connection.qp()->is_idle())
    return invalid("the ID has no QP that is in INIT and unconnected");
  Outcome outcome = at_most("responder_resources", param.responder_resources, iwarp::kMostReads);
  if (outcome.ok()) outcome = at_most("initiator_depth", param.initiator_depth, iwarp::kMostReads);
  return outcome.ok() ? check_private_data(param.private_data, enhanced) : outcome;
}

Outcome RnicCm::connect(CmId id, const ConnParam& param) {
  Connection* const connection = find(id);
  if (connection == nullptr) return no_such_id();
  if (connection->peer == nullptr || connection->stream)
    return invalid("cannot connect: the ID has no route, or is in use");
  if (!connection->qpn && param.qp_num != 0) connection->qpn = param.qp_num;
  if (param.with_alternate_path) return {EOPNOTSUPP, "iWARP has no alternate paths"};
  const bool enhanced = device_.mpa.revision >= 2;
  if (Outcome outcome = check(*connection, param, enhanced); !outcome.ok()) return outcome;
  connection->param = param;
  return open(*connection, enhanced);
}

Outcome RnicCm::open(Connection& connection, bool enhanced) {
  const ConnParam& param = *connection.param;
  QueuePair& qp = *connection.qp();
  const auto stream = std::make_shared<iwarp::Stream>(
      device_.mpa, connection, qp,
      iwarp::Stream::Opening{offer_of(param), enhanced, param.delay_before_rtu, param.lets_peer_send_first});
  const std::optional<std::uint16_t> port =
      device_.tcp.connect(stream, *connection.peer, connection.peer_port, param.path.sl, is_instant_);
  if (!port) return {EADDRNOTAVAIL, "every local TCP port is in use towards that peer"};
  connection.own_port = *port;
  connection.stream = stream;
  qp.attach(*stream);
  device_.monitor.stream_opened(*connection.qpn, *port);
  return {};
}

bool RnicCm::fall_back(Connection& connection) {
  if (!device_.mpa.falls_back || device_.mpa.revision < 2 || connection.has_fallen_back) return false;
  connection.has_fallen_back = true;
  connection.qp()->detach();
  background_.add(open_plainly(connection.id));
  return true;
}

sim::Task<> RnicCm::open_plainly(CmId id) {
  co_await sim::Sleep(device_.queue, 0);
  Connection* const connection = find(id);
  if (connection == nullptr) co_return;
  Outcome outcome = check(*connection, *connection->param, false);
  if (outcome.ok()) outcome = open(*connection, false);
  if (!outcome.ok()) tell({verbs::CmEventType::kConnectError, -outcome.error, id});
}

sim::Task<Outcome> RnicCm::accept(CmId id, const ConnParam& param) {
  Connection* const connection = find(id);
  if (connection == nullptr) co_return no_such_id();
  claim(id);
  if (!is_deciding(*connection)) {
    // Yielding lets the event that explains the failure arrive first.
    co_await sim::Sleep(device_.queue, 0);
    co_return Outcome{ECONNRESET, "the request is no longer open"};
  }
  if (!connection->qpn && param.qp_num != 0) connection->qpn = param.qp_num;
  const Outcome outcome = check(*connection, param, connection->stream->peer_frame()->enhanced.has_value());
  if (!outcome.ok()) co_return outcome;
  connection->qp()->attach(*connection->stream);
  connection->stream->accept(device_.queue.now(), *connection->qp(), offer_of(param));
  co_return outcome;
}

Outcome RnicCm::reject(CmId id, const verbs::RejectParam& param) {
  Connection* const connection = find(id);
  if (connection == nullptr) return no_such_id();
  claim(id);
  if (!is_deciding(*connection)) return invalid("cannot reject: the request is no longer open");
  Outcome outcome =
      check_private_data(param.private_data, connection->stream->peer_frame()->enhanced.has_value());
  if (outcome.ok()) connection->stream->reject(device_.queue.now(), offer_of(param));
  return outcome;
}

sim::Task<Outcome> RnicCm::disconnect(CmId id) {
  Connection* const connection = find(id);
  if (connection == nullptr) co_return no_such_id();
  if (!connection->is_established)
    co_return invalid("cannot disconnect: the connection was never established");
  if (QueuePair* const qp = connection->qp()) qp->note_disconnect();
  connection->stream->close(device_.queue.now());
  co_return Outcome();
}

sim::Task<verbs::Result<wire::AprStatus>> RnicCm::load_alternate_path(CmId /*id*/,
                                                                      verbs::AlternatePorts /*ports*/) {
  co_return Outcome{EOPNOTSUPP, "iWARP has no alternate paths"};
}

void RnicCm::destroy(CmId id) {
  if (const auto listener = listeners_.extract(id)) device_.tcp.stop_listening(listener.mapped().first_port);
  Connection* const connection = find(id);
  if (connection == nullptr) return;
  if (connection->bound) device_.ports.release(connection->type, *connection->bound);
  claim(id);
  if (is_instant_ && is_idle(id)) device_.tcp.make_instant(key_of(*connection));
  if (is_deciding(*connection)) reject(id, {});
  if (connection->stream) connection->stream->abort(device_.queue.now());
  connections_.erase(id);
}

void RnicCm::set_instant(bool is_instant) {
  is_instant_ = is_instant;
  if (!is_instant) device_.tcp.end_instant();
}

bool RnicCm::is_idle(CmId id) const {
  const auto found = connections_.find(id);
  if (found == connections_.end()) return false;
  const Connection& connection = *found->second;
  return connection.stream && connection.stream->phase() == Phase::kOpen &&
         device_.tcp.is_idle(key_of(connection));
}

std::size_t RnicCm::connection_count() const {
  return static_cast<std::size_t>(
      std::count_if(connections_.begin(), connections_.end(), [](const auto& entry) {
        return entry.second->stream && entry.second->stream->phase() != Phase::kOver;
      }));
}

// As in Linux, only IDs that are bound to the device get DEVICE_REMOVAL. A wildcard listener does not.
void RnicCm::on_device_failed() {
  for (const auto& [id, connection] : connections_) {
    if (ends_of(id).own != nullptr) tell({.type = verbs::CmEventType::kDeviceRemoval, .id = id});
  }
}

void RnicCm::power_off() {
  for (auto& [id, connection] : connections_) {
    if (connection->stream) connection->stream->abort(device_.queue.now());
  }
  listeners_.clear();
}

}  // namespace rdmasim::rnic
