#include "models/cm/agent.h"

#include <algorithm>

#include "models/cm/state_table.h"

namespace rdmasim::cm {
namespace {

using wire::Answered;
using wire::make_mad;

Answered answered_in(State state) {
  if (state == State::kReqReceived || state == State::kMraReqSent) return Answered::kReq;
  return state == State::kRepReceived || state == State::kMraRepSent ? Answered::kRep : Answered::kOther;
}

}  // namespace

Agent::Connection* Agent::create(sim::Time now, const Peer& peer, bool active) {
  const std::uint32_t most = settings_.most_ids.value_or(dialect_.most_ids);
  if (connections_.size() >= most) return nullptr;
  Id id = 0;
  while (id == 0 || connections_.contains(id)) {
    id = dialect_.scrambles_ids ? ids_used_++ ^ identity_.boot_random : 1 + ids_used_++ % most;
  }
  Connection& connection = connections_[id];
  connection.active = active;
  connection.peer = peer;
  connection.ids.local = id;
  connection.created_at = now;
  return &connection;
}

Agent::Connection* Agent::find(Id id) {
  const auto found = connections_.find(id);
  return found == connections_.end() ? nullptr : &found->second;
}

State Agent::state(Id id) const {
  const auto found = connections_.find(id);
  return found == connections_.end() ? State::kIdle : found->second.state;
}

State Agent::state_of_qp(Id id, std::uint32_t qpn) const {
  const auto found = connections_.find(id);
  return found == connections_.end() || found->second.local_qpn != qpn ? State::kIdle : found->second.state;
}

State Agent::alternate_path_state(Id id) const {
  return state(id) == State::kEstablished ? connections_.at(id).path_state : State::kLapUnused;
}

std::vector<Id> Agent::ids() const {
  std::vector<Id> all;
  all.reserve(connections_.size());
  for (const auto& [id, connection] : connections_) all.push_back(id);
  return all;
}

Role Agent::role_of(const Connection& connection) const {
  if (!dialect_.is_illumos) return Role::kLinux;
  return connection.active ? Role::kIllumosActive : Role::kIllumosPassive;
}

const Transition* Agent::transition_for(const Connection& connection, Input input) const {
  if (!concerns_alternate_path(input)) return find_transition(role_of(connection), connection.state, input);
  if (connection.state != State::kEstablished) return nullptr;
  return find_transition(role_of(connection), connection.path_state, input);
}

// A connection that becomes idle is erased, so the caller must not use it afterwards.
bool Agent::step(sim::Time now, Connection& connection, Input input, const wire::Mad& mad) {
  const Transition* const transition = transition_for(connection, input);
  if (transition == nullptr) return false;
  const State from = concerns_alternate_path(input) ? connection.path_state : connection.state;
  if (observer_) observer_(role_of(connection), from, input);
  if (transition->to) {
    set_timer(connection, sim::kNever);
    if (transition->action != Action::kWaitLonger) connection.kept.reset();
  }
  act(now, connection, transition->action, input, mad);
  if (concerns_alternate_path(input)) {
    connection.path_state = transition->to.value_or(from);
  } else if (transition->to) {
    enter(now, connection, *transition->to);
  }
  return true;
}

void Agent::enter(sim::Time now, Connection& connection, State next) {
  connection.state = next;
  if (next == State::kTimeWait || next == State::kIdle) unlist(connection);
  if (next == State::kTimeWait) {
    set_timer(connection, now + timing_.time_wait(connection.path, connection.active));
  } else if (next == State::kRejSent) {
    // The state is kept for as long as the peer may repeat its message.
    set_timer(connection, now + connection.response_time * (connection.max_retries + 1));
  } else if (next == State::kSidrRepSent) {
    set_timer(connection, now + timing_.keeps_sidr_rep());
  } else if (next == State::kIdle) {
    connections_.erase(Id{connection.ids.local});
  }
}

void Agent::act(sim::Time now, Connection& connection, Action action, Input input, const wire::Mad& mad) {
  const auto emit = [&](const wire::Mad& message) { outgoing_.push({connection.peer, message}); };
  const auto emit_and_keep = [&](const wire::Mad& message) {
    connection.kept = std::make_unique<wire::Mad>(message);
    emit(message);
  };
  const auto report = [&] { reports_.push({connection.ids.local, input, connection.state, mad}); };
  const wire::Rej timeout{.reason = wire::RejectReason::kTimeout};
  switch (action) {
    case Action::kNothing: break;
    case Action::kSendAndWait: send_until_answered(now, connection, mad, connection.response_time); break;
    case Action::kSend: emit(mad); break;
    case Action::kSendAndKeep: emit_and_keep(mad); break;
    case Action::kReport: report(); break;
    case Action::kGiveUp:
      emit_and_keep(rej_from(connection, timeout));
      report();
      break;
    case Action::kRepeat: emit(*connection.kept); break;
    case Action::kRepeatAndRestart:
      send_until_answered(now, connection, wire::Mad(*connection.kept), connection.response_time);
      break;
    case Action::kWaitLonger:
      connection.retry_interval =
          timing_.after_mra(wire::message_in<wire::Mra>(mad).service_timeout, connection.path);
      set_timer(connection, now + connection.retry_interval);
      break;
    case Action::kSendMra:
      emit(make_mad(wire::Mra{connection.ids, answered_in(connection.state), settings_.service_timeout},
                    wire::transaction_of(mad)));
      break;
    case Action::kSendRtu: emit(make_mad(wire::Rtu{connection.ids}, connection.transaction_id)); break;
    case Action::kSendDreq:
      send_until_answered(now, connection, new_dreq(now, connection, wire::message_in<wire::Dreq>(mad)),
                          timing_.for_dreq(connection.response_time, connection.path, connection.active));
      break;
    case Action::kSendDreqOnce: emit(new_dreq(now, connection, {})); break;
    case Action::kSendDrep: {
      wire::Drep drep{connection.ids};
      std::ranges::copy(connection.drep_data, drep.private_data.begin());
      emit(make_mad(drep, connection.answer_transaction_id));
      break;
    }
    case Action::kSendTimeoutRej: emit(rej_from(connection, timeout)); break;
    case Action::kSendConsumerRej: emit(rej_from(connection, {})); break;
    case Action::kRefuseSidr: emit(sidr_rep_from(connection, {.status = wire::SidrStatus::kRejected})); break;
  }
}

void Agent::send_until_answered(sim::Time now, Connection& connection, const wire::Mad& mad,
                                sim::Time interval) {
  connection.kept = std::make_unique<wire::Mad>(mad);
  connection.retries_left = connection.max_retries;
  connection.retry_interval = interval;
  set_timer(connection, now + interval);
  outgoing_.push({connection.peer, mad});
}

// Linux puts its MAD agent's number in the high half, and the ID's bytes in host order in the low half.
// illumos puts the ID there, under four bits for the kind of message and 28 for its uptime in units of 2^20
// ns. Its IDs start from 1 after each boot, so only the uptime tells a late answer from a fresh one.
std::uint64_t Agent::new_transaction(sim::Time now, Id id, wire::CmAttribute message) const {
  if (!dialect_.is_illumos) return std::uint64_t{2} << 32 | __builtin_bswap32(id);
  const std::uint64_t uptime =
      identity_.boot_random + (static_cast<std::uint64_t>(now / sim::kNanosecond) >> 20);
  const std::uint64_t kind =
      static_cast<std::uint64_t>(message) - static_cast<std::uint64_t>(wire::CmAttribute::kReq);
  return uptime << 36 | kind << 32 | id;
}

wire::Mad Agent::new_dreq(sim::Time now, Connection& connection, wire::Dreq dreq) const {
  const std::uint64_t transaction = new_transaction(now, connection.ids.local, wire::CmAttribute::kDreq);
  connection.dreq_transaction_id = transaction;
  dreq.ids = connection.ids;
  dreq.remote_qpn = connection.remote_qpn;
  return make_mad(dreq, transaction);
}

wire::Mad Agent::rej_from(const Connection& connection, wire::Rej rej) const {
  rej.ids = connection.ids;
  rej.answered = answered_in(connection.state);
  // No message has carried this side's ID to the peer yet, so the REJ gives 0.
  if (connection.state == State::kReqReceived) rej.ids.local = 0;
  // The peer may never have learned this side's ID, so the REJ carries the GUID to identify the connection.
  if (rej.reason == wire::RejectReason::kTimeout) {
    rej.info_length = sizeof(identity_.guid);
    wire::write_bits(rej.info, wire::whole(0, sizeof(identity_.guid)), identity_.guid);
  }
  return make_mad(rej, connection.transaction_id);
}

wire::Mad Agent::sidr_rep_from(const Connection& connection, wire::SidrRep rep) {
  rep.request_id = connection.ids.remote;
  rep.service_id = connection.service_id;
  return make_mad(rep, connection.transaction_id);
}

void Agent::list(Connection& connection) {
  connection.listed = true;
  by_remote_id_[{connection.remote_guid, connection.ids.remote}] = connection.ids.local;
  by_remote_qp_[{connection.remote_guid, connection.remote_qpn}] = connection.ids.local;
}

void Agent::unlist(Connection& connection) {
  // A later connection may have taken the entry over.
  const auto erase_own = [&connection](auto& table, const auto& key) {
    const auto entry = table.find(key);
    if (entry != table.end() && entry->second == connection.ids.local) table.erase(entry);
  };
  erase_own(sidr_requests_, sidr_key(connection.peer, connection.ids.remote));
  if (connection.state != State::kTimeWait || !dialect_.knows_peers_qp_in_time_wait)
    erase_own(by_remote_qp_, RemoteKey(connection.remote_guid, connection.remote_qpn));
  if (!connection.listed) return;
  connection.listed = false;
  erase_own(by_remote_id_, RemoteKey(connection.remote_guid, connection.ids.remote));
}

void Agent::set_timer(Connection& connection, sim::Time deadline) {
  if (connection.deadline != sim::kNever) timers_.erase({connection.deadline, connection.ids.local});
  connection.deadline = deadline;
  if (deadline != sim::kNever) timers_.emplace(deadline, connection.ids.local);
}

void Agent::expire(sim::Time now) {
  while (deadline() <= now) {
    Connection& connection = *find(timers_.begin()->second);
    if (step(now, connection, Input::kWaitOver)) continue;
    if (connection.retries_left == 0) {
      step(now, connection,
           connection.state == State::kEstablished ? Input::kLapRetriesOut : Input::kRetriesOut);
      continue;
    }
    --connection.retries_left;
    outgoing_.push({connection.peer, *connection.kept});
    set_timer(connection, now + connection.retry_interval);
  }
}

}  // namespace rdmasim::cm
