#include "traces/rules/run_judge.h"

#include "models/wire/ip_cm.h"
#include "models/wire/nvme_cm.h"

namespace rdmasim::traces {

JudgedQp& RunJudge::add_qp(const HostKey& own, const HostKey& peer) {
  remove_qp(own);
  JudgedQp qp{.peer_host = peer.first, .peer_qpn = peer.second, .first_frame = frames_ + 1};
  const auto other = qps_.find(peer);
  const bool is_mutual =
      other != qps_.end() && other->second.peer_host == own.first && other->second.peer_qpn == own.second;
  if (is_mutual && !other->second.is_joined) {
    qp.owner = {other->second.owner.dialogue, 1 - other->second.owner.side};
    qp.is_joined = other.value().is_joined = true;
    other.value().first_frame = qp.first_frame;
  } else {
    qp.owner = {std::make_shared<Dialogue>(), 0};
    // The peer's QP will get requests from one that it does not know of.
    if (other != qps_.end()) other->second.owner.seat().inbound().responder.give_up();
  }
  ResponderRules& responder = qp.owner.seat().inbound().responder;
  responder.knows_keys = is_opaque(own.first);
  const auto strangers = aims_.find({peer.first, own.first, own.second});
  if (strangers != aims_.end() && strangers->second.count > (qp.is_joined ? 1U : 0U)) responder.give_up();
  Aiming& aiming = aims_[{own.first, peer.first, peer.second}];
  if (++aiming.count > 1) {
    aiming.owner = {};
    if (other != qps_.end()) other->second.owner.seat().inbound().responder.give_up();
  } else {
    aiming.owner = qp.owner;
  }
  return qps_[own] = std::move(qp);
}

void RunJudge::remove_qp(const HostKey& key) {
  const auto entry = qps_.find(key);
  if (entry == qps_.end()) return;
  const JudgedQp qp = std::move(entry.value());
  qps_.erase(entry);
  if (!qp.peer_qpn) return;
  qp.owner.seat().outbound().order.rnr_wait.reset();
  const auto aiming = aims_.find({key.first, qp.peer_host, *qp.peer_qpn});
  if (--aiming.value().count == 0) aims_.erase(aiming);
}

void RunJudge::qp_ready(const ReadyQp& ready) {
  // Of a script's or a real peer's QPs, only the latest use is known.
  const auto known = qps_.find(ready.peer);
  const bool is_offered =
      known != qps_.end() && !known->second.is_joined && known->second.peer_qpn == ready.own.second;
  if (is_opaque(ready.peer.first) && !is_offered) {
    remove_qp(ready.own);
    add_qp(ready.peer, ready.own);
  }
  JudgedQp& qp = add_qp(ready.own, ready.peer);
  const Seat seat = qp.owner.seat();
  seat.inbound().responder.start_at(ready.first_psn);
  seat.inbound().responder.set_responder_mtu(ready.mtu);
  seat.outbound().responder.set_requester_mtu(ready.mtu);
  attach_nvme(ready.own, seat);
}

void RunJudge::connected(const ConnectedQp& end) {
  const HostKey own(end.host, end.qpn);
  const HostKey peer(end.peer, end.peer_qpn);
  auto qp = qps_.find(own);
  const bool is_known = qp != qps_.end() && qp->second.peer_host == end.peer &&
                        qp->second.peer_qpn == end.peer_qpn && !qp->second.has_agreed;
  if (!is_known && !is_opaque(end.host)) return;
  if (!is_known) {
    if (is_opaque(end.peer)) remove_qp(peer);
    add_qp(own, peer);
    if (is_opaque(end.peer)) add_qp(peer, own);
    qp = qps_.find(own);
  }
  qp.value().has_agreed = true;
  const Seat seat = qp->second.owner.seat();
  Judge::connected(end, seat);
  // The active side may send before its RTU is seen.
  if (is_opaque(end.peer)) attach_nvme(peer, seat.opposite());
  if (is_opaque(end.host)) {
    opaque_qpns_[{end.host, end.id}] = end.qpn;
    attach_nvme(own, seat);
    if (end.mtu != 0) seat.inbound().responder.set_responder_mtu(end.mtu);
    if (end.mtu != 0) seat.inbound().responder.start_at(end.expected_psn);
  }
}

void RunJudge::attach_nvme(const HostKey& qp, Seat seat) {
  const auto entry = nvme_qps_.find(qp);
  if (entry == nvme_qps_.end() || !entry->second) return;
  seat.dialogue->nvme = std::make_unique<NvmeQueue>(*std::exchange(entry->second, std::nullopt));
  seat.dialogue->nvme->host_side = seat.side;
}

void RunJudge::add_nvme_qp(const HostKey& qp) {
  nvme_qps_[qp].reset();
  judge_.nvme().excuse_retry(qp.first);
}

void RunJudge::qp_reset(fabric::NodeId host, std::uint32_t qpn) {
  remove_qp({host, qpn});
  nvme_qps_.erase({host, qpn});
}

void RunJudge::device_reset(fabric::NodeId host) {
  std::vector<HostKey> lost;
  for (const auto& [key, qp] : qps_) {
    if (key.first == host) lost.push_back(key);
  }
  for (const HostKey& key : lost) remove_qp(key);
  erase_host(nvme_qps_, host);
  std::erase_if(nvme_ports_, [host](const HostKey& port) { return port.first == host; });
  erase_host(streams_, host);
  judge_.cm().forget(host);
  judge_.rc().note_reset(host);
  judge_.nvme().forget(host);
}

// A QP that nobody has told of gets a dialogue of its own, in which only its requester is judged.
JudgedQp& RunJudge::receiver_of(const Sighting& request) {
  JudgedQp& qp = qps_[{request.to, request.packet.bth.dest_qp}];
  if (qp.owner.dialogue) return qp;
  qp = {.owner = {std::make_shared<Dialogue>(), 0}, .peer_host = request.from};
  qp.owner.seat().inbound().responder.give_up();
  return qp;
}

Seat RunJudge::responder_of(const Sighting& response) const {
  const auto aiming = aims_.find({response.from, response.to, response.packet.bth.dest_qp});
  return aiming == aims_.end() ? Seat() : aiming->second.owner.seat();
}

void RunJudge::mad_sent(const Sighting& sighting, const wire::Mad& mad) {
  if (sighting.kind == wire::PacketKind::kCmReq) {
    const auto req = wire::message_in<wire::Req>(mad);
    const HostKey qp(sighting.from, req.local_qpn);
    const base::ByteView data = base::ByteView(req.private_data).subspan(wire::IpCmHeader::kSize);
    if (nvme_qps_.contains(qp) ||
        (is_opaque(qp.first) && wire::is_nvme_request(data, static_cast<std::uint16_t>(req.service_id))))
      nvme_qps_[qp] = judge_.nvme().sent_req(sighting, mad);
  }
  if (const std::optional<ConnectedQp> end = judge_.cm().sent(sighting, mad)) connected(*end);
  if (sighting.kind != wire::PacketKind::kCmDrep) return;
  const auto qpn = opaque_qpns_.extract({sighting.from, wire::message_in<wire::CommIds>(mad).local});
  if (const auto qp = qpn ? qps_.find({sighting.from, qpn.mapped()}) : qps_.end(); qp != qps_.end())
    qp->second.owner.seat().inbound().responder.note_end(sighting);
}

void RunJudge::sent(const Sighting& sighting) {
  if (are_frames_ordered_) frames_ = sighting.serial;
  if (sighting.to == fabric::kNoNode || sighting.kind == wire::PacketKind::kPfc) return;
  if (wire::is_stream(sighting.kind)) return segment_sent(sighting);
  judge_.packet_sent(sighting);
  if (Judge::is_rc_response(sighting)) {
    if (const Seat responder = responder_of(sighting)) judge_.response_sent(sighting, responder);
  } else if (wire::is_cm(sighting.kind)) {
    if (const std::optional<wire::Mad> mad = Judge::cm_message_in(sighting)) mad_sent(sighting, *mad);
  } else if (judge_.rc().has_seen_rnr_nak()) {
    const auto qp = qps_.find({sighting.to, sighting.packet.bth.dest_qp});
    if (qp != qps_.end() && qp->second.peer_host == sighting.from)
      judge_.rc().sent_request(qp->second.owner.seat().inbound().order, sighting);
  }
}

void RunJudge::anticipate(const wire::Packet& packet, fabric::NodeId from, fabric::NodeId to) const {
  if (packet.info().is_response()) return;
  const auto qp = qps_.find({to, packet.bth.dest_qp});
  if (qp == qps_.end()) return;
  const Dialogue::Flow& flow = qp->second.owner.seat().inbound();
  sim::prefetch(&flow.order, 2);
  sim::prefetch(&flow.responder, 4);
  if (packet.bth.ack_req && qp->second.peer_qpn) {
    const auto aiming = aims_.find({to, from, *qp->second.peer_qpn});
    if (aiming != aims_.end()) sim::prefetch(&aiming->second, 1);
  }
  flow.responder.prefetch_log();
}

void RunJudge::received(const Sighting& sighting, Fate fate) {
  if (Judge::is_rc_request(sighting)) {
    const JudgedQp& qp = receiver_of(sighting);
    if (sighting.serial < qp.first_frame && fate == Fate::kUntouched) fate = Fate::kMoved;
    judge_.request_received(sighting, qp.owner.seat().opposite(),
                            qp.peer_host == sighting.from ? fate : Fate::kAltered);
  } else if (wire::is_stream(sighting.kind)) {
    segment_received(sighting, fate);
  } else if (sighting.kind == wire::PacketKind::kRcRnrNak) {
    if (const Seat responder = responder_of(sighting))
      judge_.rc().received_rnr_nak(responder.inbound().order, sighting);
  } else if (const std::optional<wire::Mad> mad = Judge::cm_message_in(sighting)) {
    judge_.mad_received(sighting, *mad);
  } else if (sighting.kind == wire::PacketKind::kUnknown) {
    // It may have taken a PSN, or shown a gap.
    if (const auto qp = qps_.find({sighting.to, sighting.packet.bth.dest_qp}); qp != qps_.end())
      qp->second.owner.seat().inbound().responder.give_up();
  }
}

}  // namespace rdmasim::traces
