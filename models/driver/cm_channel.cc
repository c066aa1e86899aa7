#include "models/driver/cm_channel.h"
#include "models/driver/vocabulary.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace rdmasim::driver {
namespace {

using cm::Input;
using wire::RejectReason;

std::optional<wire::Gid> redirect_in(const wire::Rej& rej) {
  if (rej.reason == RejectReason::kPortAndCmRedirect)
    return wire::decode<wire::ClassPortInfo>(rej.info).redirect_gid;
  if (rej.reason != RejectReason::kPortRedirect) return std::nullopt;
  wire::Gid gid;
  std::copy_n(rej.info.begin(), gid.size(), gid.begin());
  return gid;
}

// rdma_cm's DISCONNECTED has no private data, so the event has some only if a client below rdma_cm has sent
// it.
template <class Message>
base::Bytes parting_data_in(const wire::Mad& mad) {
  const auto data = wire::message_in<Message>(mad).private_data;
  return data == decltype(data){} ? base::Bytes() : base::Bytes(data.begin(), data.end());
}

}  // namespace

CmChannel::CmChannel(CmService& service, Verbs& verbs)
    : service_(service), verbs_(verbs), changed_(service.queue()), background_(service.queue()) {
  service_.add_channel(*this);
}

CmConnectionPtr CmChannel::create(QpType type) {
  auto connection = std::make_shared<CmConnection>();
  connection->channel = this;
  connection->id = ++last_id_;
  connection->type = type;
  connections_.emplace(connection->id, connection);
  return connection;
}

CmConnectionPtr CmChannel::find(CmId id) const {
  const auto found = connections_.find(id);
  return found == connections_.end() ? nullptr : found->second;
}

Outcome CmChannel::wrong_state(std::string_view call, const CmConnection& connection) {
  return invalid(fmt::format("cannot {}: the connection is in {}", call,
                             base::name_of(cm::kStates, agent().state(connection.agent_id))));
}

void CmChannel::tell(const CmConnection& connection, CmEvent event) {
  event.id = connection.id;
  if (handler_ && !connection.destroyed) handler_(event);
}

Outcome CmChannel::bind(CmId id, const BindParam& param) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return no_such_id();
  if (connection->bound || connection->found != nullptr) return invalid("the ID has an address already");
  const Result<BindParam> bound = service_.ports().bind(connection->type, param);
  if (!bound.ok()) return bound;
  connection->bound = bound.value();
  connection->own_port = bound.value().first_port;
  if (param.address != nullptr) connection->attributes.port_num = param.address->port;
  return {};
}

Outcome CmChannel::start_listening(CmId id, std::uint32_t backlog) {
  const CmConnectionPtr listener = find(id);
  if (!listener) return no_such_id();
  if (!listener->bound || listener->found != nullptr)
    return invalid("only an ID that is just bound can listen");
  listener->backlog_room = backlog;
  const wire::PortSpace space = port_space_of(listener->type);
  const bool listens = listener->first_service_id ||
                       service_.listen(listener, service_id_of(space, listener->bound->first_port),
                                       service_id_of(space, listener->bound->last_port));
  return listens ? Outcome() : Outcome{EADDRINUSE, "something listens on that port already"};
}

void CmChannel::claim(CmId request) {
  const CmConnectionPtr connection = find(request);
  if (connection && connection->listener) ++std::exchange(connection->listener, nullptr)->backlog_room;
}

