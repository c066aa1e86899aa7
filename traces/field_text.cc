#include "traces/field_text.h"

#include <fmt/core.h>

#include "models/wire/fields.h"
#include "models/wire/nvme_capsules.h"

namespace rdmasim::traces {
namespace {

using wire::PacketKind;

constexpr base::Named<Style> kNvmeRequestFields[] = {
    {Style::kDecimal, "qid"}, {Style::kDecimal, "hsqsize"}, {Style::kDecimal, "cntlid"}};
constexpr base::Named<Style> kCapsuleFields[] = {{Style::kHex, "command_id"}, {Style::kDecimal, "qid"},
                                                 {Style::kDecimal, "sqsize"}, {Style::kHex, "property"},
                                                 {Style::kDecimal, "slba"},   {Style::kDecimal, "nlb"}};

}  // namespace

std::string describe_fields(std::span<const base::Named<Style>> fields, const wire::Packet& packet,
                            PacketKind kind) {
  std::string text;
  for (const auto& field : fields) {
    const std::optional<std::uint64_t> value = wire::find_field(field.name)->get(packet, kind);
    if (!value) continue;
    if (field.value == Style::kDecimal) text += fmt::format(" {}={}", field.name, *value);
    if (field.value == Style::kHex) text += fmt::format(" {}={:#x}", field.name, *value);
    if (field.value == Style::kFlag && *value != 0) text += fmt::format(" {}", field.name);
  }
  return text;
}

std::string describe_nvme_request(const wire::Packet& packet, PacketKind kind) {
  return describe_fields(kNvmeRequestFields, packet, kind);
}

std::string describe_capsule(const wire::Packet& packet, PacketKind kind) {
  if (packet.is_pause()) return {};
  if (const std::optional<wire::NvmeCommand> command = wire::nvme_command_in(packet)) {
    return fmt::format(" [NVMe {}{}]", wire::nvme_command_name(*command),
                       describe_fields(kCapsuleFields, packet, kind));
  }
  const std::optional<wire::NvmeResponse> response = wire::nvme_response_in(packet);
  if (!response) return {};
  return fmt::format(" [NVMe {} command_id={:#x}]", base::name_of(wire::kNvmeStatuses, response->status),
                     response->command_id);
}

}  // namespace rdmasim::traces
