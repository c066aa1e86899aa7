// The part of RunJudge that follows TCP connections, each end as it sees them.
#include "traces/rules/run_judge.h"

#include "models/wire/nvme_cm.h"

namespace rdmasim::traces {

void RunJudge::stream_opened(const HostKey& qp, std::uint16_t port) {
  nvme_ports_.erase({qp.first, port});
  if (nvme_qps_.extract(qp)) nvme_ports_.emplace(qp.first, port);
}

void RunJudge::open_stream(const Sighting& syn) {
  const wire::TcpHeader& header = syn.packet.tcp;
  const bool initiates = !header.has(wire::TcpHeader::kAck);
  const auto other = streams_.find({syn.to, header.destination_port, syn.from, header.source_port});
  const bool joins = !initiates && other != streams_.end() &&
                     other->second.initial_sequence + 1 == header.acknowledgement &&
                     !other->second.owner.seat().opposite().stream_end();
  const OwnedSeat owner{joins ? other->second.owner.dialogue : std::make_shared<Dialogue>(),
                        initiates ? 0U : 1U};
  // The two ends may then be in different connections.
  if (!joins && !initiates && other != streams_.end())
    other->second.owner.dialogue->has_altered_stream = true;
  judge_.open_stream_end(owner.seat(), initiates);
  owner.seat().stream_end()->rdmap.knows_keys = is_opaque(syn.from);
  // In a divided run, the other end may have another judge.
  const bool is_alone = !are_frames_ordered_ && !joins;
  owner.seat().stream_end()->sees_every_flaw = is_alone;
  streams_.insert_or_assign(
      {syn.from, header.source_port, syn.to, header.destination_port},
      StreamEnd{owner, StreamWatcher(header, is_alone || is_opaque(syn.from)), header.sequence});
}

void RunJudge::segment_sent(const Sighting& sighting) {
  using wire::TcpHeader;
  const TcpHeader& header = sighting.packet.tcp;
  const auto found = streams_.find({sighting.from, header.source_port, sighting.to, header.destination_port});
  if (header.has(TcpHeader::kSyn) &&
      (found == streams_.end() || found->second.initial_sequence != header.sequence))
    return open_stream(sighting);
  if (found == streams_.end()) return;
  if (header.has(TcpHeader::kFin) || (header.has(TcpHeader::kRst) && header.has(TcpHeader::kAck))) {
    streams_.erase(found);
    return;
  }
  const Seat seat = found->second.owner.seat();
  StreamWatcher& watcher = found->second.watcher;
  watcher.sent(sighting.packet, [&](const iwarp::ParsedFrame& frame) {
    const bool is_nvme =
        frame.start && seat.side == 0 &&
        (is_opaque(sighting.from) ? wire::is_nvme_request(frame.start->private_data, header.destination_port)
                                  : nvme_ports_.erase({sighting.from, header.source_port}) > 0);
    if (is_nvme)
      seat.dialogue->nvme = std::make_unique<NvmeQueue>(judge_.nvme().sent_request(sighting, *frame.start));
    judge_.frame_sent(sighting, frame, seat);
    if (!frame.start) return;
    const Sighting arrival{sighting.serial, sighting.time, sighting.to,
                           sighting.from,   sighting.kind, sighting.packet};
    watcher.read_early_arrivals(
        [&](const iwarp::ParsedFrame& early) { seat.stream_end()->received(arrival, early); });
  });
  seat.stream_end()->has_sent_unread_bytes = watcher.has_sent_unread_bytes();
}

void RunJudge::segment_received(const Sighting& sighting, Fate fate) {
  const wire::TcpHeader& header = sighting.packet.tcp;
  const auto found = streams_.find({sighting.to, header.destination_port, sighting.from, header.source_port});
  if (found == streams_.end()) return;
  if (header.has(wire::TcpHeader::kRst)) {
    streams_.erase(found);
    return;
  }
  const Seat seat = found->second.owner.seat();
  if (fate == Fate::kAltered) seat.dialogue->has_altered_stream = true;
  found->second.watcher.received(sighting.packet, [&](const iwarp::ParsedFrame& frame) {
    seat.stream_end()->received(sighting, frame);
  });
}

}  // namespace rdmasim::traces
