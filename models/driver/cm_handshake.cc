// REQ, REP and RTU, and the QP attributes that they negotiate.
#include <fmt/core.h>

#include <algorithm>

#include "models/driver/cm_channel.h"
#include "models/driver/vocabulary.h"

namespace rdmasim::driver {
namespace {

// A path record has six bits for it, but the ack timeout that is one more must fit into five.
constexpr std::uint8_t kLongestPacketLifetime = 30;

}  // namespace

Outcome CmChannel::check(const ConnParam& param, std::size_t room) const {
  const Stack& stack = platform().stack;
  if (param.private_data.size() > room) {
    return invalid(
        fmt::format("{} bytes of private data, but the message takes {}", param.private_data.size(), room));
  }
  if (param.responder_resources > stack.max_responder_resources ||
      param.initiator_depth > stack.max_initiator_depth) {
    return invalid(fmt::format("the device takes at most {} responder resources and an initiator depth of {}",
                               stack.max_responder_resources, stack.max_initiator_depth));
  }
  return {};
}

void CmChannel::choose_psn(CmConnection& connection) {
  if (connection.has_psn) return;
  connection.has_psn = true;
  connection.attributes.rq_psn = static_cast<std::uint32_t>(service_.random().below(wire::kPsnMask + 1));
}

// If no QP is attached, the ID uses the one that the call names, and the application changes its state.
void CmChannel::take_own_qp(const CmConnectionPtr& connection, const ConnParam& param) {
  if (connection->moves_qp || param.qp_num == 0) return;
  connection->qpn = param.qp_num;
  connection->uses_srq = param.uses_srq;
  service_.track(connection);
}

std::uint8_t CmChannel::ack_timeout_of(const CmConnection& connection) const {
  return cm::ack_timeout_for(service_.adapter().caps().ack_delay, connection.packet_lifetime);
}

std::uint64_t CmChannel::service_asked_for(const CmConnection& connection) {
  return connection.raw_service_id.value_or(
      service_id_of(port_space_of(connection.type), connection.peer_port));
}

std::size_t CmChannel::room_in_request(const CmConnection& connection) {
  const std::size_t room = connection.type == QpType::kUd ? kSidrRequestPrivateData : kRequestPrivateData;
  return connection.raw_service_id ? room + wire::IpCmHeader::kSize : room;
}

// A smaller MTU or a service level that the application has chosen goes before the record's.
void CmChannel::follow_path_record(CmConnection& connection) {
  const wire::PathRecord& path = *connection.path;
  QpAttr& attributes = connection.attributes;
  attributes.ah_attr.dlid = path.dlid;
  if (attributes.ah_attr.sl == 0) attributes.ah_attr.sl = path.sl;
  attributes.path_mtu = std::min(attributes.path_mtu, wire::mtu_bytes(path.mtu));
  connection.packet_lifetime = std::min(path.packet_lifetime, kLongestPacketLifetime);
}

Outcome CmChannel::connect(CmId id, const ConnParam& param) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return no_such_id();
  take_own_qp(connection, param);
  if (connection->peer == nullptr || (!connection->qpn && connection->type != QpType::kUd))
    return invalid("the ID has no route or no QP");
  if (connection->agent_id != 0) return wrong_state("connect", *connection);
  Outcome outcome = check(param, room_in_request(*connection));
  if (!outcome.ok()) return outcome;

  const bool infiniband = platform().infiniband;
  connection->packet_lifetime = infiniband ? verbs::kInfinibandPacketLifetime : verbs::kRocePacketLifetime;
  if (!infiniband && param.ack_timeout.value_or(0) > 0) connection->packet_lifetime = *param.ack_timeout - 1;
  connection->param = param;
  QpAttr& attributes = connection->attributes;
  attributes.ah_attr = address_towards(*connection->peer, param.path);
  attributes.path_mtu = param.path_mtu;
  attributes.retry_cnt = param.retry_count;
  if (connection->path) follow_path_record(*connection);
  if (param.with_alternate_path) outcome = choose_alternate_path(*connection, {}, attributes);
  if (!outcome.ok()) return outcome;
  connection->has_alternate_path = param.with_alternate_path;
  service_.open(connection);
  return outcome;
}

