#include "traces/cm_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "models/wire/ip_cm.h"

namespace rdmasim::traces {
namespace {

using wire::CommIds;
using wire::message_in;
using wire::PacketKind;

// A message that follows a repeated REP this closely may have been queued before that came.
constexpr sim::Time kAtOnce = 10 * sim::kMillisecond;

// Whether rdma_cm can hand it to a listener at all.
bool is_sound(const wire::Req& req) {
  const auto space = static_cast<wire::PortSpace>(req.service_id >> 16);
  const bool transport_fits = (space == wire::PortSpace::kTcp && req.transport_type == wire::Req::kRc) ||
                              (space == wire::PortSpace::kInfiniband && req.transport_type == wire::Req::kUc);
  return transport_fits && wire::decode<wire::IpCmHeader>(req.private_data).is_sound();
}

}  // namespace

CmRules::Connection* CmRules::find(const HostKey& key) {
  const auto found = connections_.find(key);
  return found == connections_.end() ? nullptr : &found->second;
}

void CmRules::establish(const HostKey& key, Connection& connection) {
  connection.established = true;
  if (!connection.active) awaiting_rtu_.erase({key.first, connection.peer, connection.their_id.value_or(0)});
  established_[{key.first, connection.theirs.guid, connection.theirs.qpn}] = key.second;
}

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

void CmRules::sent(const Sighting& sighting, const wire::Mad& mad) {
  const auto ids = message_in<CommIds>(mad);
  const HostKey key(sighting.from, ids.local);
  switch (sighting.kind) {
    case PacketKind::kCmReq: {
      const auto req = message_in<wire::Req>(mad);
      connections_.try_emplace(key, Connection{.peer = sighting.to,
                                               .own = {req.local_guid, req.local_qpn, req.responder_resources,
                                                       req.initiator_depth},
                                               .active = true});
      break;
    }
    case PacketKind::kCmRep: sent_rep(sighting, message_in<wire::Rep>(mad)); break;
    case PacketKind::kCmRtu: sent_rtu(sighting, ids); break;
    case PacketKind::kCmRej: sent_rej(sighting, message_in<wire::Rej>(mad)); break;
    case PacketKind::kCmMra:
      if (Connection* const connection = find(key)) connection->unanswered_frame = 0;
      break;
    case PacketKind::kCmDreq:
      dreqs_owed_.settle(key);
      rtus_owed_.settle_if_since(key, sighting.time - kAtOnce);
      end(key);
      break;
    default: break;
  }
}

void CmRules::received(const Sighting& sighting, const wire::Mad& mad) {
  const auto ids = message_in<CommIds>(mad);
  const HostKey key(sighting.to, ids.remote);
  switch (sighting.kind) {
    case PacketKind::kCmReq: received_req(sighting, message_in<wire::Req>(mad)); break;
    case PacketKind::kCmRep: received_rep(sighting, message_in<wire::Rep>(mad)); break;
    case PacketKind::kCmRtu:
      if (Connection* const connection = find(key);
          connection != nullptr && !connection->active && connection->their_id == ids.local) {
        establish(key, *connection);
      }
      break;
    case PacketKind::kCmRej:
      // One that gives up names the connection by its own ID alone.
      if (find(key) == nullptr && message_in<wire::Rej>(mad).reason == wire::RejectReason::kTimeout) {
        const auto meant = awaiting_rtu_.find({sighting.to, sighting.from, ids.local});
        if (meant != awaiting_rtu_.end()) end({sighting.to, meant->second});
      }
      end(key);
      break;
    case PacketKind::kCmDreq: end(key); break;
    default: break;
  }
}

void CmRules::received_req(const Sighting& sighting, const wire::Req& req) {
  latest_request_ = {sighting.to, sighting.from, req.local_comm_id};
  const auto [entry, is_new] = requests_.try_emplace(latest_request_);
  Request& request = entry->second;
  // Copies can differ, and the answer may be to any of them.
  request.offer = {req.local_guid, req.local_qpn,
                   std::max(request.offer.responder_resources, req.responder_resources),
                   std::max(request.offer.initiator_depth, req.initiator_depth)};
  request.is_sound = is_sound(req) && (is_new || request.is_sound);
  if (is_new) request.frame = sighting.serial;
}

void CmRules::request_reported() {
  if (const auto entry = requests_.find(latest_request_); entry != requests_.end())
    entry->second.reported = true;
}

void CmRules::sent_rep(const Sighting& sighting, const wire::Rep& rep) {
  const HostKey key(sighting.from, rep.ids.local);
  const auto entry = requests_.extract({sighting.from, sighting.to, rep.ids.remote});
  const Connection* const known = find(key);
  if (!entry || (known != nullptr && known->their_id == rep.ids.remote)) return;
  const Offer& asked = entry.mapped().offer;
  if (rep.initiator_depth > asked.responder_resources || rep.responder_resources > asked.initiator_depth) {
    report_({Rule::kRepExceedsReq, sighting.from, sighting.serial, sighting.time,
             fmt::format("its REP gives initiator depth {} and responder resources {}, but the REQ in frame "
                         "{} allows {} and {}",
                         rep.initiator_depth, rep.responder_resources, entry.mapped().frame,
                         asked.responder_resources, asked.initiator_depth)});
  }
  end(key);
  connections_[key] = {.peer = sighting.to, .theirs = asked, .their_id = rep.ids.remote};
  awaiting_rtu_[{sighting.from, sighting.to, rep.ids.remote}] = rep.ids.local;
  on_connected_({sighting.from, rep.local_qpn, sighting.to, asked.qpn,
                 std::min(rep.responder_resources, asked.initiator_depth)});
}

void CmRules::received_rep(const Sighting& sighting, const wire::Rep& rep) {
  Connection* const connection = find({sighting.to, rep.ids.remote});
  if (connection == nullptr || !connection->active) return;
  if (!connection->their_id) {
    connection->their_id = rep.ids.local;
    connection->theirs = {rep.local_guid, rep.local_qpn, rep.responder_resources, rep.initiator_depth};
  } else if (connection->their_id != rep.ids.local) {
    return;
  } else if (connection->established) {
    rtus_owed_.add(rep.ids.remote,
                   {Rule::kRtuNotRepeated, sighting.to, sighting.serial, sighting.time,
                    fmt::format("it had sent its RTU, received the REP again in frame {}, and did not answer",
                                sighting.serial)});
  } else if (connection->unanswered_frame == 0) {
    connection->unanswered_frame = sighting.serial;
    connection->unanswered_since = sighting.time;
  }
}

void CmRules::sent_rtu(const Sighting& sighting, CommIds ids) {
  const HostKey key(sighting.from, ids.local);
  rtus_owed_.settle(key);
  Connection* const connection = find(key);
  if (connection == nullptr || connection->their_id != ids.remote || connection->established) return;
  // Only the RTU proves that it was still there to send an MRA.
  const sim::Time silence = sighting.time - connection->unanswered_since;
  if (connection->unanswered_frame != 0 && silence > kAtOnce) {
    report_({Rule::kRepNotAcknowledged, sighting.from, connection->unanswered_frame,
             connection->unanswered_since,
             fmt::format("it received the REP again in frame {}, and sent nothing until its RTU {} later",
                         connection->unanswered_frame, base::format_time(silence))});
  }
  establish(key, *connection);
  on_connected_({sighting.from, connection->own.qpn, sighting.to, connection->theirs.qpn,
                 std::min(connection->own.responder_resources, connection->theirs.initiator_depth)});
}

void CmRules::sent_rej(const Sighting& sighting, const wire::Rej& rej) {
  const HostKey key(sighting.from, rej.ids.local);
  std::optional<Offer> refused;
  const auto entry = requests_.find({sighting.from, sighting.to, rej.ids.remote});
  if (entry != requests_.end() && rej.answered == wire::Answered::kReq) {
    const Request request = entry->second;
    // One that an application has refused stays, since a copy of it may draw the same REJ.
    if (!request.reported) requests_.erase(entry);
    refused = request.offer;
    if (rej.reason == wire::RejectReason::kConsumer && rej.ids.local != 0 && request.is_sound &&
        !request.reported) {
      report_({Rule::kRejectedUnseen, sighting.from, sighting.serial, sighting.time,
               fmt::format("it rejected the REQ in frame {} in the name of an application that never saw it",
                           request.frame)});
    }
  } else if (const Connection* const connection = find(key)) {
    refused = connection->theirs;
  }
  end(key);
  if (!refused || rej.reason != wire::RejectReason::kStaleConnection) return;
  const auto old = established_.find({sighting.from, refused->guid, refused->qpn});
  if (old == established_.end()) return;
  dreqs_owed_.add(
      old->second,
      {Rule::kStaleNotDisconnected, sighting.from, sighting.serial, sighting.time,
       fmt::format("it rejected QP {:#x} as stale in frame {}, and sent no DREQ for the old connection",
                   refused->qpn, sighting.serial)});
}

// Requests stay: one that an application saw before the reset may draw its REJ afterwards.
void CmRules::forget(fabric::NodeId host) {
  rtus_owed_.excuse(host);
  dreqs_owed_.excuse(host);
  erase_host(awaiting_rtu_, host);
  erase_host(connections_, host);

  erase_host(established_, host);
}

void CmRules::finish(sim::Time overdue) {
  rtus_owed_.report_those_before(overdue, report_);
  dreqs_owed_.report_those_before(overdue, report_);
}

}  // namespace rdmasim::traces
