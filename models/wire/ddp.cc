#include "models/wire/ddp.h"

namespace rdmasim::wire {

PacketKind kind_of(RdmapOpcode opcode) {
  switch (opcode) {
    case RdmapOpcode::kWrite: return PacketKind::kRdmapWrite;
    case RdmapOpcode::kReadRequest: return PacketKind::kRdmapReadRequest;
    case RdmapOpcode::kReadResponse: return PacketKind::kRdmapReadResponse;
    case RdmapOpcode::kTerminate: return PacketKind::kRdmapTerminate;
    default: return opcode < RdmapOpcode::kTerminate ? PacketKind::kRdmapSend : PacketKind::kTcpData;
  }
}

DdpSegment DdpSegment::of(RdmapOpcode opcode) {
  DdpSegment segment;
  segment.control.opcode = opcode;
  segment.control.tagged = opcode == RdmapOpcode::kWrite || opcode == RdmapOpcode::kReadResponse;
  if (opcode == RdmapOpcode::kReadRequest) segment.untagged.queue = kReadQueue;
  if (opcode == RdmapOpcode::kTerminate) segment.untagged.queue = kTerminateQueue;
  return segment;
}

std::optional<DdpSegment> DdpSegment::from(const base::Payload& ulpdu) {
  std::array<std::uint8_t, ddp_header_size(false)> header{};
  ulpdu.copy_part(0, header);
  DdpSegment segment{decode<DdpControl>(header)};
  if (ulpdu.size() < segment.header_size()) return std::nullopt;
  const base::ByteView place = base::ByteView(header).subspan(DdpControl::kSize);
  if (segment.control.tagged) {
    segment.tagged = decode<TaggedPlace>(place);
  } else {
    segment.untagged = decode<UntaggedPlace>(place);
  }
  segment.payload = ulpdu.slice(segment.header_size(), ulpdu.size() - segment.header_size());
  return segment;
}

base::Payload DdpSegment::ulpdu() const {
  std::array<std::uint8_t, ddp_header_size(false)> header{};
  encode(control, header);
  const base::ByteSpan place = base::ByteSpan(header).subspan(DdpControl::kSize);
  if (control.tagged) {
    encode(tagged, place);
  } else {
    encode(untagged, place);
  }
  base::Payload bytes = base::Payload::copy_of(base::ByteView(header).first(header_size()));
  bytes.append(payload);
  return bytes;
}

std::optional<ReadRequest> DdpSegment::read_request() const {
  const bool is_one = !control.tagged && control.opcode == RdmapOpcode::kReadRequest && control.last &&
                      payload.size() == ReadRequest::kSize;
  return is_one ? std::optional(decode<ReadRequest>(payload.bytes())) : std::nullopt;
}

std::optional<Rtr> DdpSegment::as_rtr() const {
  if (const std::optional<ReadRequest> read = read_request(); read && read->size == 0) return Rtr::kRead;
  if (!control.last || !payload.empty()) return std::nullopt;
  if (control.opcode == RdmapOpcode::kWrite) return Rtr::kWrite;
  return control.opcode == RdmapOpcode::kSend ? std::optional(Rtr::kSend) : std::nullopt;
}

}  // namespace rdmasim::wire