void CmChannel::on_request(const CmConnectionPtr& listener, const cm::Report& report) {
  const CmConnectionPtr connection = create(listener->type);
  connection->agent_id = report.id;
  // Both kinds of request have their service ID at the same place.
  const auto sidr_req = wire::message_in<wire::SidrReq>(report.mad);
  if (listener->raw_service_id) connection->raw_service_id = sidr_req.service_id;
  service_.track(connection);
  CmEvent event{.type = CmEventType::kConnectRequest, .listener = listener->id};
  const bool fits = report.input == Input::kNewReq
                        ? take_req(*connection, wire::message_in<wire::Req>(report.mad), event)
                        : listener->type == QpType::kUd &&
                              read_request(*connection, sidr_req.service_id, sidr_req.private_data, event);
  if (!fits) {
    destroy(connection->id);
    return;
  }
  connection->found = platform().directory.find(event.peer_ip);
  connection->own_port = event.own_port;
  connection->peer_port = event.peer_port;
  --listener->backlog_room;
  connection->listener = listener;
  service_.adapter().monitor().request_reported();
  tell(*connection, std::move(event));
}

void CmChannel::start_resolving(const CmConnectionPtr& connection, const ResolveParam& param,
                                ResolutionStage first) {
  const auto on_answer = [this, connection](CmEvent event, const fabric::PortAddress* peer) {
    if (event.type == CmEventType::kRouteResolved) connection->peer = peer;
    if (event.type == CmEventType::kAddrResolved) connection->found = peer;
    // Two hosts may be cabled port to port, so the local port gets the peer's port number if it is cabled.
    if (peer != nullptr && (!connection->bound || connection->bound->address == nullptr))
      connection->attributes.port_num = service_.link(peer->port).peer() != nullptr ? peer->port : 1;
    tell(*connection, std::move(event));
  };
  Resolver::RouteQuery query;
  if (service_.subnet() != nullptr) query = std::bind_front(&CmChannel::query_path, this, connection);
  background_.add(service_.resolver().resolve(param, first, on_answer, std::move(query)));
}

sim::Task<Outcome> CmChannel::query_path(CmConnectionPtr connection, const fabric::PortAddress& peer,
                                         sim::Time timeout) {
  const std::uint8_t port = connection->attributes.port_num;
  const wire::Mad query = sa::path_query(service_asked_for(*connection), service_.link(port).address().gid,
                                         peer.gid, service_.first_pkey());
  const sa::Client::IsWanted is_wanted = [&connection] { return !connection->destroyed; };
  const Result<wire::PathRecord> path =
      co_await service_.subnet()->client().find_path(port, query, timeout, is_wanted);
  if (path.ok()) connection->path = path.value();
  co_return Outcome(path);
}

void CmChannel::resolve_address(CmId id, const ResolveParam& param) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return;
  connection->peer_port = param.port;
  connection->raw_service_id = param.service_id;
  start_resolving(connection, param, ResolutionStage::kAddress);
}

Outcome CmChannel::resolve_route(CmId id, sim::Time timeout) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return no_such_id();
  if (connection->found == nullptr) return invalid("the ID's address has not been resolved");
  start_resolving(connection, {.address = connection->found->ip, .timeout = timeout},
                  ResolutionStage::kRoute);
  return {};
}

CmEnds CmChannel::ends_of(CmId id) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return {};
  const bool has_port =
      connection->found != nullptr || (connection->bound && connection->bound->address != nullptr);
  return {has_port ? &service_.link(connection->attributes.port_num).address() : nullptr, connection->found,
          connection->own_port, connection->peer_port};
}

sim::Task<Outcome> CmChannel::move_qp(CmConnectionPtr connection, QpState state, AttrMask mask) {
  // The application may have destroyed the QP along with the ID.
  if (connection->destroyed) co_return no_such_id();
  if (!connection->moves_qp) co_return Outcome();
  QpAttr attributes = connection->attributes;
  attributes.qp_state = state;
  co_return co_await verbs_.modify_qp(*connection->qpn, attributes, attr::kState | mask);
}

sim::Task<Outcome> CmChannel::attach_qp(CmId id, std::uint32_t qpn, bool uses_srq) {
  const CmConnectionPtr connection = find(id);
  if (!connection) co_return no_such_id();
  connection->qpn = qpn;
  connection->uses_srq = uses_srq;
  connection->moves_qp = true;
  if (connection->type == QpType::kUd) co_return co_await make_datagram_qp_ready(connection);
  connection->attributes.qp_access_flags = 0;
  service_.track(connection);
  co_return co_await move_qp(connection, QpState::kInit,
                             attributes_for(QpState::kReset, QpState::kInit, connection->type).required);
}

