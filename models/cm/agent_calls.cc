// The agent's side of its consumer's calls.
#include <iterator>

#include "models/cm/agent.h"

namespace rdmasim::cm {

using wire::CmAttribute;
using wire::make_mad;

bool Agent::listen(std::uint64_t first_service_id, std::uint64_t last_service_id) {
  const auto next = services_.lower_bound(first_service_id);
  if (range_of(first_service_id) || (next != services_.end() && next->first <= last_service_id)) return false;
  services_[first_service_id] = last_service_id;
  return true;
}

std::optional<std::uint64_t> Agent::range_of(std::uint64_t service_id) const {
  const auto next = services_.upper_bound(service_id);
  if (next == services_.begin() || std::prev(next)->second < service_id) return std::nullopt;
  return std::prev(next)->first;
}

Id Agent::send_req(sim::Time now, const Peer& peer, wire::Req req, std::uint8_t packet_lifetime) {
  Connection* const connection = create(now, peer, true);
  if (connection == nullptr) return 0;
  req.local_comm_id = connection->ids.local;
  req.local_guid = identity_.guid;
  req.local_response_timeout = timing_.local_response_timeout(packet_lifetime);
  req.remote_response_timeout = timing_.remote_response_timeout();
  req.max_cm_retries = settings_.max_retries.value_or(dialect_.max_retries);
  req.flow_control = req.flow_control || dialect_.always_flow_control;
  connection->transaction_id = new_transaction(now, req.local_comm_id, CmAttribute::kReq);
  connection->answer_transaction_id = connection->transaction_id;
  connection->local_qpn = req.local_qpn;
  connection->path = {.packet_lifetime = packet_lifetime,
                      .timeout = static_cast<std::uint8_t>(packet_lifetime + 1)};
  connection->max_retries = req.max_cm_retries;
  connection->response_time = timing_.for_req(packet_lifetime);
  step(now, *connection, Input::kSendReq, make_mad(req, connection->transaction_id));
  return req.local_comm_id;
}

Id Agent::send_sidr_req(sim::Time now, const Peer& peer, wire::SidrReq req) {
  Connection* const connection = create(now, peer, true);
  if (connection == nullptr) return 0;
  req.request_id = connection->ids.local;
  connection->max_retries = settings_.max_retries.value_or(dialect_.max_retries);
  connection->response_time = timing_.for_sidr_req();
  step(now, *connection, Input::kSendSidrReq,
       make_mad(req, new_transaction(now, req.request_id, CmAttribute::kSidrReq)));
  return req.request_id;
}

bool Agent::send_rep(sim::Time now, Id id, wire::Rep rep) {
  Connection* const connection = find(id);
  if (connection == nullptr || transition_for(*connection, Input::kSendRep) == nullptr) return false;
  rep.ids = connection->ids;
  rep.local_guid = identity_.guid;
  connection->local_qpn = rep.local_qpn;
  return step(now, *connection, Input::kSendRep, make_mad(rep, connection->transaction_id));
}

bool Agent::send_rtu(sim::Time now, Id id) {
  Connection* const connection = find(id);
  return connection != nullptr && step(now, *connection, Input::kSendRtu,
                                       make_mad(wire::Rtu{connection->ids}, connection->transaction_id));
}

bool Agent::send_rej(sim::Time now, Id id, wire::Rej rej) {
  Connection* const connection = find(id);
  return connection != nullptr && step(now, *connection, Input::kSendRej, rej_from(*connection, rej));
}

bool Agent::send_sidr_rep(sim::Time now, Id id, wire::SidrRep rep) {
  Connection* const connection = find(id);
  return connection != nullptr &&
         step(now, *connection, Input::kSendSidrRep, sidr_rep_from(*connection, rep));
}

bool Agent::send_lap(sim::Time now, Id id, wire::Lap lap) {
  Connection* const connection = find(id);
  if (connection == nullptr) return false;
  lap.ids = connection->ids;
  lap.remote_qpn = connection->remote_qpn;
  lap.remote_response_timeout = timing_.remote_response_timeout();
  return step(now, *connection, Input::kSendLap, make_mad(lap, new_transaction(now, id, CmAttribute::kLap)));
}

bool Agent::send_apr(sim::Time now, Id id, wire::Apr apr) {
  Connection* const connection = find(id);
  if (connection == nullptr) return false;
  apr.ids = connection->ids;
  return step(now, *connection, Input::kSendApr, make_mad(apr, connection->answer_transaction_id));
}

bool Agent::send_dreq(sim::Time now, Id id, const wire::Dreq& dreq) {
  Connection* const connection = find(id);
  return connection != nullptr && step(now, *connection, Input::kSendDreq, make_mad(dreq, 0));
}

bool Agent::send_drep(sim::Time now, Id id, base::ByteView private_data) {
  Connection* const connection = find(id);
  if (connection == nullptr || transition_for(*connection, Input::kSendDrep) == nullptr) return false;
  sim::invariant(private_data.size() <= sizeof(wire::Drep::private_data), "too much data for a DREP");
  connection->drep_data.assign(private_data.begin(), private_data.end());
  return step(now, *connection, Input::kSendDrep);
}

bool Agent::call(sim::Time now, Id id, Input input) {
  Connection* const connection = find(id);
  return connection != nullptr && step(now, *connection, input);
}

void Agent::destroy(sim::Time now, Id id) {
  call(now, id, Input::kDestroy);
}

void Agent::set_peer(Id id, const Peer& peer) {
  if (Connection* const connection = find(id)) connection->peer = peer;
}

}  // namespace rdmasim::cm
