#include "traces/rc_rules.h"

#include <fmt/core.h>

#include <utility>

#include "models/base/text.h"
#include "models/transport/timers.h"

namespace rdmasim::traces {

using wire::Aeth;
using wire::PacketKind;
using wire::psn_distance;

void RcRules::connected(const ConnectedQp& end) {
  read_slots_[{end.host, end.qpn}] = end.read_slots;
  responders_[{end.peer, end.peer_qpn}] = {end.host, end.qpn};
}

void RcRules::forget(const HostKey& qp) {
  latest_[qp.first] = {};
  flows_.erase(qp);
  read_slots_.erase(qp);
  responders_.erase(qp);
  last_read_response_psn_.erase(qp);
}

void RcRules::forget(fabric::NodeId host) {
  latest_[host] = {};
  erase_host(flows_, host);
  erase_host(read_slots_, host);
  erase_host(responders_, host);
  erase_host(last_read_response_psn_, host);
}

RcRules::Flow& RcRules::flow_into(const Sighting& request) {
  const wire::Bth& bth = request.packet.bth;
  auto& [qpn, flow] = latest_[request.to];
  if (flow == nullptr || qpn != bth.dest_qp) {
    qpn = bth.dest_qp;
    flow = &flows_[{request.to, qpn}];
  }
  if (!std::exchange(flow->has_begun, true)) {
    flow->requester = request.from;
    flow->first_psn = flow->next_psn = bth.psn;
    if (const auto promise = read_slots_.extract({request.to, qpn})) flow->read_slots = promise.mapped();
  }
  return *flow;
}

RcRules::Flow* RcRules::flow_answered_by(const Sighting& response, bool may_guess) {
  const HostKey requester(response.to, response.packet.bth.dest_qp);
  if (const auto known = responders_.find(requester); known != responders_.end()) {
    const auto flow = flows_.find(known->second);
    return flow == flows_.end() ? nullptr : &flow->second;
  }
  if (!may_guess) return nullptr;
  // A NAK can name a packet that never came, a little outside those that did.
  constexpr std::int32_t kSlack = 1 << 12;
  const std::uint32_t psn = response.packet.bth.psn;
  auto match = flows_.end();
  for (auto entry = flows_.lower_bound({response.from, 0});
       entry != flows_.end() && entry->first.first == response.from; ++entry) {
    const Flow& flow = entry->second;
    if (!flow.has_begun || flow.requester != response.to) continue;
    if (psn_distance(psn, flow.first_psn) < -kSlack || psn_distance(psn, flow.next_psn) > kSlack) continue;
    if (match != flows_.end()) return nullptr;
    match = entry;
  }
  if (match == flows_.end()) return nullptr;
  responders_[requester] = match->first;
  return &match->second;
}

void RcRules::received(const Sighting& sighting) {
  switch (sighting.kind) {
    case PacketKind::kRcSend:
    case PacketKind::kRcWrite: received_data(flow_into(sighting), sighting.packet); break;
    case PacketKind::kRcReadRequest:
    case PacketKind::kRcAtomic: received_fetch(flow_into(sighting), sighting.packet); break;
    case PacketKind::kRcRnrNak: received_rnr_nak(sighting); break;
    default: break;
  }
}

void RcRules::note_jump(Flow& flow, std::int32_t distance) {
  if (distance < 0) {
    flow.interrupted_psn.reset();
  } else if (!std::exchange(flow.gap_unanswered, true) && flow.message_packets >= 2) {
    flow.interrupted_psn = flow.message_psn;
  }
  flow.message_packets = 0;
}

void RcRules::received_data(Flow& flow, const wire::Packet& packet) {
  const std::uint32_t psn = packet.bth.psn;
  if (psn != flow.next_psn) note_jump(flow, psn_distance(psn, flow.next_psn));
  flow.next_psn = (psn + 1) & wire::kPsnMask;
  const wire::OpcodeInfo& info = packet.info();
  const bool is_write = info.operation == wire::Operation::kWrite;
  const std::uint32_t size = packet.payload_size();
  if (info.starts()) {
    flow.message_packets = 1;
    flow.message_psn = psn;
    flow.write_left = is_write ? packet.reth.dma_length : 0;
    flow.packet_size = size;
  } else if (flow.message_packets > 0) {
    ++flow.message_packets;
    const bool fits =
        info.ends() ? size == flow.write_left : size == flow.packet_size && size < flow.write_left;
    if (flow.replayed_inside && is_write && fits) flow.after_replay_psn = psn;
  }
  flow.replayed_inside = false;
  flow.write_left -= std::min(size, flow.write_left);
  if (info.ends()) flow.message_packets = 0;
}

void RcRules::received_fetch(Flow& flow, const wire::Packet& packet) {
  const std::uint32_t psn = packet.bth.psn;
  flow.has_fetched = true;
  flow.interrupted_psn.reset();
  if (psn_distance(psn, flow.next_psn) < 0) {
    flow.replayed_inside = flow.message_packets > 0 && psn_distance(psn, flow.message_psn) < 0;
    return;
  }
  const bool cuts_in = std::exchange(flow.message_packets, 0) > 0;
  flow.next_psn = (psn + 1) & wire::kPsnMask;
  if (flow.read_slots == 0 || (flow.latest_fetch_psn && psn_distance(psn, *flow.latest_fetch_psn) <= 0))
    return;
  flow.latest_fetch_psn = psn;
  // A request that can be refused for another cause counts as the first, which is never one too many.
  const bool is_plain_read =
      packet.info().operation == wire::Operation::kReadRequest && packet.reth.dma_length <= 1U << 31;
  flow.fetches.push({psn, is_plain_read && !cuts_in ? static_cast<std::uint32_t>(flow.fetches.size()) : 0});
}

void RcRules::received_rnr_nak(const Sighting& sighting) {
  Flow* const flow = flow_answered_by(sighting, true);
  // A NAK that overtakes a read's response also says that the response was lost, which needs no wait.
  if (flow == nullptr || flow->has_fetched || (flow->rnr_wait && sighting.time < flow->rnr_wait->until))
    return;
  has_seen_rnr_nak_ = true;
  const sim::Time wait = transport::rnr_wait(sighting.packet.aeth.syndrome - Aeth::kRnrNak);
  flow->rnr_wait = {sighting.packet.bth.psn, sighting.serial, sighting.time, sighting.time + wait};
}

void RcRules::sent(const Sighting& sighting) {
  switch (sighting.kind) {
    case PacketKind::kRcSend:
    case PacketKind::kRcWrite:
      if (has_seen_rnr_nak_) sent_request(sighting);
      break;
    case PacketKind::kRcAck: sent_ack(sighting); break;
    case PacketKind::kRcReadResponse:
    case PacketKind::kRcAtomicAck:
      if (sighting.packet.info().ends()) sent_fetched(sighting);
      break;
    case PacketKind::kRcNak: sent_nak(sighting); break;
    default: break;
  }
}

void RcRules::sent_request(const Sighting& sighting) {
  const auto flow = flows_.find({sighting.to, sighting.packet.bth.dest_qp});
  if (flow == flows_.end() || flow->second.requester != sighting.from) return;
  const std::optional<Wait> wait = std::exchange(flow->second.rnr_wait, std::nullopt);
  if (!wait || wait->psn != sighting.packet.bth.psn || sighting.time >= wait->until) return;
  report_({Rule::kResentDuringRnrWait, sighting.from, sighting.serial, sighting.time,
           fmt::format("it sent PSN {:#x} again {} after the RNR NAK in frame {}, which asked for {}",
                       wait->psn, base::format_time(sighting.time - wait->from), wait->frame,
                       base::format_time(wait->until - wait->from))});
}

void RcRules::sent_ack(const Sighting& sighting) {
  const wire::Bth& bth = sighting.packet.bth;
  const auto read = last_read_response_psn_.find({sighting.to, bth.dest_qp});
  if (read == last_read_response_psn_.end() || psn_distance(bth.psn, read->second) < 0) return;
  if (bth.psn == read->second) {
    report_({Rule::kAckOfRead, sighting.from, sighting.serial, sighting.time,
             fmt::format("its ACK has PSN {:#x}, which is that of a read's response", bth.psn)});
  }
  last_read_response_psn_.erase(read);
}

void RcRules::sent_fetched(const Sighting& sighting) {
  const wire::Bth& bth = sighting.packet.bth;
  if (sighting.kind == PacketKind::kRcReadResponse)
    last_read_response_psn_[{sighting.to, bth.dest_qp}] = bth.psn;
  Flow* const flow = flow_answered_by(sighting, false);
  while (flow != nullptr && !flow->fetches.empty() && psn_distance(flow->fetches.front().psn, bth.psn) <= 0)
    flow->fetches.pop();
}

void RcRules::sent_nak(const Sighting& sighting) {
  Flow* const flow = flow_answered_by(sighting, true);
  if (flow == nullptr) return;
  const std::uint32_t psn = sighting.packet.bth.psn;
  const auto accuse = [&](Rule rule, std::string message) {
    report_({rule, sighting.from, sighting.serial, sighting.time, std::move(message)});
  };
  if (sighting.packet.aeth.syndrome == Aeth::kSequenceError) {
    flow->gap_unanswered = false;
    if (std::exchange(flow->interrupted_psn, std::nullopt) != psn) return;
    accuse(
        Rule::kNakBehindReceived,
        fmt::format("its NAK asks for PSN {:#x}, which it had received in order, with more behind it", psn));
  } else if (sighting.packet.aeth.syndrome == Aeth::kInvalidRequest) {
    if (flow->after_replay_psn == psn) {
      accuse(
          Rule::kReplayBrokeWrite,
          fmt::format(
              "after a duplicate read, it refused PSN {:#x}, the next packet of the write in progress", psn));
    }
    if (flow->fetches.empty()) return;
    const Fetch& refused = flow->fetches.front();
    if (refused.psn != psn || refused.outstanding == 0 || refused.outstanding >= flow->read_slots) return;
    accuse(
        Rule::kAdvertisedReadRefused,
        fmt::format("it refused the read with PSN {:#x} while {} were outstanding, but it had advertised {}",
                    psn, refused.outstanding, flow->read_slots));
  }
}

}  // namespace rdmasim::traces
