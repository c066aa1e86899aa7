#include "models/driver/cm_service.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/driver/qp_translation.h"

namespace rdmasim::driver {
namespace {

using cm::Input;

constexpr std::uint16_t kPermissiveLid = 0xffff;
// What Linux assumes on RoCE, and what OpenSM hands out.
constexpr std::uint8_t kRocePacketLifetime = 16;
constexpr std::uint8_t kInfinibandPacketLifetime = 18;
constexpr std::uint16_t kFirstEphemeralPort = 32768;
constexpr std::uint16_t kEphemeralPorts = 28232;

// The code of the fastest standard rate that a link reaches.
std::uint8_t rate_code(std::uint64_t bits_per_second) {
  constexpr std::pair<std::uint64_t, std::uint8_t> kCodes[] = {
      {400, 21}, {200, 17}, {100, 16}, {54, 12}, {50, 20}, {32, 7}, {25, 15}, {16, 6}, {8, 3}, {4, 5}};
  for (const auto& [gigabits, code] : kCodes) {
    if (bits_per_second >= gigabits * 1'000'000'000) return code;
  }
  return 2;
}

// In the IP CM header an IPv4 address has zeros before it.
wire::Gid header_address(wire::Gid ip) {
  if (wire::is_ipv4(ip)) std::fill_n(ip.begin(), 12, 0);
  return ip;
}

Outcome wrong_state(std::string_view call, cm::State state) {
  return invalid(fmt::format("cannot {}: the connection is in {}", call, base::name_of(cm::kStates, state)));
}

}  // namespace

CmService::CmService(Adapter& adapter, Verbs& verbs, const cm::Settings& settings, sim::Random random)
    : adapter_(adapter),
      verbs_(verbs),
      queue_(adapter.device().board().queue),
      pkeys_(adapter.device().board().config.pkeys),
      random_(random),
      agent_(settings, static_cast<std::uint32_t>(random_.next())),
      timer_(queue_,
             [this] {
               agent_.expire(now());
               pump();
             }),
      handler_([](const CmEvent& /*event*/) {}),
      background_(queue_) {
  adapter_.on_management_datagram(
      [this](std::uint8_t port, const wire::Packet& packet) { return receive(port, packet); });
}

// The entry of the host's table that can talk to that key.
std::optional<std::uint16_t> CmService::pkey_index_for(std::uint16_t pkey) const {
  for (std::size_t index = 0; index < pkeys_.size(); ++index) {
    if (wire::pkeys_match(pkeys_[index], pkey)) return static_cast<std::uint16_t>(index);
  }
  return std::nullopt;
}

cm::Peer CmService::peer_at(const AhAttr& address, std::uint8_t port, std::uint16_t pkey_index) {
  const hca::Path path = path_for(adapter_.platform(), address, port);
  const std::uint16_t entropy = entropy_for({}, wire::kGsiQpn, wire::kGsiQpn);
  return {port, own_address(port).gid, adapter_.device().port(port).route_for(path, entropy),
          pkeys_[pkey_index]};
}

std::string_view CmService::receive(std::uint8_t port, const wire::Packet& packet) {
  const std::optional<wire::Mad> mad = wire::mad_of(packet);
  if (!mad) return "a MAD that is not 256 bytes long";
  const std::optional<std::uint16_t> pkey_index = pkey_index_for(packet.bth.pkey);
  if (!pkey_index) return "wrong P_Key";
  const wire::Route& route = packet.route;
  const AhAttr way_back{.dgid = route.source,
                        .flow_label = route.flow_label,
                        .dlid = route.slid,
                        .sl = route.sl,
                        .traffic_class = route.traffic_class,
                        .is_global = route.framing != wire::Framing::kIbLocal};
  const std::string_view refusal = agent_.receive(now(), peer_at(way_back, port, *pkey_index), *mad);
  pump();
  return refusal;
}

// Carries out whatever the agent has come to; it follows every call into it.
void CmService::pump() {
  while (!agent_.outgoing().empty()) {
    const cm::Outgoing message = agent_.outgoing().pop();
    adapter_.device().port(message.peer.port).send_mad(message.peer.route, message.peer.pkey, message.mad);
  }
  timer_.set(agent_.deadline());
  while (!agent_.reports().empty()) handle(agent_.reports().pop());
}

void CmService::handle(const cm::Report& report) {
  if (report.input == Input::kNewReq) {
    on_request(report);
    return;
  }
  const CmId id = ids_.at(report.id);
  switch (report.input) {
    case Input::kRep: background_.add(on_reply(id, wire::message_in<wire::Rep>(report.mad))); break;
    case Input::kRej: background_.add(on_reject(id, wire::message_in<wire::Rej>(report.mad))); break;
    case Input::kRtu: handler_({.type = CmEventType::kEstablished, .id = id}); break;
    case Input::kTimeWaitOver: handler_({.type = CmEventType::kTimewaitExit, .id = id}); break;
    case Input::kRetriesOut:
      if (report.previous == cm::State::kDreqSent) {
        on_disconnected(id, -ETIMEDOUT);
      } else {
        handler_({.type = CmEventType::kUnreachable, .status = -ETIMEDOUT, .id = id});
      }
      break;
    default: on_disconnected(id, 0);
  }
}

void CmService::on_disconnected(CmId id, int status) {
  if (std::exchange(connections_.at(id).disconnected, true)) return;
  handler_({.type = CmEventType::kDisconnected, .status = status, .id = id});
}

CmId CmService::resolve(const wire::Gid& ip, std::uint16_t port) {
  const CmId id = ++last_id_;
  Connection& connection = connections_[id];
  connection.peer = adapter_.platform().directory.find(ip);
  connection.peer_port = port;
  if (connection.peer == nullptr) {
    handler_({.type = CmEventType::kAddrError, .status = -EHOSTUNREACH, .id = id});
  } else {
    handler_({.type = CmEventType::kAddrResolved, .id = id});
    handler_({.type = CmEventType::kRouteResolved, .id = id});
  }
  return id;
}

sim::Task<Outcome> CmService::move_qp(const Connection& connection, QpState state, AttrMask mask) {
  QpAttr attributes = connection.attributes;
  attributes.qp_state = state;
  return verbs_.modify_qp(*connection.qpn, attributes, attr::kState | mask);
}

sim::Task<Outcome> CmService::attach_qp(CmId id, std::uint32_t qpn, bool uses_srq) {
  Connection& connection = connections_.at(id);
  connection.qpn = qpn;
  connection.uses_srq = uses_srq;
  connection.attributes.qp_access_flags = 0;
  return move_qp(connection, QpState::kInit,
                 attributes_for(QpState::kReset, QpState::kInit, QpType::kRc).required);
}

sim::Task<Outcome> CmService::make_ready(Connection& connection) {
  QpAttr& attributes = connection.attributes;
  attributes.qp_access_flags = attributes.max_dest_rd_atomic > 0 ? access::kRemote : access::kRemoteWrite;
  attributes.min_rnr_timer = connection.param.min_rnr_timer;
  attributes.timeout = connection.param.ack_timeout.value_or(attributes.timeout);
  Outcome outcome = co_await move_qp(connection, QpState::kInit, attr::kAccess);
  for (const auto& [from, to] :
       {std::pair(QpState::kInit, QpState::kRtr), std::pair(QpState::kRtr, QpState::kRts)}) {
    if (!outcome.ok()) break;
    outcome = co_await move_qp(connection, to, attributes_for(from, to, QpType::kRc).required);
  }
  co_return outcome;
}

Outcome CmService::check(const ConnParam& param, std::size_t room) const {
  const Stack& stack = adapter_.platform().stack;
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

wire::Req CmService::make_req(const Connection& connection, std::uint16_t source_port,
                              std::uint8_t lifetime) {
  const bool infiniband = adapter_.platform().infiniband;
  const fabric::PortAddress& own = own_address(1);
  const ConnParam& param = connection.param;
  const AhAttr& address = connection.attributes.ah_attr;
  wire::Req req{
      .service_id = wire::tcp_service_id(connection.peer_port),
      .local_guid = own.guid,
      .local_qpn = *connection.qpn,
      .responder_resources = param.responder_resources,
      .initiator_depth = param.initiator_depth,
      .starting_psn = connection.attributes.rq_psn,
      .retry_count = param.retry_count,
      .pkey = pkeys_.front(),
      .path_mtu = wire::mtu_code(param.path_mtu),
      .rnr_retry_count = param.rnr_retry_count,
      .srq = connection.uses_srq,
      .primary = {.local_lid = infiniband ? own.lid : kPermissiveLid,
                  .remote_lid = infiniband ? address.dlid : kPermissiveLid,
                  .local_gid = own.gid,
                  .remote_gid = address.dgid,
                  .flow_label = address.flow_label,
                  .packet_rate = rate_code(adapter_.device().port(1).link().cable().bits_per_second),
                  .traffic_class = address.traffic_class,
                  .hop_limit = address.is_global ? address.hop_limit : std::uint8_t{0},
                  .sl = address.sl,
                  .subnet_local = !address.is_global,
                  .ack_timeout = cm::ack_timeout_for(adapter_.caps().ack_delay, lifetime)}};
  wire::encode(wire::IpCmHeader{.ip_version = static_cast<std::uint8_t>(wire::is_ipv4(own.ip) ? 4 : 6),
                                .source_port = source_port,
                                .source = header_address(own.ip),
                                .destination = header_address(connection.peer->ip)},
               req.private_data);
  std::copy(param.private_data.begin(), param.private_data.end(),
            req.private_data.begin() + wire::IpCmHeader::kSize);
  return req;
}

Outcome CmService::connect(CmId id, const ConnParam& param) {
  Connection& connection = connections_.at(id);
  if (connection.peer == nullptr || !connection.qpn) return invalid("the ID has no route or no QP");
  if (Outcome outcome = check(param, kRequestPrivateData); !outcome.ok()) return outcome;

  const bool infiniband = adapter_.platform().infiniband;
  const auto source_port = static_cast<std::uint16_t>(kFirstEphemeralPort + random_.below(kEphemeralPorts));
  std::uint8_t lifetime = infiniband ? kInfinibandPacketLifetime : kRocePacketLifetime;
  if (!infiniband && param.ack_timeout.value_or(0) > 0) lifetime = *param.ack_timeout - 1;

  connection.param = param;
  QpAttr& attributes = connection.attributes;
  attributes.ah_attr = param.path;
  attributes.ah_attr.dgid = connection.peer->gid;
  attributes.ah_attr.dlid = connection.peer->lid;
  // Linux derives a RoCE connection's flow label, and so its UDP port, from the two port numbers.
  if (!infiniband) attributes.ah_attr.flow_label = (source_port * 31U + connection.peer_port) & 0xfffff;
  attributes.path_mtu = param.path_mtu;
  attributes.rq_psn = random_psn();
  attributes.retry_cnt = param.retry_count;

  const wire::Req req = make_req(connection, source_port, lifetime);
  connection.agent_id = agent_.send_req(now(), peer_at(attributes.ah_attr, 1, 0), req, lifetime);
  connection.packet_lifetime = lifetime;
  ids_[connection.agent_id] = id;
  pump();
  return {};
}

void CmService::on_request(const cm::Report& report) {
  const auto req = wire::message_in<wire::Req>(report.mad);
  const CmId id = ++last_id_;
  ids_[report.id] = id;
  Connection& connection = connections_[id];
  connection.agent_id = report.id;
  // The depths cross over: what the peer can answer bounds what this side may ask.
  connection.attributes = {
      .path_mtu = wire::mtu_bytes(req.path_mtu),
      .sq_psn = req.starting_psn,
      .dest_qp_num = req.local_qpn,
      .ah_attr = {.dgid = req.primary.local_gid,
                  .flow_label = req.primary.flow_label,
                  .dlid = adapter_.platform().infiniband ? req.primary.local_lid : std::uint16_t{0},
                  .sl = req.primary.sl,
                  .hop_limit = req.primary.hop_limit,
                  .traffic_class = req.primary.traffic_class,
                  .is_global = !req.primary.subnet_local},
      .pkey_index = pkey_index_for(req.pkey).value_or(0),
      .max_rd_atomic = req.responder_resources,
      .max_dest_rd_atomic = req.initiator_depth,
      .timeout = req.primary.ack_timeout,
      .retry_cnt = req.retry_count,
      .rnr_retry = req.rnr_retry_count};
  handler_({.type = CmEventType::kConnectRequest,
            .id = id,
            .listen_port = static_cast<std::uint16_t>(req.service_id),
            .private_data = {req.private_data.begin() + wire::IpCmHeader::kSize, req.private_data.end()}});
}

sim::Task<Outcome> CmService::accept(CmId id, const ConnParam& param) {
  Connection& connection = connections_.at(id);
  if (!connection.qpn) co_return invalid("the ID has no QP");
  Outcome outcome = check(param, kReplyPrivateData);
  if (!outcome.ok()) co_return outcome;
  connection.param = param;
  QpAttr& attributes = connection.attributes;
  attributes.max_rd_atomic = std::min(attributes.max_rd_atomic, param.initiator_depth);
  attributes.max_dest_rd_atomic = std::min(attributes.max_dest_rd_atomic, param.responder_resources);
  attributes.rq_psn = random_psn();

  outcome = co_await make_ready(connection);
  if (!outcome.ok()) {
    co_await move_qp(connection, QpState::kErr, 0);
    reject(id, {});
    co_return outcome;
  }
  wire::Rep rep{.local_qpn = *connection.qpn,
                .starting_psn = attributes.rq_psn,
                .responder_resources = attributes.max_dest_rd_atomic,
                .initiator_depth = attributes.max_rd_atomic,
                .target_ack_delay = adapter_.caps().ack_delay,
                .rnr_retry_count = param.rnr_retry_count,
                .srq = connection.uses_srq,
                .local_guid = own_address(1).guid};
  std::copy(param.private_data.begin(), param.private_data.end(), rep.private_data.begin());
  if (!agent_.send_rep(now(), connection.agent_id, rep))
    co_return wrong_state("accept", agent_.state(connection.agent_id));
  pump();
  co_return outcome;
}

sim::Task<> CmService::on_reply(CmId id, wire::Rep rep) {
  Connection& connection = connections_.at(id);
  QpAttr& attributes = connection.attributes;
  attributes.dest_qp_num = rep.local_qpn;
  attributes.sq_psn = rep.starting_psn;
  attributes.max_rd_atomic = std::min(connection.param.initiator_depth, rep.responder_resources);
  attributes.max_dest_rd_atomic = std::min(connection.param.responder_resources, rep.initiator_depth);
  attributes.rnr_retry = rep.rnr_retry_count;
  attributes.timeout = cm::ack_timeout_for(rep.target_ack_delay, connection.packet_lifetime);
  co_await sim::Sleep(queue_, connection.param.delay_before_rtu);

  const Outcome outcome = co_await make_ready(connection);
  if (!outcome.ok()) {
    co_await move_qp(connection, QpState::kErr, 0);
    if (reject(id, {}).ok())
      handler_({.type = CmEventType::kConnectError, .status = -outcome.error, .id = id});
  } else if (agent_.send_rtu(now(), connection.agent_id)) {
    pump();
    handler_({.type = CmEventType::kEstablished,
              .id = id,
              .private_data = base::Bytes(rep.private_data.begin(), rep.private_data.end())});
  }
}

sim::Task<> CmService::on_reject(CmId id, wire::Rej rej) {
  const Connection& connection = connections_.at(id);
  if (connection.qpn) co_await move_qp(connection, QpState::kErr, 0);
  handler_({.type = CmEventType::kRejected,
            .status = static_cast<int>(rej.reason),
            .id = id,
            .private_data = base::Bytes(rej.private_data.begin(), rej.private_data.end())});
}

Outcome CmService::reject(CmId id, const base::Bytes& private_data) {
  if (Outcome outcome = check({.private_data = private_data}, kRejectPrivateData); !outcome.ok())
    return outcome;
  const cm::Id agent_id = connections_.at(id).agent_id;
  wire::Rej rej;
  std::copy(private_data.begin(), private_data.end(), rej.private_data.begin());
  if (!agent_.send_rej(now(), agent_id, rej)) return wrong_state("reject", agent_.state(agent_id));
  pump();
  return {};
}

sim::Task<Outcome> CmService::disconnect(CmId id) {
  Connection& connection = connections_.at(id);
  const cm::State state = agent_.state(connection.agent_id);
  if (state < cm::State::kEstablished && !connection.disconnected) co_return wrong_state("disconnect", state);
  // The peer is told even if the device has lost the QP. A second call answers a DREQ that crossed ours.
  if (!std::exchange(connection.closed, true)) co_await move_qp(connection, QpState::kErr, 0);
  if (!agent_.send_dreq(now(), connection.agent_id)) agent_.send_drep(now(), connection.agent_id);
  pump();
  co_return Outcome();
}

}  // namespace rdmasim::driver
