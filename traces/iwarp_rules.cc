#include "traces/iwarp_rules.h"

#include <fmt/core.h>

#include "models/base/text.h"

namespace rdmasim::traces {
namespace {

using iwarp::ParsedFrame;
using wire::DdpSegment;
using wire::EnhancedWord;
using wire::RdmapOpcode;
using wire::TcpHeader;
using wire::TerminateCause;

std::string describe_types(wire::RtrSet types) {
  std::vector<std::string> names;
  for (const auto& type : wire::kRtrs) {
    if (types.has(type.value)) names.emplace_back(type.name);
  }
  return names.empty() ? "none" : "only " + base::join_words(names, "or");
}

std::string_view fault_in_terminate(const base::Payload& payload) {
  using wire::TerminateControl;
  if (payload.size() < TerminateControl::kSize) return "is shorter than its control field";
  if (wire::read_bits(payload, 0, TerminateControl::kReserved) != 0) return "sets reserved bits";
  const auto control = wire::decode<TerminateControl>(payload.slice(0, TerminateControl::kSize).bytes());
  // A local catastrophic error has no code, so any will do.
  const bool has_no_code = control.error_type == 0 && control.layer < 2;
  if (!has_no_code && !base::has_name(wire::kTerminateCauses, control.cause())) return "names no known error";
  const std::optional<DdpSegment> refused = wire::Terminate::from(payload).refused;
  const bool lacks_read =
      control.has_rdma_header && (!refused || refused->payload.size() < wire::ReadRequest::kSize);
  return (control.has_ddp_header && !refused) || lacks_read ? "lacks the headers that it announces" : "";
}

}  // namespace

void IwarpRules::blame(const Sighting& sighting, Rule rule, std::string message) const {
  report_({rule, sighting.from, sighting.serial, sighting.time, std::move(message)});
}

void IwarpRules::pass_up(const Sighting& sighting, const ParsedFrame& frame, bool was_sent) const {
  if (frame.defect || (!frame.start && frame.tag.kind != wire::PacketKind::kRdmapSend)) return;
  const wire::Packet packet{
      .route = sighting.packet.route, .payload = frame.bytes, .tcp = sighting.packet.tcp, .tag = frame.tag};
  on_frame_({sighting.serial, sighting.time, sighting.from, sighting.to, *frame.tag.kind, packet}, was_sent);
}

void IwarpRules::sent(const Sighting& sighting) {
  const TcpHeader& header = sighting.packet.tcp;
  const Key key{sighting.from, header.source_port, sighting.to, header.destination_port};
  const auto found = ends_.find(key);
  if (header.has(TcpHeader::kSyn) && (found == ends_.end() || !found->second.stream.began_with(header))) {
    ends_.insert_or_assign(key, End{StreamWatcher(header)});
  } else if (found == ends_.end()) {
    return;
  } else if (header.has(TcpHeader::kFin) || (header.has(TcpHeader::kRst) && header.has(TcpHeader::kAck))) {
    ends_.erase(found);
  } else {
    found->second.stream.sent(sighting.packet, [&](const ParsedFrame& frame) {
      judge_frame(found->second, sighting, frame);
      pass_up(sighting, frame, true);
    });
  }
}

void IwarpRules::received(const Sighting& sighting) {
  const TcpHeader& header = sighting.packet.tcp;
  const auto found = ends_.find({sighting.to, header.destination_port, sighting.from, header.source_port});
  if (found == ends_.end()) return;
  if (header.has(TcpHeader::kRst)) {
    ends_.erase(found);
    return;
  }
  End& end = found->second;
  end.stream.received(sighting.packet, [&](const ParsedFrame& frame) {
    if (frame.start) end.peer_start_frame = sighting.serial;
    end.has_received_fpdu = end.has_received_fpdu || (!frame.start && !frame.defect);
    pass_up(sighting, frame, false);
    if (!frame.segment) return;
    const wire::DdpControl& control = frame.segment->control;
    if (control.tagged && frame.segment->payload.empty()) {
      end.empty_tagged_frame = sighting.serial;
      end.empty_tagged_place = frame.segment->tagged;
    }
    if (control.opcode == RdmapOpcode::kReadResponse && control.last && end.reads_outstanding > 0)
      --end.reads_outstanding;
  });
}

void IwarpRules::judge_frame(End& end, const Sighting& sighting, const ParsedFrame& frame) {
  if (frame.defect == TerminateCause::kBadStartFrame) {
    blame(sighting, Rule::kBadStartFrame, fmt::format("its start frame has {}", frame.what_is_wrong));
  } else if (frame.defect) {
    // Misplaced markers spoil the CRC too.
    const bool is_marker = !wire::has_good_markers(frame.bytes, frame.tag.first_marker);
    blame(sighting, is_marker ? Rule::kBadMarker : Rule::kBadMpaCrc,
          is_marker ? "where a marker is due, its FPDU has none that points to its start"
                    : "its FPDU has a wrong CRC");
  } else if (frame.start && !end.stream.is_initiator() && end.stream.peer_frame()) {
    judge_reply(end, sighting);
  }
  if (!frame.segment) return;
  if (!std::exchange(end.has_sent_fpdu, true)) judge_first_fpdu(end, sighting, *frame.segment);
  if (const std::uint64_t earlier = std::exchange(end.terminate_frame, 0); earlier != 0)
    blame(sighting, Rule::kSentAfterTerminate,
          fmt::format("it sent an FPDU after its Terminate in frame {}", earlier));
  if (!frame.segment->control.tagged) judge_untagged(end, sighting, *frame.segment);
}

void IwarpRules::judge_reply(const End& end, const Sighting& sighting) const {
  const wire::StartFrame& request = *end.stream.peer_frame();
  const wire::StartFrame& reply = *end.stream.own_frame();
  if (request.enhanced.has_value() != reply.enhanced.has_value()) {
    return blame(sighting, Rule::kBadStartFrame,
                 fmt::format("its Reply is {}, but the Request in frame {} is not",
                             reply.enhanced ? "enhanced" : "plain", end.peer_start_frame));
  }
  if (!reply.enhanced || reply.header.rejected) return;
  const EnhancedWord& asked = *request.enhanced;
  const EnhancedWord& answer = *reply.enhanced;
  if (answer.peer_to_peer != asked.peer_to_peer) {
    blame(sighting, Rule::kPeerToPeerNotEchoed,
          fmt::format("its Reply has A={:d}, but the Request in frame {} has A={:d}", answer.peer_to_peer,
                      end.peer_start_frame, asked.peer_to_peer));
  } else if (answer.peer_to_peer && answer.rtr.empty()) {
    blame(sighting, Rule::kPeerToPeerNotEchoed, "its Reply has A=1, but allows no RTR type");
  }
  if (answer.ord > asked.ird && answer.ord != EnhancedWord::kUnnegotiated) {
    blame(sighting, Rule::kOrdExceedsIrd,
          fmt::format("its Reply has ORD {}, but the Request in frame {} has IRD {}", answer.ord,
                      end.peer_start_frame, asked.ird));
  }
}

void IwarpRules::judge_first_fpdu(const End& end, const Sighting& sighting, const DdpSegment& segment) const {
  if (!end.stream.is_initiator()) {
    if (!end.has_received_fpdu)
      blame(sighting, Rule::kResponderSentFirst,
            "as the responder, it sent an FPDU before it had received one");
    return;
  }
  const wire::StartFrame& reply = *end.stream.peer_frame();
  if (!reply.is_peer_to_peer() || segment.control.opcode == RdmapOpcode::kTerminate) return;
  const std::optional<wire::Rtr> type = segment.as_rtr();
  if (type && reply.enhanced->rtr.has(*type)) return;
  const std::string what =
      type ? fmt::format("its RTR is a {}", base::name_of(wire::kRtrs, *type)) : "its first FPDU is no RTR";
  blame(sighting, Rule::kRtrNotNegotiated,
        fmt::format("{}, but the Reply in frame {} allows {}", what, end.peer_start_frame,
                    describe_types(reply.enhanced->rtr)));
}

void IwarpRules::judge_untagged(End& end, const Sighting& sighting, const DdpSegment& segment) {
  const wire::UntaggedPlace& place = segment.untagged;
  if (place.queue >= wire::kDdpQueues) return;
  std::uint32_t& next_msn = end.next_msn[place.queue];
  if (place.msn != next_msn) {
    blame(sighting, Rule::kMsnOutOfOrder,
          fmt::format("its message on queue {} has MSN {}, but the next is {}", place.queue, place.msn,
                      next_msn));
  }
  next_msn = place.msn + (segment.control.last ? 1 : 0);
  if (segment.control.opcode == RdmapOpcode::kTerminate) {
    end.terminate_frame = sighting.serial;
    judge_terminate(end, sighting, segment.payload);
  }
  const std::optional<EnhancedWord>& peer = end.stream.peer_frame()->enhanced;
  if (!segment.read_request() || !peer || peer->ird == EnhancedWord::kUnnegotiated) return;
  // A Reply that allows a Read as RTR allows that one.
  const std::uint32_t allowed =
      std::max<std::uint32_t>(peer->ird, peer->peer_to_peer && peer->rtr.read && place.msn == 1 ? 1 : 0);
  if (++end.reads_outstanding <= allowed) return;
  blame(sighting, Rule::kTooManyReads,
        fmt::format("it has {} outstanding, but frame {} gave IRD {}",
                    base::counted(end.reads_outstanding, "read"), end.peer_start_frame, peer->ird));
}

void IwarpRules::judge_terminate(const End& end, const Sighting& sighting,
                                 const base::Payload& payload) const {
  if (const std::string_view fault = fault_in_terminate(payload); !fault.empty()) {
    return blame(
        sighting, Rule::kMalformedTerminate,
        fmt::format("its Terminate, which starts {}, {}", base::to_hex(payload.slice(0, 4).bytes()), fault));
  }
  const wire::Terminate message = wire::Terminate::from(payload);
  const bool blames_place =
      message.cause >= TerminateCause::kInvalidStag && message.cause <= TerminateCause::kOffsetWraps;
  if (!blames_place || end.empty_tagged_frame == 0 || !message.refused) return;
  const bool names_empty_segment = message.refused->tagged == end.empty_tagged_place &&
                                   message.refused_length == wire::ddp_header_size(true);
  if (!names_empty_segment) return;
  blame(sighting, Rule::kEmptyMessageRefused,
        fmt::format("it refused the empty message in frame {} ({})", end.empty_tagged_frame,
                    base::name_of(wire::kTerminateCauses, message.cause)));
}

}  // namespace rdmasim::traces