void CmChannel::send_request(const CmConnectionPtr& connection) {
  connection->agent_id = connection->type == QpType::kUd ? send_sidr_req(*connection) : send_req(*connection);
  if (connection->agent_id != 0) {
    service_.track(connection);
    return;
  }
  service_.open_ended(*connection);
  tell(*connection, {.type = CmEventType::kConnectError, .status = -ENOMEM});
}

// Writes the private data of a REQ or SIDR_REQ.
void CmChannel::fill_request(CmConnection& connection, base::ByteSpan private_data) {
  if (!connection.raw_service_id) {
    if (!connection.bound) {
      const auto drawn = wire::kFirstEphemeralPort + service_.random().below(wire::kEphemeralPorts);
      if (connection.has_borrowed_port) service_.ports().give_back(connection.own_port);
      connection.own_port = service_.ports().borrow(static_cast<std::uint16_t>(drawn));
      connection.has_borrowed_port = true;
    }
    wire::encode(wire::IpCmHeader::between(service_.link(connection.attributes.port_num).address().ip,
                                           connection.own_port, connection.peer->ip),
                 private_data);
    private_data = private_data.subspan(wire::IpCmHeader::kSize);
  }
  base::copy_bytes(connection.param.private_data, private_data.data());
}

// Returns false if the request should have an IP CM header, and that is not sound.
bool CmChannel::read_request(const CmConnection& connection, std::uint64_t service_id,
                             base::ByteView private_data, CmEvent& event) {
  if (!connection.raw_service_id) {
    const auto header = wire::decode<wire::IpCmHeader>(private_data);
    if (!header.is_sound()) return false;
    event.peer_ip = header.source_ip();
    event.peer_port = header.source_port;
    event.own_port = static_cast<std::uint16_t>(service_id);
    private_data = private_data.subspan(wire::IpCmHeader::kSize);
  }
  event.private_data.assign(private_data.begin(), private_data.end());
  return true;
}

cm::Id CmChannel::send_req(CmConnection& connection) {
  const ConnParam& param = connection.param;
  QpAttr& attributes = connection.attributes;
  decltype(wire::Req::private_data) private_data{};
  fill_request(connection, private_data);
  // Linux derives a RoCE connection's flow label, and so its UDP port, from the two port numbers.
  if (!platform().infiniband)
    attributes.ah_attr.flow_label = (connection.own_port * 31U + connection.peer_port) & 0xfffff;
  choose_psn(connection);
  const cm::Peer peer = service_.peer_at(attributes.ah_attr, attributes.port_num, 0);

  wire::Req req{.service_id = service_asked_for(connection),
                .local_qpn = *connection.qpn,
                .transport_type = wire::Req::kUc,
                .flow_control = param.flow_control,
                .starting_psn = attributes.rq_psn,
                .pkey = peer.pkey,
                .path_mtu = wire::mtu_code(attributes.path_mtu),
                .primary = path_from(service_.link(attributes.port_num), attributes.ah_attr,
                                     ack_timeout_of(connection), platform().infiniband)};
  if (connection.type == QpType::kRc) {
    req.transport_type = wire::Req::kRc;
    req.responder_resources = param.responder_resources;
    req.initiator_depth = param.initiator_depth;
    req.retry_count = param.retry_count;
    req.rnr_retry_count = param.rnr_retry_count;
    req.srq = connection.uses_srq;
  }
  if (connection.has_alternate_path) req.alternate = alternate_path_of(attributes);
  req.private_data = private_data;
  return agent().send_req(now(), peer, req, connection.packet_lifetime);
}

