#include "analysis/captures/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "models/wire/ip_cm.h"
#include "models/wire/nvme_cm.h"
#include "models/wire/payload_fields.h"

namespace rdmasim::analysis {
namespace {

using traces::Connection;

void add_start_frame(const wire::StartFrame& start, std::vector<Parameter>& parameters) {
  parameters = {
      {"revision", start.header.revision}, {"crc", start.header.crc}, {"markers", start.header.markers}};
  if (!start.enhanced) return;
  parameters.insert(parameters.end(), {{"ird", start.enhanced->ird},
                                       {"ord", start.enhanced->ord},
                                       {"peer_to_peer", start.enhanced->peer_to_peer}});
}

base::ByteView request_data(const Connection& connection) {
  if (connection.mpa_request) return connection.mpa_request->private_data;
  return base::ByteView(connection.req->private_data).subspan(wire::IpCmHeader::kSize);
}

void add_parameters(const Connection& connection, Summary& summary) {
  std::vector<Parameter>& asked = summary.sides[0].parameters;
  std::vector<Parameter>& agreed = summary.sides[1].parameters;
  if (connection.service_id) asked.push_back({"service_id", *connection.service_id});
  if (connection.mtu != 0) asked.push_back({"path_mtu", connection.mtu});
  if (const auto& req = connection.req) {
    asked.insert(asked.end(), {{"initiator_depth", req->initiator_depth},
                               {"responder_resources", req->responder_resources},
                               {"retry_count", req->retry_count},
                               {"rnr_retry_count", req->rnr_retry_count},
                               {"timeout", req->primary.ack_timeout}});
  }
  if (const auto& rep = connection.rep) {
    agreed = {{"initiator_depth", rep->initiator_depth},
              {"responder_resources", rep->responder_resources},
              {"rnr_retry_count", rep->rnr_retry_count}};
  }
  if (connection.mpa_request) add_start_frame(*connection.mpa_request, asked);
  if (connection.mpa_reply) add_start_frame(*connection.mpa_reply, agreed);
  if (!connection.is_nvme) return;
  const auto request = wire::decode<wire::NvmeRequest>(request_data(connection));
  asked.insert(asked.end(), {{"qid", request.qid}, {"hsqsize", request.hsqsize}});
}

std::string describe_private_data(const Connection& connection, base::ByteView data) {
  if (connection.sides[1].port == wire::kNvmePort || connection.is_nvme) {
    const auto nvme =
        data.size() >= wire::NvmeReject::kSize ? wire::decode<wire::NvmeReject>(data) : wire::NvmeReject();
    if (const auto* const refusal = base::row_with(wire::kNvmeRefusals, nvme.status))
      return fmt::format(", with NVMe status {} ({})", refusal->name, refusal->meaning);
  }
  const base::Bytes bytes = wire::without_padding({data.begin(), data.end()});
  if (bytes.empty()) return {};
  const bool is_text =
      std::all_of(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte >= ' ' && byte <= '~'; });
  return ", with private data " +
         (is_text ? '"' + std::string(bytes.begin(), bytes.end()) + '"' : base::to_hex(bytes));
}

std::string ending_of(const Connection& connection, const HostNames& names) {
  const auto by = [&](const Connection::Mark& mark) {
    return fmt::format("by {} in frame {}", names[connection.sides[mark.side].host], mark.frame);
  };
  if (connection.rejection)
    return fmt::format("rejected {}: {}", by(*connection.rejection), reason_for_rejection(connection));
  if (connection.termination)
    return fmt::format("terminated {}: {}", by(*connection.termination),
                       reason_for_termination(connection, names));
  std::string text;
  if (connection.refusal)
    text = fmt::format("failed at a NAK {}: {}; then ", by(*connection.refusal),
                       reason_for_refusal(connection, names));
  if (connection.sidr_rep) return fmt::format("answered with QP {:#x}", connection.sidr_rep->qpn);
  if (connection.closing) {
    const bool is_reset = connection.closing->kind == wire::PacketKind::kTcpRst;
    return fmt::format("{}{} {}{}", text, is_reset ? "reset" : "disconnected", by(*connection.closing),
                       connection.state == Connection::State::kClosed ? "" : ", with no answer");
  }
  if (connection.state == Connection::State::kRequested) return "its request has no answer";
  return text + (connection.state == Connection::State::kClosed ? "disconnected"
                                                                : "still open where the capture ends");
}

}  // namespace

