#include "models/cm/agent.h"

#include <algorithm>
#include <cstdlib>

namespace rdmasim::cm {
namespace {

using wire::CmAttribute;

constexpr std::string_view kWrongState = "the CM connection is not in a state for it";

// Linux rounds 4.096 us x 2^n to 2^(n - 8) ms, and to no less than 1 ms.
sim::Time linux_time(unsigned exponent) {
  return sim::kMillisecond << (std::max(exponent, 8U) - 8);
}

std::uint64_t transaction_of(const wire::Mad& mad) {
  return wire::decode<wire::MadHeader>(mad).transaction_id;
}

// Linux puts its MAD agent's number in the high half, and the ID's bytes in host order in the low half.
std::uint64_t transaction_for(Id id) {
  return std::uint64_t{2} << 32 | __builtin_bswap32(id);
}

wire::Mad drep_answering(const wire::Mad& dreq) {
  const wire::CommIds theirs = wire::message_in<wire::CommIds>(dreq);
  return wire::make_mad(wire::Drep{{theirs.remote, theirs.local}}, transaction_of(dreq));
}

std::optional<wire::RejectReason> defect_of(const wire::Req& req, const Peer& sender) {
  if (req.transport_type != 0) return wire::RejectReason::kInvalidTransport;
  if (req.primary.remote_gid != sender.local_gid) return wire::RejectReason::kInvalidGid;
  if (!wire::is_mtu_code(req.path_mtu)) return wire::RejectReason::kInvalidMtu;
  return std::nullopt;
}

}  // namespace

std::uint8_t ack_timeout_for(std::uint8_t ack_delay, std::uint8_t packet_lifetime) {
  const int round_trip = packet_lifetime + 1;
  const int carry = std::abs(round_trip - ack_delay) <= 1 ? 1 : 0;
  return static_cast<std::uint8_t>(std::min(31, std::max<int>(round_trip, ack_delay) + carry));
}

Agent::Connection& Agent::create(const Peer& peer) {
  Id id = 0;
  while (id == 0 || connections_.contains(id)) id = ids_used_++ ^ id_scrambler_;
  Connection& connection = connections_[id];
  connection.peer = peer;
  connection.ids.local = id;
  return connection;
}

Agent::Connection* Agent::find(Id id) {
  const auto found = connections_.find(id);
  return found == connections_.end() ? nullptr : &found->second;
}

State Agent::state(Id id) const {
  const auto found = connections_.find(id);
  return found == connections_.end() ? State::kIdle : found->second.state;
}

void Agent::set_timer(Connection& connection, sim::Time deadline) {
  timers_.erase({connection.deadline, connection.ids.local});
  connection.deadline = deadline;
  if (deadline != sim::kNever) timers_.emplace(deadline, connection.ids.local);
}

// The connection is gone once it is idle.
bool Agent::step(sim::Time now, Connection& connection, Input input, const wire::Mad& mad) {
  const Transition* const transition = find_transition(connection.state, input);
  if (transition == nullptr) return false;
  const State next = transition->to.value_or(connection.state);
  const bool moves = next != connection.state;
  if (moves)
    set_timer(connection, next == State::kTimeWait ? now + linux_time(connection.path_timeout) : sim::kNever);
  act(now, connection, *transition, mad);
  connection.state = next;
  if ((next == State::kTimeWait || next == State::kIdle) && connection.request_key) {
    requests_.erase(*std::exchange(connection.request_key, std::nullopt));
  }
  if (next == State::kIdle) connections_.erase(Id{connection.ids.local});
  return true;
}

void Agent::act(sim::Time now, Connection& connection, const Transition& transition, const wire::Mad& mad) {
  const auto emit = [&](const wire::Mad& message) { outgoing_.push({connection.peer, message}); };
  switch (transition.action) {
    case Action::kSendAndWait:
      connection.unanswered = mad;
      connection.retries_left = connection.max_retries;
      connection.retry_interval = connection.response_time;
      set_timer(connection, now + connection.retry_interval);
      emit(mad);
      break;
    case Action::kSend: emit(mad); break;
    case Action::kReport:
      reports_.push({connection.ids.local, transition.input, connection.state, mad});
      break;
    case Action::kSendMra: {
      const auto answered = transition.input == Input::kRep ? wire::Answered::kRep : wire::Answered::kReq;
      emit(wire::make_mad(wire::Mra{connection.ids, answered, settings_.service_timeout},
                          connection.transaction_id));
      break;
    }
    case Action::kSendRtu: emit(wire::make_mad(wire::Rtu{connection.ids}, connection.transaction_id)); break;
    case Action::kSendDrep: emit(drep_answering(mad)); break;
    case Action::kWaitLonger:
      connection.retry_interval =
          linux_time(wire::message_in<wire::Mra>(mad).service_timeout) + linux_time(connection.path_timeout);
      set_timer(connection, now + connection.retry_interval);
      break;
  }
}

Id Agent::send_req(sim::Time now, const Peer& peer, wire::Req req, std::uint8_t packet_lifetime) {
  Connection& connection = create(peer);
  req.local_comm_id = connection.ids.local;
  req.local_response_timeout = settings_.response_timeout;
  req.remote_response_timeout = settings_.response_timeout;
  req.max_cm_retries = settings_.max_retries;
  connection.transaction_id = transaction_for(req.local_comm_id);
  connection.local_qpn = req.local_qpn;
  connection.path_timeout = packet_lifetime + 1;
  connection.max_retries = req.max_cm_retries;
  connection.response_time = 2 * linux_time(packet_lifetime) + linux_time(req.remote_response_timeout);
  step(now, connection, Input::kSendReq, wire::make_mad(req, connection.transaction_id));
  return req.local_comm_id;
}

template <class Message>
bool Agent::send(sim::Time now, Id id, Input input, Message message) {
  Connection* const connection = find(id);
  if (connection == nullptr || find_transition(connection->state, input) == nullptr) return false;
  message.ids = connection->ids;
  if constexpr (std::is_same_v<Message, wire::Rep>) connection->local_qpn = message.local_qpn;
  if constexpr (std::is_same_v<Message, wire::Dreq>) {
    message.remote_qpn = connection->remote_qpn;
    connection->transaction_id = transaction_for(id);
  }
  if constexpr (std::is_same_v<Message, wire::Rej>) {
    message.answered = connection->request_key ? wire::Answered::kReq : wire::Answered::kRep;
    // The peer has not been told this side's ID yet.
    if (connection->state == State::kReqReceived) message.ids.local = 0;
  }
  return step(now, *connection, input, wire::make_mad(message, connection->transaction_id));
}

bool Agent::send_rep(sim::Time now, Id id, wire::Rep rep) {
  return send(now, id, Input::kSendRep, rep);
}

bool Agent::send_rtu(sim::Time now, Id id) {
  return send(now, id, Input::kSendRtu, wire::Rtu());
}

bool Agent::send_rej(sim::Time now, Id id, wire::Rej rej) {
  return send(now, id, Input::kSendRej, rej);
}

bool Agent::send_dreq(sim::Time now, Id id) {
  return send(now, id, Input::kSendDreq, wire::Dreq());
}

bool Agent::send_drep(sim::Time now, Id id) {
  return send(now, id, Input::kSendDrep, wire::Drep());
}

std::string_view Agent::receive(sim::Time now, const Peer& sender, const wire::Mad& mad) {
  const auto header = wire::decode<wire::MadHeader>(mad);
  const wire::MadHeader usual;
  if (header.base_version != usual.base_version || header.management_class != usual.management_class ||
      header.class_version != usual.class_version || header.method != usual.method) {
    return "not a CM message";
  }
  if (header.attribute == CmAttribute::kReq) return receive_req(now, sender, mad);
  if (header.attribute < CmAttribute::kReq || header.attribute > CmAttribute::kDrep) {
    return "a CM message that the agent does not handle";
  }

  const auto theirs = wire::message_in<wire::CommIds>(mad);
  Connection* const connection = find(theirs.remote);
  // Until the first answer comes, the peer's ID is not known. A REJ from REQ_RCVD carries none.
  if (connection != nullptr && (connection->ids.remote == 0 || connection->ids.remote == theirs.local)) {
    return receive_on(now, *connection, mad);
  }
  if (header.attribute != CmAttribute::kDreq) return "no CM connection has its IDs";
  outgoing_.push({sender, drep_answering(mad)});
  return {};
}

std::string_view Agent::receive_req(sim::Time now, const Peer& sender, const wire::Mad& mad) {
  const auto req = wire::message_in<wire::Req>(mad);
  const RemoteKey key(req.local_guid, req.local_comm_id);
  if (const auto known = requests_.find(key); known != requests_.end()) {
    return step(now, *find(known->second), Input::kDuplicateReq, mad) ? "" : "a duplicate REQ";
  }
  const std::optional<wire::RejectReason> refusal =
      services_.contains(req.service_id) ? defect_of(req, sender) : wire::RejectReason::kInvalidServiceId;
  if (refusal) {
    const wire::Rej rej{.ids = {0, req.local_comm_id}, .reason = *refusal};
    outgoing_.push({sender, wire::make_mad(rej, transaction_of(mad))});
    return {};
  }

  Connection& connection = create(sender);
  connection.ids.remote = req.local_comm_id;
  connection.transaction_id = transaction_of(mad);
  connection.request_key = key;
  connection.remote_qpn = req.local_qpn;
  connection.path_timeout = req.primary.ack_timeout;
  connection.max_retries = req.max_cm_retries;
  connection.response_time = linux_time(req.local_response_timeout);
  requests_[key] = connection.ids.local;
  step(now, connection, Input::kNewReq, mad);
  return {};
}

std::string_view Agent::receive_on(sim::Time now, Connection& connection, const wire::Mad& mad) {
  Input input = Input::kDrep;
  switch (wire::decode<wire::MadHeader>(mad).attribute) {
    case CmAttribute::kRep:
      input = Input::kRep;
      if (connection.ids.remote == 0) {
        const auto rep = wire::message_in<wire::Rep>(mad);
        connection.ids.remote = rep.ids.local;
        connection.remote_qpn = rep.local_qpn;
        connection.path_timeout = ack_timeout_for(rep.target_ack_delay, connection.path_timeout - 1);
      }
      break;
    case CmAttribute::kDreq:
      input = Input::kDreq;
      if (wire::message_in<wire::Dreq>(mad).remote_qpn != connection.local_qpn) return "it names another QP";
      if (find_transition(connection.state, input) != nullptr)
        connection.transaction_id = transaction_of(mad);
      break;
    case CmAttribute::kMra:
      input = wire::message_in<wire::Mra>(mad).answered == wire::Answered::kReq ? Input::kMraForReq
                                                                                : Input::kMraForRep;
      break;
    case CmAttribute::kRtu: input = Input::kRtu; break;
    case CmAttribute::kRej: input = Input::kRej; break;
    default: break;
  }
  return step(now, connection, input, mad) ? "" : kWrongState;
}

void Agent::expire(sim::Time now) {
  while (deadline() <= now) {
    Connection& connection = *find(timers_.begin()->second);
    if (connection.state == State::kTimeWait) {
      step(now, connection, Input::kTimeWaitOver, {});
    } else if (connection.retries_left == 0) {
      step(now, connection, Input::kRetriesOut, {});
    } else {
      --connection.retries_left;
      outgoing_.push({connection.peer, connection.unanswered});
      set_timer(connection, now + connection.retry_interval);
    }
  }
}

}  // namespace rdmasim::cm
