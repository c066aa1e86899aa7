#include "analysis/captures/packet_text.h"

#include <fmt/core.h>
#include "models/wire/nvme_cm.h"
#include "traces/describe.h"
#include "traces/field_text.h"

namespace rdmasim::analysis {
namespace {

bool shows_nvme(const traces::Captured& item, const traces::Place& place) {
  const traces::Connection* const connection = place.connection;
  if (connection == nullptr) return false;
  // On NVMe's port, a handshake is decoded as NVMe's even if it is not strictly valid.
  const bool is_handshake = wire::is_cm(item.kind) || wire::is_start_frame(item.kind);
  return connection->is_nvme || (connection->sides[1].port == wire::kNvmePort && is_handshake);
}

}  // namespace

std::string name_of_captured(const traces::Captured& item) {
  const std::optional<wire::PlacementRequest> placement = wire::placement_request_in(*item.packet);
  return fmt::format("{}{}", item.is_xrc ? "x" : "",
                     placement ? placement->name : base::name_of(wire::kPacketKinds, item.kind));
}

std::string describe_captured(const traces::Captured& item, const traces::Place& place) {
  const bool is_cut_open = wire::is_mad(item.kind) && item.bytes_cut > 0;
  std::string text = is_cut_open ? std::string(base::name_of(wire::kPacketKinds, item.kind))
                                 : traces::describe_packet(*item.packet, item.kind);
  if (item.is_xrc) text.insert(0, "x");
  if (item.xrc_srq) text += fmt::format(" xrc_srq={:#x}", *item.xrc_srq);
  if (place.connection != nullptr && place.connection->is_nvme) {
    if (item.kind == wire::PacketKind::kCmReq && place.connection->sides[1].port != wire::kNvmePort)
      text += traces::describe_nvme_request(*item.packet, item.kind);
    text +=
        traces::describe_capsule(*item.packet, item.kind, wire::type_of_queue(place.connection->nvme_qid));
  }
  if (place.is_resent && !item.packet->route.is_tcp()) text += " resent";
  if (is_cut_open) text += "  [cut short]";
  if (item.is_copy)
    text += item.repeat == traces::Repeat::kUnsure ? "  [a copy or a duplicate]" : "  [a copy]";
  if (item.checksum == traces::Checksum::kBad && !wire::is_stream(item.kind)) {
    text += "  [" + traces::describe_bad_icrc(item.icrcs.given, item.icrcs.expected) + "]";
  } else if (item.is_damaged) {
    text += "  [bad checksum]";
  }
  if (item.parsed != nullptr && item.parsed->defect)
    text += "  [" + std::string(base::name_of(wire::kTerminateCauses, *item.parsed->defect)) + "]";
  return item.comment.empty() ? text : text + "  [" + std::string(item.comment) + "]";
}

std::vector<traces::DecodedField> fields_of(const traces::Captured& item, const traces::Place& place) {
  std::vector<traces::DecodedField> fields =
      traces::decode_fields(*item.packet, item.kind, shows_nvme(item, place), item.bytes_cut);
  if (place.connection != nullptr && place.connection->is_nvme)
    traces::fit_to_queue(fields, *item.packet, wire::type_of_queue(place.connection->nvme_qid));
  if (item.xrc_srq) fields.push_back({"xrc_srq", std::uint64_t{*item.xrc_srq}});
  for (traces::DecodedField& field : fields) {
    if (item.is_xrc && field.name == "opcode")
      field.value = std::uint64_t{traces::kXrcOpcodes} + item.packet->bth.opcode;
  }
  if (item.transport == traces::Transport::kRoceV1)
    std::erase_if(fields, [](const traces::DecodedField& field) { return field.name == "udp_source_port"; });
  return fields;
}

}  // namespace rdmasim::analysis