std::string reason_for_rejection(const Connection& connection) {
  if (connection.sidr_rep) {
    return fmt::format("SIDR status {} ({})", static_cast<int>(connection.sidr_rep->status),
                       base::name_of(wire::kSidrStatuses, connection.sidr_rep->status));
  }
  if (connection.mpa_reply)
    return "the Reply refuses" + describe_private_data(connection, connection.mpa_reply->private_data);
  const wire::Rej& rej = *connection.rej;
  return fmt::format("reason {} ({}){}", static_cast<int>(rej.reason),
                     base::name_of(wire::kRejectReasons, rej.reason),
                     describe_private_data(connection, rej.private_data));
}

std::string reason_for_refusal(const Connection& connection, const HostNames& names) {
  const Connection::Refusal& refusal = *connection.refusal;
  const std::string nak =
      fmt::format("NAK {:#x} ({})", refusal.syndrome, base::name_of(wire::kNaks, refusal.syndrome));
  if (!refusal.request) return nak + " of a request that is not in the capture";
  const Connection::Request& request = *refusal.request;
  const bool is_send = request.kind == wire::PacketKind::kRcSend;
  std::string why;
  if (refusal.syndrome == wire::Aeth::kRemoteAccessError && !is_send) {
    why = fmt::format(": R_Key {:#x} is wrong, or does not allow that for {} at {:#x}", request.rkey,
                      base::counted(request.length, "byte"), request.va);
  } else if (request.kind == wire::PacketKind::kRcAtomic && request.va % 8 != 0) {
    why = fmt::format(": its address {:#x} is not a multiple of 8", request.va);
  } else if (is_send) {
    why = refusal.syndrome == wire::Aeth::kInvalidRequest
              ? ": usually the receive is too small"
              : ": the receive is faulty, or on some stacks too small";
  } else if (refusal.syndrome == wire::Aeth::kInvalidRequest) {
    why = request.kind == wire::PacketKind::kRcWrite
              ? ": usually the QP does not allow writes, or a packet's length or place is wrong"
              : ": usually the QP does not allow the operation, or has too many reads outstanding";
  }
  return fmt::format("{} of the {} that {} sent in frame {}{}", nak,
                     request.name.empty() ? base::name_of(wire::kPacketKinds, request.kind) : request.name,
                     names[connection.sides[1 - refusal.side].host], request.frame, why);
}

std::string reason_for_termination(const Connection& connection, const HostNames& names) {
  const wire::Terminate& message = connection.terminate;
  std::string cause = wire::describe_cause(message.cause);
  if (!message.refused) return cause;
  const wire::DdpSegment& segment = *message.refused;
  const std::uint32_t size =
      message.refused_length - std::min<std::uint32_t>(message.refused_length, segment.header_size());
  std::string details;
  if (const std::optional<wire::ReadRequest> read = segment.read_request()) {
    details = fmt::format("for {} at offset {:#x} of STag {:#x}", base::counted(read->size, "byte"),
                          read->source_offset, read->source_stag);
  } else if (segment.control.tagged) {
    details = fmt::format("to offset {:#x} of STag {:#x}", segment.tagged.offset, segment.tagged.stag);
  } else {
    details = fmt::format("with MSN {} on queue {}", segment.untagged.msn, segment.untagged.queue);
  }
  if (size > 0 && segment.control.opcode != wire::RdmapOpcode::kReadRequest)
    details = fmt::format("of {} {}", base::counted(size, "byte"), details);
  return fmt::format(
      "{}, for the {} {} that {} sent{}", cause,
      base::name_of(wire::kPacketKinds, wire::kind_of(segment.control.opcode)), details,
      names[connection.sides[1 - connection.termination->side].host],
      message.cause == wire::TerminateCause::kNoBuffer ? "; usually no receive was posted" : "");
}

Summary summarize(const Connection& connection, const HostNames& names) {
  Summary summary{
      .number = connection.number,
      .transport = connection.transport,
      .type = base::name_of(traces::kConnectionTypes, connection.type),
      .is_nvme = connection.is_nvme,
      .nvme_commands = connection.nvme_totals.commands,
      .nvme_errors = connection.nvme_totals.errors,
      .nvme_unanswered = connection.nvme_totals.unanswered.size(),
      .first_frame = connection.first_frame,
      .last_frame = connection.last_frame,
      .state = base::name_of(traces::kConnectionStates,
                             connection.rejection ? Connection::State::kRejected : connection.state),
      .ending = ending_of(connection, names)};
  for (std::size_t i = 0; i < summary.sides.size(); ++i) {
    const Connection::Side& side = connection.sides[i];
    summary.sides[i] = {names[side.host], side.qpn,   side.port,           {},
                        side.packets,     side.bytes, side.retransmissions};
  }
  add_parameters(connection, summary);
  return summary;
}

}  // namespace rdmasim::analysis
