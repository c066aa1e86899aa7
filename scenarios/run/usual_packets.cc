#include "scenarios/run/usual_packets.h"

#include <algorithm>

#include "models/sa/administrator.h"
#include "models/sa/client.h"
#include "models/wire/cm_other_messages.h"
#include "models/wire/ip_cm.h"
#include "models/wire/nvme_cm.h"
#include "scenarios/run/data_check.h"

namespace rdmasim::scenarios {
namespace {

using wire::make_mad;
using wire::Operation;
using wire::PacketKind;

// These are the values that a Linux host would use.
constexpr std::uint16_t kUsualPort = 7471;
constexpr std::uint16_t kSourcePort = 32768;
constexpr std::uint8_t kResponseTimeout = 20;
constexpr std::uint8_t kServiceTimeout = 24;
constexpr std::uint8_t kAckDelay = 15;
constexpr std::uint8_t kRnrTimer = 12;
constexpr std::uint32_t kUsualSize = 64;

template <class Request>
Request with_ip_header(Request request, const PacketContext& context) {
  wire::encode(wire::IpCmHeader::between(context.own.ip, kSourcePort, context.peer.ip), request.private_data);
  return request;
}

wire::Req usual_req(const PacketContext& context) {
  const Script::Conversation& talk = context.talk;
  return with_ip_header(wire::Req{.local_comm_id = talk.ids.local,
                                  .service_id = service_id_of(wire::PortSpace::kTcp, kUsualPort),
                                  .local_guid = context.own.guid,
                                  .local_qpn = talk.local_qpn,
                                  .responder_resources = 16,
                                  .initiator_depth = 16,
                                  .remote_response_timeout = kResponseTimeout,
                                  .local_response_timeout = kResponseTimeout,
                                  .retry_count = 7,
                                  .path_mtu = wire::mtu_code(talk.path_mtu),
                                  .rnr_retry_count = 7,
                                  .max_cm_retries = 15,
                                  .primary = context.path},
                        context);
}

wire::Mad usual_message(const PacketContext& context, PacketKind kind) {
  const Script::Conversation& talk = context.talk;
  const std::uint64_t answer = talk.transaction_id;
  const std::uint64_t question = talk.ids.local;
  switch (kind) {
    case PacketKind::kCmReq: return make_mad(usual_req(context), question);
    case PacketKind::kCmMra: return make_mad(wire::Mra{talk.ids, talk.answering, kServiceTimeout}, answer);
    case PacketKind::kCmRej: return make_mad(wire::Rej{talk.ids, talk.answering}, answer);
    case PacketKind::kCmRep:
      return make_mad(wire::Rep{.ids = talk.ids,
                                .local_qpn = talk.local_qpn,
                                .responder_resources = talk.responder_resources,
                                .initiator_depth = talk.initiator_depth,
                                .target_ack_delay = kAckDelay,
                                .rnr_retry_count = 7,
                                .local_guid = context.own.guid},
                      answer);
    case PacketKind::kCmRtu: return make_mad(wire::Rtu{talk.ids}, answer);
    case PacketKind::kCmDreq: return make_mad(wire::Dreq{talk.ids, context.remote_qpn}, question);
    case PacketKind::kCmDrep: return make_mad(wire::Drep{talk.ids}, answer);
    case PacketKind::kCmSidrReq:
      return make_mad(
          with_ip_header(wire::SidrReq{.request_id = talk.ids.local,
                                       .service_id = service_id_of(wire::PortSpace::kUdp, kUsualPort)},
                         context),
          question);
    case PacketKind::kCmSidrRep:
      return make_mad(wire::SidrRep{.request_id = talk.ids.remote,
                                    .qpn = talk.local_qpn,
                                    .service_id = talk.service_id,
                                    .qkey = wire::kUdpSpaceQkey},
                      answer);
    case PacketKind::kCmLap:
      return make_mad(wire::Lap{talk.ids, context.remote_qpn, kResponseTimeout, context.alternate_path},
                      question);
    case PacketKind::kCmApr: return make_mad(wire::Apr{talk.ids}, answer);
    default: break;
  }
  wire::Mad get{};
  wire::encode(wire::MadHeader{.method = wire::MadHeader::kGet,
                               .transaction_id = question,
                               .attribute = wire::CmAttribute::kClassPortInfo},
               get);
  return get;
}

wire::Mad usual_sa_request(const PacketContext& context, PacketKind kind) {
  using wire::ServiceRecord;
  if (kind == PacketKind::kSaPathGet || kind == PacketKind::kSaPathResponse)
    return sa::path_query(0, context.own.gid, context.peer.gid, wire::kDefaultPkey);
  if (kind != PacketKind::kSaServiceSet)
    return wire::make_sa_request(wire::MadHeader::kGet, ServiceRecord::kId, ServiceRecord());
  return sa::service_registration(
      {.gid = context.own.gid, .pkey = wire::kDefaultPkey, .lease = ServiceRecord::kForEver});
}

Operation operation_of(const SendPacketStep& step) {
  switch (step.kind) {
    case PacketKind::kRcSend:
    case PacketKind::kUcSend:
    case PacketKind::kUdSend: return Operation::kSend;
    case PacketKind::kRcWrite:
    case PacketKind::kUcWrite: return Operation::kWrite;
    case PacketKind::kRcReadRequest: return Operation::kReadRequest;
    case PacketKind::kRcReadResponse: return Operation::kReadResponse;
    case PacketKind::kRcAtomic: return step.gives("compare") ? Operation::kCompareSwap : Operation::kFetchAdd;
    case PacketKind::kRcAtomicAck: return Operation::kAtomicAcknowledge;
    case PacketKind::kCnp: return Operation::kCongestionNotification;
    default: return Operation::kAcknowledge;
  }
}

// Returns the opcode that has the headers that the step fills in, or else the plain opcode of its kind.
std::uint8_t opcode_for(const SendPacketStep& step) {
  wire::Service service = wire::Service::kRc;
  if (step.kind == PacketKind::kUcSend || step.kind == PacketKind::kUcWrite) service = wire::Service::kUc;
  if (step.kind == PacketKind::kUdSend) service = wire::Service::kUd;
  std::optional<std::uint8_t> plain;
  for (unsigned code = 0; code < std::size(wire::kOpcodes); ++code) {
    const auto opcode = static_cast<std::uint8_t>(code);
    const wire::OpcodeInfo& info = wire::kOpcodes[opcode];
    if (info.operation != operation_of(step) || info.part != step.part) continue;
    if (step.kind != PacketKind::kCnp && wire::service_of(opcode) != service) continue;
    if (info.has(wire::kImmediate) == step.gives("imm") &&
        info.has(wire::kIeth) == step.gives("invalidate_rkey"))
      return opcode;
    plain = plain.value_or(opcode);
  }
  return plain.value();
}

std::uint8_t syndrome_for(PacketKind kind) {
  if (kind == PacketKind::kRcNak) return wire::Aeth::kSequenceError;
  return kind == PacketKind::kRcRnrNak ? wire::Aeth::kRnrNak | kRnrTimer : wire::Aeth::kAckWithoutCredits;
}

base::Payload data_of(const SendPacketStep& step, std::uint32_t size) {
  if (step.data) return base::Payload::copy_of(*step.data);
  return base::Payload(base::Extent::generated(DataCheck::kScriptedPattern, size));
}

wire::RdmapOpcode rdmap_opcode_for(const SendPacketStep& step) {
  switch (step.kind) {
    case PacketKind::kRdmapWrite: return wire::RdmapOpcode::kWrite;
    case PacketKind::kRdmapReadRequest: return wire::RdmapOpcode::kReadRequest;
    case PacketKind::kRdmapReadResponse: return wire::RdmapOpcode::kReadResponse;
    case PacketKind::kRdmapTerminate: return wire::RdmapOpcode::kTerminate;
    default: return wire::send_opcode(false, step.gives("invalidate_stag"));
  }
}

// The frame has room for the private data that the step gives, and for the NVMe fields that it names.
wire::StreamFrame usual_start_frame(const Script& script, const ScriptStream& stream,
                                    const SendPacketStep& step) {
  std::optional<bool> enhanced;
  for (const auto& [field, value] : step.fields) {
    if (field->name() == "revision" && !step.gives("enhanced") && script.value_of(value, field->mask()) < 2)
      enhanced = false;
    if (field->name() == "enhanced") enhanced = script.value_of(value, field->mask()) != 0;
  }
  const bool is_reply = step.kind == PacketKind::kMpaRep;
  std::size_t size = 0;
  for (const std::string_view name : {"recfmt", "qid", "hrqsize", "hsqsize", "cntlid", "crqsize"}) {
    if (step.gives(name)) size = is_reply ? wire::NvmeReply::kSize : wire::NvmeRequest::kSize;
  }
  if (step.gives("nvme_status")) size = wire::NvmeReject::kSize;
  for (const GivenBytes& given : step.bytes) {
    if (given.field == "private_data") size = std::max(size, script.value_of(given.value).size());
  }
  return stream.usual_start_frame(is_reply, enhanced, base::Bytes(size));
}

}  // namespace

wire::Packet usual_mad(const PacketContext& context, PacketKind kind) {
  return wire::packet_for(usual_message(context, kind), context.route, wire::kDefaultPkey, 0);
}

wire::Packet usual_sa_mad(const PacketContext& context, PacketKind kind, const fabric::Directory& directory,
                          const fabric::Topology& topology) {
  wire::Mad mad = usual_sa_request(context, kind);
  if (wire::is_sa_response(kind)) {
    sa::Administrator administrator(directory, topology);
    const auto attribute_of = [](const wire::Mad& any) {
      return wire::decode<wire::MadHeader>(any).attribute;
    };
    const std::optional<wire::Mad>& asked = context.talk.sa_request;
    const std::optional<wire::Mad> answer =
        asked && attribute_of(*asked) == attribute_of(mad) ? administrator.answer(*asked) : std::nullopt;
    mad = answer ? *answer : *administrator.answer(mad);
  }
  return wire::packet_for(mad, context.route, wire::kDefaultPkey, 0);
}

wire::Packet usual_transport_packet(const PacketContext& context, const SendPacketStep& step,
                                    std::optional<std::uint32_t> size) {
  if (step.kind == PacketKind::kPfc)
    return wire::pause_packet(context.route.source_mac, context.route.lane(), wire::kLongestPause);
  const Script::Conversation& talk = context.talk;
  wire::Packet packet{.route = context.route,
                      .bth = {.opcode = opcode_for(step), .mig_req = true, .dest_qp = context.remote_qpn}};
  const wire::OpcodeInfo& info = packet.info();
  packet.bth.psn = info.is_response() ? talk.response_psn : talk.request_psn;
  packet.bth.ack_req =
      !info.is_response() && info.ends() && wire::service_of(packet.bth.opcode) == wire::Service::kRc;
  packet.aeth = {syndrome_for(step.kind), talk.msn};
  packet.deth = {talk.remote_qkey.value_or(verbs::QpAttr().qkey), talk.local_qpn};

  std::uint32_t usual_size = 0;
  if (info.operation == Operation::kSend || info.operation == Operation::kWrite)
    usual_size = info.ends() ? kUsualSize : talk.path_mtu;
  if (info.operation == Operation::kReadResponse) usual_size = std::min(talk.read_left, talk.path_mtu);
  if (info.operation == Operation::kReadRequest) {
    packet.reth.dma_length = size.value_or(kUsualSize);
    return packet;
  }
  if (step.kind == PacketKind::kCnp) {
    packet.bth = {.opcode = packet.bth.opcode, .congestion = 1, .dest_qp = context.remote_qpn};
    packet.payload = base::Payload(base::Extent::zeros(size.value_or(wire::kCnpPayloadSize)));
    return packet;
  }
  packet.payload = data_of(step, size.value_or(usual_size));
  packet.reth.dma_length = packet.payload_size();
  return packet;
}

wire::Packet usual_stream_packet(const Script& script, const ScriptStream& stream, const SendPacketStep& step,
                                 std::optional<std::uint32_t> size, std::optional<wire::TaggedPlace> remote,
                                 const base::Payload* capsule) {
  wire::StreamFrame frame;
  if (wire::is_start_frame(step.kind)) {
    frame = usual_start_frame(script, stream, step);
  } else if (wire::is_rdmap(step.kind)) {
    const bool is_response = step.kind == PacketKind::kRdmapReadResponse;
    const bool has_header_only =
        step.kind == PacketKind::kRdmapReadRequest || step.kind == PacketKind::kRdmapTerminate;
    const std::uint32_t length = size.value_or(is_response ? stream.usual_response_size() : kUsualSize);
    frame = stream.usual_fpdu({rdmap_opcode_for(step), step.part,
                               capsule != nullptr ? *capsule : data_of(step, has_header_only ? 0 : length),
                               length, remote.value_or(wire::TaggedPlace())});
  } else if (step.kind == PacketKind::kTcpData) {
    frame.bytes = data_of(step, size.value_or(kUsualSize));
  }
  return {.route = {.framing = wire::Framing::kTcpIpv4},
          .payload = frame.bytes,
          .tcp = {.destination_port = kUsualPort,
                  .flags = step.kind == PacketKind::kTcpSyn ? wire::TcpHeader::kSyn : wire::TcpHeader::kAck},
          .tag = frame.tag};
}

}  // namespace rdmasim::scenarios
