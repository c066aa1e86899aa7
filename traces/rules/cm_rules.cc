#include "traces/rules/cm_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "models/transport/timers.h"
#include "models/wire/ip_cm.h"

namespace rdmasim::traces {
namespace {

using wire::CommIds;
using wire::message_in;
using wire::PacketKind;

// Whether the REQ is valid enough for rdma_cm to hand it to a listener.
bool is_sound(const wire::Req& req) {
  const auto space = static_cast<wire::PortSpace>(req.service_id >> 16);
  const bool transport_fits = (space == wire::PortSpace::kTcp && req.transport_type == wire::Req::kRc) ||
                              (space == wire::PortSpace::kInfiniband && req.transport_type == wire::Req::kUc);
  return transport_fits && wire::decode<wire::IpCmHeader>(req.private_data).is_sound();
}

// The REP of an XRC connection leaves its QPN field 0, which no connected QP has, and uses the EECN field.
wire::Rep rep_in(const wire::Mad& mad) {
  constexpr std::size_t kEecnOffset = wire::MadHeader::kSize + 16;
  auto rep = message_in<wire::Rep>(mad);
  if (rep.local_qpn == 0)
    rep.local_qpn = static_cast<std::uint32_t>(wire::read_bits(mad, wire::whole(kEecnOffset, 3)));
  return rep;
}

}  // namespace

void CmRules::blame(const Sighting& sighting, Rule rule, std::string message, Frames earlier) const {
  report_(finding_at(sighting, rule, std::move(message), std::move(earlier)));
}

CmRules::Connection* CmRules::find(const HostKey& key) {
  const auto found = connections_.find(key);
  return found == connections_.end() ? nullptr : &found->second;
}

void CmRules::establish(const HostKey& key, Connection& connection) {
  connection.established = true;
  if (!connection.active) awaiting_rtu_.erase({key.first, connection.peer, connection.their_id.value_or(0)});
  established_[{key.first, connection.theirs.guid, connection.theirs.qpn}] = key.second;
}

std::optional<ConnectedQp> CmRules::sent(const Sighting& sighting, const wire::Mad& mad) {
  const auto ids = message_in<CommIds>(mad);
  const HostKey key(sighting.from, ids.local);
  switch (sighting.kind) {
    case PacketKind::kCmReq: sent_req(sighting, message_in<wire::Req>(mad), wire::transaction_of(mad)); break;
    case PacketKind::kCmRep: sent_rep(sighting, rep_in(mad), wire::transaction_of(mad)); break;
    case PacketKind::kCmRtu: sent_rtu(sighting, ids); break;
    case PacketKind::kCmRej: sent_rej(sighting, message_in<wire::Rej>(mad)); break;
    case PacketKind::kCmMra:
      judge_answered(sighting, ids, message_in<wire::Mra>(mad).answered);
      if (Connection* const connection = find(key)) connection->unanswered_frame = 0;
      break;
    case PacketKind::kCmDreq: sent_dreq(sighting, message_in<wire::Dreq>(mad)); break;
    case PacketKind::kCmDrep: sent_drep(sighting, ids, wire::transaction_of(mad)); break;
    case PacketKind::kCmSidrRep: sent_sidr_rep(sighting, message_in<wire::SidrRep>(mad)); break;
    default: break;
  }
  return std::exchange(connected_, std::nullopt);
}

void CmRules::received(const Sighting& sighting, const wire::Mad& mad) {
  const auto ids = message_in<CommIds>(mad);
  const HostKey key(sighting.to, ids.remote);
  switch (sighting.kind) {
    case PacketKind::kCmReq:
      received_req(sighting, message_in<wire::Req>(mad), wire::transaction_of(mad));
      break;
    case PacketKind::kCmMra:
      if (Connection* const connection = find(key)) connection->requests = 0;
      longest_mra_wait_ =
          std::max(longest_mra_wait_, transport::exponent_time(message_in<wire::Mra>(mad).service_timeout));
      break;
    case PacketKind::kCmSidrReq: {
      const auto req = message_in<wire::SidrReq>(mad);
      ask(sidr_requests_, sighting, req.request_id, req.service_id);
      break;
    }
    case PacketKind::kCmRep: received_rep(sighting, rep_in(mad), wire::transaction_of(mad)); break;
    case PacketKind::kCmRtu: received_rtu(sighting, ids, wire::transaction_of(mad)); break;
    case PacketKind::kCmRej: received_rej(sighting, message_in<wire::Rej>(mad)); break;
    case PacketKind::kCmDreq: received_dreq(sighting, ids, wire::transaction_of(mad)); break;
    case PacketKind::kCmDrep:
      if (Connection* const connection = find(key)) connection->may_have_ended = true;
      break;
    default: break;
  }
}

void CmRules::received_rtu(const Sighting& sighting, CommIds ids, std::uint64_t transaction) {
  const HostKey key(sighting.to, ids.remote);
  Connection* const connection = find(key);
  if (connection == nullptr || connection->active || connection->their_id != ids.local) return;
  // illumos drops an RTU of another transaction.
  if (connection->may_have_ended || transaction != connection->opening.transaction) return;
  // An RTU that comes long after the latest REP proves nothing, because the receiver may have given up
  // silently.
  if (sighting.time - connection->latest_rep_time <= kAtOnce) establish(key, *connection);
}

void CmRules::ask(sim::Lookup<RequestKey, Question>& open, const Sighting& sighting, std::uint32_t id,
                  std::optional<std::uint64_t> value) {
  Question& question =
      open.try_emplace({sighting.to, sighting.from, id}, Question{value, sighting.serial}).first->second;
  if (question.value != value) question.value.reset();
}

void CmRules::sent_req(const Sighting& sighting, const wire::Req& req, std::uint64_t transaction) {
  const Connection fresh{.peer = sighting.to,
                         .own = {req.local_guid, req.local_qpn, req.responder_resources, req.initiator_depth,
                                 req.starting_psn, sighting.serial},
                         .opening = {transaction, req.path_mtu},
                         .active = true};
  Connection& connection = connections_.try_emplace({sighting.from, req.local_comm_id}, fresh).first->second;
  // A host may have restarted without the rules seeing it, and then reuse the ID.
  if (connection.own.psn != req.starting_psn || connection.opening.transaction != transaction)
    connection = fresh;
  // A copy that the network made has the same PSN.
  if (connection.requests > 0 && wire::psn_distance(sighting.packet.bth.psn, connection.request_psn) <= 0)
    return;
  connection.request_psn = sighting.packet.bth.psn;
  if (++connection.requests != req.max_cm_retries + 2) return;
  blame(sighting, Rule::kTooManyCmRetries,
        fmt::format("it has sent the REQ of frame {} {} times, but that allows {} retries",
                    connection.own.frame, connection.requests, req.max_cm_retries),
        {connection.own.frame});
}

void CmRules::received_req(const Sighting& sighting, const wire::Req& req, std::uint64_t transaction) {
  latest_request_ = {sighting.to, sighting.from, req.local_comm_id};
  const auto [entry, is_new] = requests_.try_emplace(latest_request_);
  Request& request = entry->second;
  // Copies of a REQ can differ, and the answer may be to any of them.
  const bool differs = request.opening.is_ambiguous || request.opening.transaction != transaction ||
                       request.opening.mtu_code != req.path_mtu || request.offer.qpn != req.local_qpn ||
                       request.offer.psn != req.starting_psn;
  request.opening = {transaction, req.path_mtu, differs && !is_new, req.local_response_timeout};
  const bool qp_is_taken = established_.contains({sighting.to, req.local_guid, req.local_qpn});
  request.offer = {req.local_guid,
                   req.local_qpn,
                   std::max(request.offer.responder_resources, req.responder_resources),
                   std::max(request.offer.initiator_depth, req.initiator_depth),
                   req.starting_psn,
                   is_new ? sighting.serial : request.offer.frame,
                   qp_is_taken && (is_new || request.offer.qp_was_taken)};
  const bool is_malformed = sighting.packet.deth.qkey != wire::kGsiQkey ||
                            wire::mad_header_of(sighting.packet).method != wire::MadHeader::kSend;
  request.is_malformed = is_malformed && (is_new || request.is_malformed);
  ended_.remove(latest_request_);
  request.is_sound = is_sound(req) && (is_new || request.is_sound);
}

void CmRules::request_reported() {
  if (const auto entry = requests_.find(latest_request_); entry != requests_.end()) ++entry->second.reports;
}

void CmRules::sent_rep(const Sighting& sighting, const wire::Rep& rep, std::uint64_t transaction) {
  const HostKey key(sighting.from, rep.ids.local);
  judge_late_message(sighting, rep.ids);
  Connection* const known = find(key);
  if (known != nullptr && !known->active) known->latest_rep_time = sighting.time;
  const auto entry = requests_.find({sighting.from, sighting.to, rep.ids.remote});
  if (entry == requests_.end()) return;
  Request& request = entry->second;
  const bool is_repeated = known != nullptr && known->their_id == rep.ids.remote;
  if (answered_before_reset_.contains(entry->first)) {
    request.opening.is_ambiguous = true;
  } else if (!is_repeated) {
    judge_rep(sighting, rep, transaction, request);
    judge_acceptance(sighting, rep.ids, request);
    if (request.reports > 0) --request.reports;
  }
  const Offer asked = request.offer;
  const Opening opening = request.opening;
  if (request.reports == 0) requests_.erase(entry);
  if (is_repeated) return;
  end(key);
  connections_[key] = {.peer = sighting.to,
                       .own = {.frame = sighting.serial},
                       .theirs = asked,
                       .opening = opening,
                       .their_id = rep.ids.remote,
                       .latest_rep_time = sighting.time};
  awaiting_rtu_[{sighting.from, sighting.to, rep.ids.remote}] = rep.ids.local;
  // If the REP took more reads than the REQ offered, it has already been blamed, so those reads are allowed.
  const std::uint8_t reads_allowed = std::max(asked.responder_resources, rep.initiator_depth);
  connected_ = {sighting.from,
                rep.local_qpn,
                sighting.to,
                asked.qpn,
                std::min(rep.responder_resources, asked.initiator_depth),
                reads_allowed,
                opening.mtu(),
                asked.psn,
                asked.frame,
                sighting.serial,
                rep.starting_psn,
                rep.ids.local};
}

void CmRules::judge_rep(const Sighting& sighting, const wire::Rep& rep, std::uint64_t transaction,
                        const Request& request) const {
  const Offer& asked = request.offer;
  const Opening& opening = request.opening;
  if (rep.initiator_depth > asked.responder_resources || rep.responder_resources > asked.initiator_depth) {
    const bool is_like_srpt = asked.responder_resources == 4 && asked.initiator_depth == 0 &&
                              rep.responder_resources == 4 && rep.initiator_depth == 4;
    blame(sighting, Rule::kRepExceedsReq,
          fmt::format("its REP gives initiator depth {} and responder resources {}, but the REQ in frame {} "
                      "allows {} and {}{}",
                      rep.initiator_depth, rep.responder_resources, asked.frame, asked.responder_resources,
                      asked.initiator_depth,
                      is_like_srpt ? "; Linux's ib_srpt is known to do this, and it is harmless" : ""),
          {asked.frame});
  }
  if (!opening.is_ambiguous && transaction != opening.transaction) {
    blame(sighting, Rule::kWrongTransaction,
          fmt::format("its REP has transaction ID {:#x}, but the REQ in frame {} has {:#x}", transaction,
                      asked.frame, opening.transaction),
          {asked.frame});
  }
}

// Small IDs are not judged. Where IDs count from 1, a swapped pair is often another connection's true pair.
void CmRules::judge_ids(const Sighting& sighting, CommIds ids) {
  constexpr std::uint32_t kCounted = 0xffff;
  const Connection* const meant = find({sighting.from, ids.remote});
  if (meant == nullptr || meant->peer != sighting.to || meant->their_id != ids.local ||
      std::min(ids.local, ids.remote) <= kCounted)
    return;
  blame(sighting, Rule::kIdsSwapped,
        fmt::format("it gives {:#x} as its own ID, which is the peer's in frame {}", ids.local,
                    meant->theirs.frame),
        {meant->theirs.frame});
}

void CmRules::sent_sidr_rep(const Sighting& sighting, const wire::SidrRep& rep) {
  // The request stays on record, since a CM may answer any later request with that ID from the reply that it
  // has kept.
  const auto entry = sidr_requests_.find({sighting.from, sighting.to, rep.request_id});
  if (entry == sidr_requests_.end() || rep.status != wire::SidrStatus::kSuccess) return;
  const Question& req = entry->second;
  if (req.value.value_or(rep.service_id) == rep.service_id) return;
  blame(sighting, Rule::kSidrWrongService,
        fmt::format("it answers for service {:#x}, but frame {} asked for {:#x}", rep.service_id, req.frame,
                    *req.value),
        {req.frame});
}

void CmRules::received_rep(const Sighting& sighting, const wire::Rep& rep, std::uint64_t transaction) {
  Connection* const connection = find({sighting.to, rep.ids.remote});
  if (connection == nullptr || !connection->active) return;
  // Linux accepts a REP with another transaction ID and illumos drops it, so no answer to it is required.
  const bool may_be_dropped = transaction != connection->opening.transaction;
  if (!connection->their_id) {
    connection->opening.is_ambiguous = may_be_dropped;
    connection->their_id = rep.ids.local;
    connection->theirs = {rep.local_guid,      rep.local_qpn,    rep.responder_resources,
                          rep.initiator_depth, rep.starting_psn, sighting.serial};
    connection->theirs.qp_was_taken = established_.contains({sighting.to, rep.local_guid, rep.local_qpn});
    const Connection* const senders = find({sighting.from, rep.ids.local});
    if (senders == nullptr || senders->their_id != rep.ids.remote)
      altered_ids_.try_emplace({sighting.to, sighting.from, rep.ids.local}, rep.ids.remote);
    return;
  }
  if (connection->their_id != rep.ids.local) return;
  if (connection->theirs.qpn != rep.local_qpn || connection->theirs.psn != rep.starting_psn) {
    connection->opening.is_ambiguous = true;
    return;
  }
  if (may_be_dropped) return;
  if (connection->established) {
    rtus_owed_.add(rep.ids.remote,
                   {Rule::kRtuNotRepeated,
                    sighting.to,
                    sighting.serial,
                    sighting.time,
                    fmt::format("it had sent its RTU, received the REP again in frame {}, and did not answer",
                                sighting.serial),
                    {connection->rtu_frame}});
  } else if (connection->unanswered_frame == 0 && !connection->opening.is_ambiguous &&
             !may_be_taken_for_another(sighting, rep.ids)) {
    connection->unanswered_frame = sighting.serial;
    connection->unanswered_since = sighting.time;
  }
}

// A REP is rightly dropped if another connection still holds its sender's ID: one from before the sender
// restarted, or one that got the ID by a fault.
bool CmRules::may_be_taken_for_another(const Sighting& sighting, CommIds rep_ids) const {
  const auto holder = altered_ids_.find({sighting.to, sighting.from, rep_ids.local});
  return reset_hosts_.contains(sighting.from) ||
         (holder != altered_ids_.end() && holder->second != rep_ids.remote);
}

void CmRules::sent_rtu(const Sighting& sighting, CommIds ids) {
  const HostKey key(sighting.from, ids.local);
  rtus_owed_.discharge(key);
  Connection* const connection = find(key);
  if (connection == nullptr && sighting.from != sighting.to) judge_ids(sighting, ids);
  judge_late_message(sighting, ids);
  if (connection != nullptr) judge_rtu_has_cause(sighting, *connection);
  if (connection == nullptr || connection->their_id != ids.remote) return;
  if (!connection->active) {
    return blame(sighting, Rule::kRtuFromPassive,
                 fmt::format("it sent an RTU, though the REP in frame {} is its own", connection->own.frame),
                 {connection->own.frame});
  }
  if (connection->established) return;
  connection->rtu_frame = sighting.serial;
  // The missing MRA is judged only now, because the RTU proves that the host was still there to send one.
  const sim::Time silence = sighting.time - connection->unanswered_since;
  if (connection->unanswered_frame != 0 && silence > kAtOnce) {
    report_({Rule::kRepNotAcknowledged,
             sighting.from,
             connection->unanswered_frame,
             connection->unanswered_since,
             fmt::format("it received the REP again in frame {}, and sent nothing until its RTU {} later",
                         connection->unanswered_frame, base::format_time(silence)),
             {connection->theirs.frame, sighting.serial}});
  }
  establish(key, *connection);
  const Offer& own = connection->own;
  const Offer& theirs = connection->theirs;
  connected_ = {sighting.from,
                own.qpn,
                sighting.to,
                theirs.qpn,
                std::min(own.responder_resources, theirs.initiator_depth),
                theirs.responder_resources,
                connection->opening.mtu(),
                theirs.psn,
                own.frame,
                own.frame,
                own.psn,
                ids.local};
}

// Requests stay on record. One that an application saw before the reset may get its REJ afterwards, and a
// SIDR_REQ may get the reply that the CM has kept. Altered IDs stay too, as the CM may still hold them.
void CmRules::forget(fabric::NodeId host) {
  reset_hosts_.insert(host);
  erase_host(dreqs_, host);
  erase_host(misaddressed_, host);
  rtus_owed_.excuse(host);
  dreqs_owed_.excuse(host);
  for (const auto& [request, id] : awaiting_rtu_) {
    if (std::get<0>(request) == host) answered_before_reset_.insert(request);
  }
  erase_host(awaiting_rtu_, host);
  erase_host(connections_, host);
  erase_host(established_, host);
}

void CmRules::finish(sim::Time overdue) {
  rtus_owed_.report_those_before(overdue, report_);
  dreqs_owed_.report_those_before(overdue, report_);
}

}  // namespace rdmasim::traces