void CmChannel::detach_qp(CmId id) {
  if (const CmConnectionPtr connection = find(id)) connection->moves_qp = false;
}

void CmChannel::on_report(const CmConnectionPtr& connection, const cm::Report& report) {
  changed_.notify();
  // After DISCONNECTED, rdma_cm reports only the end of time-wait. Before it, rdma_cm never reports that.
  if (connection->disconnected != (report.input == Input::kWaitOver)) return;
  switch (report.input) {
    case Input::kRep:
      if (platform().behaviour.answers_repeated_rep_with_mra) agent().call(now(), report.id, Input::kDefer);
      background_.add(on_reply(connection, wire::message_in<wire::Rep>(report.mad)));
      break;
    case Input::kRtu:
    case Input::kNotify:
      service_.adapter().device().report_first_packet(*connection->qpn, false);
      tell(*connection, {.type = CmEventType::kEstablished});
      break;
    case Input::kRej:
    case Input::kStaleRej:
    case Input::kTimeoutRej:
      background_.add(on_reject(connection, wire::message_in<wire::Rej>(report.mad)));
      break;
    case Input::kRetriesOut:
      if (report.previous == cm::State::kDreqSent) {
        background_.add(on_disconnected(connection, -ETIMEDOUT, {}));
      } else {
        tell(*connection, {.type = CmEventType::kUnreachable, .status = -ETIMEDOUT});
      }
      break;
    case Input::kDreq:
      background_.add(on_disconnected(connection, 0, parting_data_in<wire::Dreq>(report.mad)));
      break;
    case Input::kDrep:
      background_.add(on_disconnected(connection, 0, parting_data_in<wire::Drep>(report.mad)));
      break;
    case Input::kWaitOver: tell(*connection, {.type = CmEventType::kTimewaitExit}); break;
    case Input::kSidrRep: on_sidr_rep(*connection, wire::message_in<wire::SidrRep>(report.mad)); break;
    case Input::kLap: background_.add(on_lap(connection, wire::message_in<wire::Lap>(report.mad))); break;
    case Input::kApr: connection->apr_status = wire::message_in<wire::Apr>(report.mad).status; break;
    default: break;
  }
}

sim::Task<> CmChannel::on_reject(CmConnectionPtr connection, wire::Rej rej) {
  if (connection->qpn) co_await move_qp(connection, QpState::kErr, 0);
  tell(*connection, {.type = CmEventType::kRejected,
                     .status = static_cast<int>(rej.reason),
                     .private_data = base::Bytes(rej.private_data.begin(), rej.private_data.end()),
                     .redirect = redirect_in(rej)});
}

sim::Task<> CmChannel::on_disconnected(CmConnectionPtr connection, int status, base::Bytes private_data) {
  connection->disconnected = true;
  if (service_.config().agent.dialect->fails_qp_on_dreq && !connection->closed) {
    connection->closed = true;
    co_await move_qp(connection, QpState::kErr, 0);
  }
  tell(*connection,
       {.type = CmEventType::kDisconnected, .status = status, .private_data = std::move(private_data)});
}

wire::ClassPortInfo CmChannel::redirect_to(const wire::Gid& address) const {
  const fabric::PortAddress* const port = platform().directory.find(address);
  return {.redirect_gid = port != nullptr ? port->gid : address,
          .redirect_lid = port != nullptr ? port->lid : std::uint16_t{0},
          .redirect_pkey = wire::kDefaultPkey,
          .redirect_qpn = wire::kGsiQpn,
          .redirect_qkey = wire::kGsiQkey};
}

