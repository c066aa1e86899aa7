// The part of CmRules that follows connections to their ends, by DREQ, DREP and REJ.
#include "traces/rules/cm_rules.h"

#include <fmt/core.h>

namespace rdmasim::traces {
namespace {

// Finds the receiver's connections with the sender in which the sender has that ID.
std::vector<HostKey> keys_by_peer_id(const auto& connections, const Sighting& sighting, std::uint32_t id) {
  std::vector<HostKey> keys;
  for (const auto& [key, connection] : connections) {
    if (key.first == sighting.to && connection.peer == sighting.from && connection.their_id == id)
      keys.push_back(key);
  }
  return keys;
}

}  // namespace

void CmRules::end(const HostKey& key) {
  const Connection* const connection = find(key);
  if (connection == nullptr) return;
  if (connection->established) {
    established_.erase({key.first, connection->theirs.guid, connection->theirs.qpn});
  } else if (!connection->active) {
    awaiting_rtu_.erase({key.first, connection->peer, connection->their_id.value_or(0)});
  }
  connections_.erase(key);
}

// If a message may have ended a connection, the rules take it as ended and drop what it owes. A connection
// that awaits its RTU is kept instead: it owes nothing, and must be known when its REP is repeated.
void CmRules::end_by_peer(const Sighting& sighting, wire::CommIds ids) {
  const HostKey key(sighting.to, ids.remote);
  Connection* const connection = find(key);
  if (const auto earlier = misaddressed_.find(key); earlier != misaddressed_.end()) {
    if ((connection != nullptr ? connection->their_id : earlier->second) == ids.local)
      misaddressed_.erase(earlier);
  }
  if (connection == nullptr) return;
  connection->may_have_ended = true;
  if (connection->their_id.value_or(ids.local) != ids.local) misaddressed_[key] = connection->their_id;
  const bool awaits_rtu = !connection->active && !connection->established;
  if (!awaits_rtu || connection->their_id == ids.local) end(key);
}

void CmRules::sent_dreq(const Sighting& sighting, const wire::Dreq& dreq) {
  const HostKey key(sighting.from, dreq.ids.local);
  const Connection* const connection = find(key);
  if (connection == nullptr) {
    if (sighting.from != sighting.to) judge_ids(sighting, dreq.ids);
  } else if (connection->their_id == dreq.ids.remote && !connection->opening.is_ambiguous &&
             dreq.remote_qpn != connection->theirs.qpn) {
    blame(sighting, Rule::kDreqWrongQpn,
          fmt::format("its DREQ names QP {:#x}, but the peer's is {:#x} in frame {}", dreq.remote_qpn,
                      connection->theirs.qpn, connection->theirs.frame),
          {connection->theirs.frame});
  }
  // This DREQ may have been waiting for the link when the peer's came, with its ID already in TIMEWAIT.
  if (const auto crossed = dreqs_.find({sighting.from, sighting.to, dreq.ids.remote});
      crossed != dreqs_.end())
    crossed->second.value.reset();
  dreqs_owed_.discharge(key);
  misaddressed_.erase(key);
  rtus_owed_.discharge_if_since(key, sighting.time - kAtOnce);
  end(key);
}

// A side that has left the connection may be in TIMEWAIT, where Linux answers with the transaction ID of an
// earlier exchange.
void CmRules::received_dreq(const Sighting& sighting, wire::CommIds ids, std::uint64_t transaction) {
  const Connection* const connection = find({sighting.to, ids.remote});
  const bool is_open = connection != nullptr && connection->established && !connection->may_have_ended;
  ask(dreqs_, sighting, ids.local, is_open ? std::optional(transaction) : std::nullopt);
  // A side that still waits for its REP answers such a DREQ, and goes on waiting.
  if (connection != nullptr && !connection->their_id) misaddressed_.try_emplace({sighting.to, ids.remote});
  end_by_peer(sighting, ids);
}

void CmRules::sent_drep(const Sighting& sighting, wire::CommIds ids, std::uint64_t transaction) {
  const auto dreq = dreqs_.extract({sighting.from, sighting.to, ids.remote});
  if (!misaddressed_.contains({sighting.from, ids.local}))
    ended_.add({sighting.from, sighting.to, ids.remote}, {ids.local, sighting.serial, sighting.time});
  if (!dreq || dreq.mapped().value.value_or(transaction) == transaction) return;
  blame(sighting, Rule::kWrongTransaction,
        fmt::format("its DREP has transaction ID {:#x}, but the DREQ in frame {} has {:#x}", transaction,
                    dreq.mapped().frame, *dreq.mapped().value),
        {dreq.mapped().frame});
}

void CmRules::sent_rej(const Sighting& sighting, const wire::Rej& rej) {
  const HostKey key(sighting.from, rej.ids.local);
  // Such a REJ is for a message that belongs to no connection.
  if (rej.reason != wire::RejectReason::kInvalidCommId) {
    judge_answered(sighting, rej.ids, rej.answered);
    // After rejecting a stale REP, Linux still waits for a sound one.
    if (rej.reason != wire::RejectReason::kStaleConnection)
      ended_.add({sighting.from, sighting.to, rej.ids.remote},
                 {rej.ids.local, sighting.serial, sighting.time});
  }
  std::optional<Offer> refused;
  const auto entry = requests_.find({sighting.from, sighting.to, rej.ids.remote});
  if (entry != requests_.end() && rej.answered == wire::Answered::kReq) {
    const Request request = entry->second;
    // A request that an application has refused stays on record, since a copy of it may get the same REJ.
    if (request.reports == 0) requests_.erase(entry);
    refused = request.offer;
    if (rej.reason == wire::RejectReason::kConsumer && rej.ids.local != 0 && request.is_sound &&
        request.reports == 0) {
      blame(sighting, Rule::kRejectedUnseen,
            fmt::format("it rejected the REQ in frame {} in the name of an application that never saw it",
                        request.offer.frame),
            {request.offer.frame});
    }
  } else if (const Connection* const connection = find(key)) {
    refused = connection->theirs;
  }
  end(key);
  if (!refused || !refused->qp_was_taken || rej.reason != wire::RejectReason::kStaleConnection) return;
  const auto old = established_.find({sighting.from, refused->guid, refused->qpn});
  if (old == established_.end()) return;
  dreqs_owed_.add(
      old->second,
      {Rule::kStaleNotDisconnected,
       sighting.from,
       sighting.serial,
       sighting.time,
       fmt::format("it rejected QP {:#x} as stale in frame {}, and sent no DREQ for the old connection",
                   refused->qpn, sighting.serial),
       {refused->frame}});
}

void CmRules::received_rej(const Sighting& sighting, const wire::Rej& rej) {
  // A peer that times out identifies the connection by its own ID alone.
  if (rej.reason == wire::RejectReason::kTimeout) {
    const auto meant = awaiting_rtu_.find({sighting.to, sighting.from, rej.ids.local});
    if (meant != awaiting_rtu_.end()) end({sighting.to, meant->second});
    // So a late REJ from before a restart ends whichever connection has that ID now.
    if (reset_hosts_.contains(sighting.from)) {
      for (const HostKey& reused : keys_by_peer_id(connections_, sighting, rej.ids.local)) end(reused);
    }
  }
  end_by_peer(sighting, rej.ids);
}

}  // namespace rdmasim::traces
