#include "traces/rules/judge.h"

#include "traces/rules/packet_rules.h"

namespace rdmasim::traces {

Judge::Judge(Findings report, sim::Time skew)
    : report_(std::move(report)), court_{report_, skew}, rc_(report_, skew), nvme_(report_), cm_(report_) {}

std::optional<wire::Mad> Judge::cm_message_in(const Sighting& sighting) {
  if (!wire::is_cm(sighting.kind) || !wire::mad_header_of(sighting.packet).is_cm_message())
    return std::nullopt;
  return wire::mad_of(sighting.packet);
}

void Judge::packet_sent(const Sighting& sighting) const {
  if (!is_plainly_sound(sighting.packet)) judge_packet(sighting, report_);
}

void Judge::request_received(const Sighting& sighting, Seat sender, Fate fate) {
  Dialogue::Flow& flow = sender.outbound();
  rc_.received_request(flow.order, sighting, fate == Fate::kUntouched);
  const bool is_new = flow.responder.received(court_, sighting, fate);
  if (!sighting.packet.info().starts()) return;
  ResponderRules& own = sender.inbound().responder;
  if (is_new) own.note_own_request(court_, sighting);
  NvmeQueue* const queue = sender.dialogue->nvme.get();
  if (queue == nullptr || !is_new) return;
  // The sender may be acting on a message that it has got early.
  if (!flow.responder.has_followed_all() || !own.has_followed_all() || own.has_early_packets())
    queue->commands.lose_track();
  if (const std::optional<QueueMessage> message = QueueMessage::in_packet(sighting))
    nvme_.take(*queue, *message, sender.side);
}

void Judge::response_sent(const Sighting& sighting, Seat sender) {
  if (sighting.packet.is_trimmed()) return;
  Dialogue::Flow& flow = sender.inbound();
  rc_.sent_response(flow.order, sighting);
  flow.responder.sent(court_, sighting);
}

void Judge::mad_received(const Sighting& sighting, const wire::Mad& mad) {
  cm_.received(sighting, mad);
  nvme_.received(sighting, mad);
}

void Judge::connected(const ConnectedQp& end, Seat seat) {
  RcFlow::Terms& inbound = seat.inbound().order.terms;
  if (!seat.inbound().order.has_begun) {
    inbound.read_slots = end.read_slots;
    inbound.responder_mtu = end.mtu;
    inbound.offer_frame = end.own_frame;
  }
  if (seat.outbound().order.has_begun) return;
  RcFlow::Terms& outbound = seat.outbound().order.terms;
  outbound.request_frame = end.request_frame;
  outbound.first_psn = end.first_psn;
  outbound.requester_mtu = end.mtu;
  outbound.reads_allowed = end.reads_allowed;
}

void Judge::open_stream_end(Seat seat, bool initiates) const {
  seat.stream_end() = std::make_unique<IwarpRules>(report_, initiates);
}

void Judge::frame_sent(const Sighting& sighting, const iwarp::ParsedFrame& frame, Seat sender) {
  Dialogue& dialogue = *sender.dialogue;
  const IwarpRules* const peer = sender.opposite().stream_end().get();
  const bool is_sound =
      peer != nullptr ? peer->has_sent_only_sound_fpdus() : sender.stream_end()->sees_every_flaw;
  sender.stream_end()->rdmap.is_peer_sound = is_sound && !dialogue.has_altered_stream;
  sender.stream_end()->sent(sighting, frame);
  if (!dialogue.nvme || frame.start) return;
  if (!frame.segment || dialogue.has_altered_stream) dialogue.nvme->commands.lose_track();
  if (!frame.segment) return;
  if (const auto message = QueueMessage::in_segment(sighting, *frame.segment, frame.tag.starts_message))
    nvme_.take(*dialogue.nvme, *message, sender.side);
}

void Judge::close(Dialogue& dialogue, const std::array<std::optional<sim::Time>, 2>& until) const {
  // A fatal NAK takes both QPs to the error state, in which they answer nothing.
  const bool has_failed =
      dialogue.flows[0].responder.has_refused() || dialogue.flows[1].responder.has_refused();
  for (const std::size_t side : {0U, 1U}) {
    const Seat seat{&dialogue, side};
    const std::optional<sim::Time> owed_until = has_failed ? std::nullopt : until[side];
    seat.inbound().responder.close(court_, owed_until);
    if (!owed_until) continue;
    if (seat.stream_end()) seat.stream_end()->rdmap.close(*owed_until);
    const bool is_target = dialogue.nvme && dialogue.nvme->host_side != side;
    if (is_target && seat.outbound().responder.has_followed_all() &&
        !seat.outbound().responder.has_early_packets())
      dialogue.nvme->commands.close(report_, *owed_until);
  }
}

void Judge::finish(sim::Time now, bool ran_out) {
  const sim::Time overdue = ran_out ? sim::kNever : now - sim::kSecond;
  cm_.finish(overdue);
  nvme_.finish(overdue);
}

}  // namespace rdmasim::traces