Outcome CmChannel::reject(CmId id, const RejectParam& param) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return no_such_id();
  claim(id);
  wire::CmInfo info{};
  std::uint8_t info_length = 0;
  if (param.redirect) {
    const wire::ClassPortInfo target = redirect_to(*param.redirect);
    const bool gid_alone = param.reason == RejectReason::kPortRedirect && connection->type != QpType::kUd;
    if (gid_alone) {
      std::copy(target.redirect_gid.begin(), target.redirect_gid.end(), info.begin());
    } else {
      info = wire::encode(target);
    }
    info_length = gid_alone ? sizeof(wire::Gid) : sizeof(info);
  }
  if (connection->type == QpType::kUd) {
    const auto status = param.redirect ? wire::SidrStatus::kRedirect : wire::SidrStatus::kRejected;
    return answer_sidr(*connection, {.status = status, .info_length = info_length, .info = info},
                       param.private_data);
  }
  if (Outcome outcome = check({.private_data = param.private_data}, kRejectPrivateData); !outcome.ok())
    return outcome;
  wire::Rej rej{.info_length = info_length, .reason = param.reason, .info = info};
  std::copy(param.private_data.begin(), param.private_data.end(), rej.private_data.begin());
  if (!agent().send_rej(now(), connection->agent_id, rej)) return wrong_state("reject", *connection);
  service_.open_ended(*connection);
  service_.pump();
  return {};
}

sim::Task<Outcome> CmChannel::disconnect_with(CmId id, base::Bytes private_data) {
  const CmConnectionPtr connection = find(id);
  if (!connection) co_return no_such_id();
  const cm::State state = agent().state(connection->agent_id);
  const bool was_established = state >= cm::State::kEstablished && state <= cm::State::kTimeWait;
  if (!was_established && !connection->disconnected) co_return wrong_state("disconnect", *connection);
  const std::size_t room =
      state == cm::State::kEstablished ? verbs::kDreqPrivateData : verbs::kDrepPrivateData;
  if (Outcome outcome = check({.private_data = private_data}, room); !outcome.ok()) co_return outcome;
  // The peer is told even if the device has lost the QP. A second call answers a DREQ that crossed ours.
  if (!connection->closed) {
    connection->closed = true;
    co_await move_qp(connection, QpState::kErr, 0);
  }
  if (connection->destroyed) co_return no_such_id();
  wire::Dreq dreq;
  std::copy_n(private_data.begin(), std::min(private_data.size(), dreq.private_data.size()),
              dreq.private_data.begin());
  const bool is_sent = agent().send_dreq(now(), connection->agent_id, dreq) ||
                       agent().send_drep(now(), connection->agent_id, private_data);
  changed_.notify();
  service_.pump();
  if (is_sent || private_data.empty()) co_return Outcome();
  co_return invalid(
      "this side has no DREQ or DREP left to send, so the private data is not sent; a host answers a DREQ by "
      "itself unless it has 'auto_disconnect: false'");
}

void CmChannel::destroy(CmId id) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return;
  claim(id);
  connection->destroyed = true;
  connections_.erase(id);
  changed_.notify();
  service_.forget(*connection);
}

// As in Linux, only IDs that are bound to the device get DEVICE_REMOVAL. A wildcard listener does not.
void CmChannel::on_device_lost() {
  std::vector<CmId> ids;
  for (const auto& [id, connection] : connections_) {
    if (ends_of(id).own != nullptr) ids.push_back(id);
  }
  std::ranges::sort(ids);
  if (!ids.empty()) background_.add(tell_of_removal(std::move(ids)));
}

sim::Task<> CmChannel::tell_of_removal(std::vector<CmId> ids) {
  // Yielding lets the device's own DEVICE_FATAL event arrive first.
  co_await sim::Sleep(service_.queue(), 0);
  for (const CmId id : ids) {
    if (const CmConnectionPtr connection = find(id)) tell(*connection, {.type = CmEventType::kDeviceRemoval});
  }
}

void CmChannel::power_off() {
  for (const auto& [id, connection] : connections_) connection->destroyed = true;
  connections_.clear();
  background_.cancel();
}

}  // namespace rdmasim::driver