// False if rdma_cm cannot hand the REQ to this listener.
bool CmChannel::take_req(CmConnection& connection, const wire::Req& req, CmEvent& event) {
  const std::uint8_t transport = connection.type == QpType::kRc ? wire::Req::kRc : wire::Req::kUc;
  if (connection.type == QpType::kUd || req.transport_type != transport) return false;
  // Without an IP CM header, the path says who asks.
  event.peer_ip = req.primary.local_gid;
  if (!read_request(connection, req.service_id, req.private_data, event)) return false;
  // The depths are swapped: the peer's responder resources limit this side's initiator depth, and vice versa.
  connection.attributes = {.path_mtu = wire::mtu_bytes(req.path_mtu),
                           .sq_psn = req.starting_psn,
                           .dest_qp_num = req.local_qpn,
                           .ah_attr = way_back(req.primary, platform().infiniband),
                           .pkey_index = service_.pkey_index_for(req.pkey).value_or(0),
                           .max_rd_atomic = req.responder_resources,
                           .max_dest_rd_atomic = req.initiator_depth,
                           .port_num = *service_.port_with(req.primary.remote_gid),
                           .timeout = req.primary.ack_timeout,
                           .retry_cnt = req.retry_count,
                           .rnr_retry = req.rnr_retry_count};
  connection.packet_lifetime = std::max<std::uint8_t>(req.primary.ack_timeout, 1) - 1;
  connection.has_alternate_path = req.has_alternate();
  if (connection.has_alternate_path) take_alternate_path(req.alternate, connection.attributes);
  event.responder_resources = req.initiator_depth;
  event.initiator_depth = req.responder_resources;
  event.peer_qpn = req.local_qpn;
  event.retry_count = req.retry_count;
  event.rnr_retry_count = req.rnr_retry_count;
  return true;
}

QpChange CmChannel::change_towards(const CmConnection& connection, QpState state) {
  QpAttr attributes = connection.attributes;
  attributes.qp_state = state;
  attributes.min_rnr_timer = connection.param.min_rnr_timer;
  attributes.alt_timeout = attributes.timeout = connection.param.ack_timeout.value_or(attributes.timeout);
  attributes.path_mig_state = MigState::kRearm;
  // The QP allows no remote access until its peer is known.
  attributes.qp_access_flags = attributes.max_dest_rd_atomic > 0 ? access::kRemote : access::kRemoteWrite;
  if (connection.agent_id == 0) attributes.qp_access_flags = 0;
  if (connection.type == QpType::kUd) attributes.qkey = wire::kUdpSpaceQkey;

  const auto from = static_cast<QpState>(static_cast<int>(state) - 1);
  AttrMask mask = attributes_for(from, state, connection.type).required;
  if (connection.has_alternate_path && state == QpState::kRtr) mask |= attr::kAltPath;
  if (connection.has_alternate_path && state == QpState::kRts) mask |= attr::kMigState;
  return {attributes, attr::kState | mask};
}

Result<QpChange> CmChannel::init_qp_attr(CmId id, QpState state) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return no_such_id();
  if (state < QpState::kInit || state > QpState::kRts)
    return invalid("rdma_cm has attributes only for INIT, RTR and RTS");
  const bool needs_peer = state != QpState::kInit && connection->type != QpType::kUd;
  if (needs_peer && connection->attributes.dest_qp_num == 0) return invalid("the peer's QP is not known yet");
  if (needs_peer) choose_psn(*connection);
  return change_towards(*connection, state);
}

Outcome CmChannel::establish(CmId id) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return no_such_id();
  if (!agent().send_rtu(now(), connection->agent_id)) return wrong_state("establish", *connection);
  service_.pump();
  return {};
}

Outcome CmChannel::notify(CmId id) {
  const CmConnectionPtr connection = find(id);
  if (!connection) return no_such_id();
  const bool was_awaited = agent().call(now(), connection->agent_id, cm::Input::kNotify);
  service_.pump();
  return was_awaited ? Outcome() : Outcome{EISCONN, "the connection does not wait for an RTU"};
}

sim::Task<Outcome> CmChannel::make_ready(CmConnectionPtr connection) {
  Outcome outcome;
  for (const QpState state : {QpState::kInit, QpState::kRtr, QpState::kRts}) {
    const QpChange change = change_towards(*connection, state);
    connection->attributes = change.attributes;
    // The QP is in INIT already, so that step sets only the remote access flags.
    if (outcome.ok())
      outcome = co_await move_qp(connection, state, state == QpState::kInit ? attr::kAccess : change.mask);
  }
  if (!outcome.ok()) co_await move_qp(connection, QpState::kErr, 0);
  co_return connection->destroyed ? no_such_id() : outcome;
}

