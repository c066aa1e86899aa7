#include "traces/describe_stream.h"

#include <fmt/core.h>

#include "models/wire/fields.h"
#include "models/wire/nvme_cm.h"
#include "models/wire/stream_frame.h"
#include "models/wire/terminate.h"
#include "traces/field_text.h"

namespace rdmasim::traces {
namespace {

using wire::PacketKind;

constexpr base::Named<Style> kSynFields[] = {{Style::kDecimal, "mss"}, {Style::kDecimal, "window_scale"}};
constexpr base::Named<Style> kStartFields[] = {{Style::kFlag, "rejected"},     {Style::kDecimal, "revision"},
                                               {Style::kFlag, "crc"},          {Style::kFlag, "markers"},
                                               {Style::kDecimal, "ird"},       {Style::kDecimal, "ord"},
                                               {Style::kFlag, "peer_to_peer"}, {Style::kFlag, "rtr_send"},
                                               {Style::kFlag, "rtr_write"},    {Style::kFlag, "rtr_read"}};
constexpr base::Named<Style> kFpduFields[] = {
    {Style::kDecimal, "msn"},        {Style::kDecimal, "size"},      {Style::kHex, "stag"},
    {Style::kHex, "tagged_offset"},  {Style::kDecimal, "read_size"}, {Style::kHex, "source_stag"},
    {Style::kHex, "source_offset"},  {Style::kDecimal, "layer"},     {Style::kDecimal, "error_type"},
    {Style::kDecimal, "error_code"}, {Style::kFlag, "solicited"}};

std::string describe_start_frame(const wire::Packet& packet, PacketKind kind) {
  std::string text = describe_fields(kStartFields, packet, kind);
  const base::Bytes data = wire::start_frame_in(packet).value_or(wire::StartFrame()).private_data;
  if (packet.tcp.destination_port == wire::kNvmePort) return text + describe_nvme_request(packet, kind);
  if (packet.tcp.source_port != wire::kNvmePort || data.size() != wire::NvmeReject::kSize) return text;
  return text + fmt::format(" (NVMe status {})",
                            base::name_of(wire::kNvmeRefusals, wire::decode<wire::NvmeReject>(data).status));
}

std::string describe_fpdu(const wire::Packet& packet, PacketKind kind) {
  const std::optional<wire::DdpSegment> segment = wire::segment_in(packet);
  if (!segment) return " (shorter than its header)";
  const auto part = static_cast<wire::Part>(
      wire::find_field("part")->get(packet, kind).value_or(static_cast<std::uint64_t>(wire::Part::kOnly)));
  std::string text = part == wire::Part::kOnly ? "" : fmt::format(" {}", base::name_of(wire::kParts, part));
  text += describe_fields(kFpduFields, packet, kind);
  if (wire::invalidates(segment->control.opcode))
    text += fmt::format(" invalidate_stag={:#x}", segment->untagged.invalidate_stag);
  if (kind != PacketKind::kRdmapTerminate) return text;
  return text + fmt::format(" ({})", wire::describe_cause(wire::Terminate::from(segment->payload).cause));
}

std::string describe_bare_segment(const wire::Packet& packet, PacketKind kind) {
  const wire::TcpHeader& header = packet.tcp;
  const bool acknowledges = header.has(wire::TcpHeader::kAck);
  std::string text =
      kind == PacketKind::kTcpSyn && !acknowledges ? fmt::format(" port={}", header.destination_port) : "";
  if (kind != PacketKind::kTcpAck) text += fmt::format(" tcp_seq={:#x}", header.sequence);
  if (acknowledges) text += fmt::format(" tcp_ack={:#x}", header.acknowledgement);
  if (!packet.payload.empty()) text += fmt::format(" tcp_length={}", packet.payload.size());
  return text + describe_fields(kSynFields, packet, kind);
}

}  // namespace

std::string describe_segment(const wire::Packet& packet, PacketKind kind) {
  const auto describe = wire::is_start_frame(kind) ? describe_start_frame
                        : wire::is_rdmap(kind)     ? describe_fpdu
                                                   : describe_bare_segment;
  return describe(packet, kind) + (packet.tag.is_resent ? " resent" : "");
}

}  // namespace rdmasim::traces
