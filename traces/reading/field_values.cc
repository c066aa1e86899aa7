#include "traces/reading/field_values.h"

#include <algorithm>
#include <array>
#include <set>

#include "models/base/text.h"
#include "models/wire/fields.h"
#include "models/wire/memory_placement.h"
#include "models/wire/nvme_cm.h"
#include "models/wire/payload_fields.h"

namespace rdmasim::traces {
namespace {

struct KnownField {
  const wire::Field* field = nullptr;
  bool is_nvme = false;
};

std::set<std::string> nvme_field_names() {
  std::set<std::string> names;
  for (const auto& fields :
       {wire::integer_fields<wire::NvmeRequest>(), wire::integer_fields<wire::NvmeReply>(),
        wire::integer_fields<wire::NvmeReject>()}) {
    for (const wire::NamedBits& field : fields) names.insert(field.name);
  }
  for (const wire::CapsuleField& field : wire::capsule_fields()) names.insert(field.field.name);
  return names;
}

const std::vector<KnownField>& fields_in(wire::PacketKind kind) {
  static const auto by_kind = [] {
    const std::set<std::string> nvme = nvme_field_names();
    std::array<std::vector<KnownField>, wire::kPacketKindCount> all;
    for (const auto& each : wire::kPacketKinds) {
      for (const wire::Field& field : wire::packet_fields()) {
        if (field.occurs_in(each.value))
          all[static_cast<std::size_t>(each.value)].push_back({&field, nvme.contains(field.name())});
      }
    }
    return all;
  }();
  return by_kind[static_cast<std::size_t>(kind)];
}

std::vector<DecodedField> all_fields(const wire::Packet& packet, wire::PacketKind kind, bool is_nvme) {
  std::vector<DecodedField> decoded;
  for (const auto& [field, needs_nvme] : fields_in(kind)) {
    const std::optional<std::uint64_t> value =
        needs_nvme && !is_nvme ? std::nullopt : field->get(packet, kind);
    if (!value) continue;
    if (field->name() == "part") {
      decoded.push_back(
          {field->name(), std::string(base::name_of(wire::kParts, static_cast<wire::Part>(*value)))});
    } else if (field->largest() == 1) {
      decoded.push_back({field->name(), *value != 0});
    } else {
      decoded.push_back({field->name(), *value});
    }
  }
  if (const std::optional<wire::PlacementRequest> placement = wire::placement_request_in(packet)) {
    const wire::Reth& target = placement->target;
    decoded.insert(decoded.end(), {{"va", target.va},
                                   {"rkey", std::uint64_t{target.rkey}},
                                   {"dma_length", std::uint64_t{target.dma_length}}});
  }
  if (!wire::is_mad(kind) && !wire::is_start_frame(kind)) return decoded;
  for (const wire::BytesField& field : wire::bytes_fields()) {
    if (field.kind != kind) continue;
    const base::Bytes bytes = *wire::get_bytes(packet, kind, field.name);
    wire::Gid address{};
    if (field.is_address) std::copy(bytes.begin(), bytes.end(), address.begin());
    decoded.push_back({field.name, field.is_address ? wire::format_ip(address) : base::to_hex(bytes)});
  }
  return decoded;
}

}  // namespace

std::vector<DecodedField> decode_fields(const wire::Packet& packet, wire::PacketKind kind, bool is_nvme,
                                        std::uint32_t bytes_cut) {
  std::vector<DecodedField> fields = all_fields(packet, kind, is_nvme);
  if (bytes_cut == 0 || (!wire::is_mad(kind) && !wire::is_stream(kind))) return fields;
  // A field is known if it has the same value whether the missing bytes are zeros or ones.
  const std::uint64_t missing = std::min<std::uint64_t>(bytes_cut, packet.payload.size());
  wire::Packet filled = packet;
  filled.payload.overwrite(packet.payload.size() - missing, base::Bytes(missing, 0xff));
  const std::vector<DecodedField> others = all_fields(filled, kind, is_nvme);
  std::erase_if(fields, [&others](const DecodedField& field) {
    return std::none_of(others.begin(), others.end(), [&field](const DecodedField& other) {
      return other.name == field.name && other.value == field.value;
    });
  });
  return fields;
}

void fit_to_queue(std::vector<DecodedField>& fields, const wire::Packet& packet, wire::NvmeQueueType queue) {
  const std::optional<wire::NvmeCommand> command =
      packet.is_pause() ? std::nullopt : wire::nvme_command_in(packet);
  if (!command) return;
  fields.push_back({"nvme_command", wire::nvme_command_name(*command, queue)});
  if (queue != wire::NvmeQueueType::kAdmin) return;
  std::erase_if(fields,
                [](const DecodedField& field) { return field.name == "slba" || field.name == "nlb"; });
  for (const auto& [name, value] : wire::admin_arguments(*command)) fields.push_back({name, value});
}

}  // namespace rdmasim::traces