sim::Task<Outcome> CmChannel::accept(CmId id, const ConnParam& param) {
  const CmConnectionPtr connection = find(id);
  if (!connection) co_return no_such_id();
  claim(id);
  if (connection->type == QpType::kUd) {
    co_return answer_sidr(*connection, {.qpn = param.qp_num, .qkey = wire::kUdpSpaceQkey},
                          param.private_data);
  }
  take_own_qp(connection, param);
  if (!connection->qpn) co_return invalid("the ID has no QP");
  Outcome outcome = check(param, kReplyPrivateData);
  if (!outcome.ok()) co_return outcome;

  connection->param = param;
  QpAttr& attributes = connection->attributes;
  // Only an ID with an attached QP has its depths lowered. The kernel passes on whatever a program gives it.
  const bool clamps = platform().behaviour.lowers_rep_depths_to_req && connection->moves_qp;
  const auto agreed = [clamps](std::uint8_t own, std::uint8_t offered) {
    return clamps ? std::min(own, offered) : own;
  };
  attributes.max_rd_atomic = agreed(param.initiator_depth, attributes.max_rd_atomic);
  attributes.max_dest_rd_atomic = agreed(param.responder_resources, attributes.max_dest_rd_atomic);
  choose_psn(*connection);
  outcome = co_await make_ready(connection);
  if (!outcome.ok()) {
    reject(id, {});
    co_return outcome;
  }

  wire::Rep rep{.local_qpn = *connection->qpn,
                .starting_psn = attributes.rq_psn,
                .responder_resources = attributes.max_dest_rd_atomic,
                .initiator_depth = attributes.max_rd_atomic,
                .target_ack_delay = service_.adapter().caps().ack_delay,
                .flow_control = param.flow_control,
                .rnr_retry_count = param.rnr_retry_count,
                .srq = connection->uses_srq};
  std::copy(param.private_data.begin(), param.private_data.end(), rep.private_data.begin());
  if (!agent().send_rep(now(), connection->agent_id, rep)) co_return wrong_state("accept", *connection);
  service_.adapter().device().report_first_packet(
      *connection->qpn, service_.config().establishes_on_data && !param.needs_notify);
  service_.pump();
  co_return outcome;
}

sim::Task<> CmChannel::on_reply(CmConnectionPtr connection, wire::Rep rep) {
  QpAttr& attributes = connection->attributes;
  attributes.dest_qp_num = rep.local_qpn;
  attributes.sq_psn = rep.starting_psn;
  // Neither Linux nor illumos checks the REP's depths against its own REQ. Only the device can refuse them.
  attributes.max_rd_atomic = rep.responder_resources;
  attributes.max_dest_rd_atomic = rep.initiator_depth;
  attributes.rnr_retry = rep.rnr_retry_count;
  attributes.timeout = cm::ack_timeout_for(rep.target_ack_delay, connection->packet_lifetime);
  if (rep.failover != 0) connection->has_alternate_path = false;
  co_await sim::Sleep(service_.queue(), connection->param.delay_before_rtu);
  const cm::State state = agent().state(connection->agent_id);
  if (state != cm::State::kRepReceived && state != cm::State::kMraRepSent) co_return;

  CmEvent event{.type = CmEventType::kConnectResponse,
                .private_data = base::Bytes(rep.private_data.begin(), rep.private_data.end()),
                .responder_resources = rep.initiator_depth,
                .initiator_depth = rep.responder_resources,
                .peer_qpn = rep.local_qpn,
                .rnr_retry_count = rep.rnr_retry_count};
  if (!connection->moves_qp) co_return tell(*connection, std::move(event));

  const Outcome outcome = co_await make_ready(connection);
  if (!outcome.ok()) {
    if (reject(connection->id, {}).ok())
      tell(*connection, {.type = CmEventType::kConnectError, .status = -outcome.error});
  } else if (establish(connection->id).ok()) {
    event.type = CmEventType::kEstablished;
    tell(*connection, std::move(event));
  }
}

}  // namespace rdmasim::driver
