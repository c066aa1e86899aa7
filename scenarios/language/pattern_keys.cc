#include <fmt/core.h>

#include "models/base/text.h"
#include "scenarios/language/keys.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using fabric::Pattern;

// "rc.ACK and rc.NAK", with the CM's messages as one if all have the field.
std::string carriers_of(const wire::Field& field) {
  const bool all_cm = field.occurs_in(wire::PacketKind::kCmReq) && field.occurs_in(wire::PacketKind::kCmApr);
  if (all_cm && field.occurs_in(wire::PacketKind::kRcAck)) return "any packet but pfc";
  std::vector<std::string> names;
  if (all_cm) names.emplace_back("CM messages");
  for (const auto& kind : wire::kPacketKinds) {
    if (field.occurs_in(kind.value) && !(all_cm && wire::is_cm(kind.value))) names.emplace_back(kind.name);
  }
  return base::join_words(names);
}

Record<Pattern> describe_pattern() {
  Record<Pattern> record("Packet patterns");
  record
      .key("packet", &Pattern::kind, packet_name(), "The packet's name; it covers every packet of a message")
      .by_default("any")
      .key("from", &Pattern::from, host_or_switch(), "Its sender")
      .key("to", &Pattern::to, host_or_switch(), "Whom it is addressed to");
  for (const wire::Field& field : wire::packet_fields()) {
    const auto narrow = [&field](Pattern& pattern, const Bounds<std::uint64_t>& bounds) {
      pattern.fields.push_back({&field, bounds.min.value_or(0), bounds.max.value_or(UINT64_MAX)});
    };
    record.key(field.name(), narrow, bounds_of(field_value(field)), "A field of " + carriers_of(field));
  }
  return record.finally([](const Pattern& pattern, const Node& node, const Scope& /*scope*/) {
    for (const fabric::FieldRange& range : pattern.fields) {
      check_field_occurs(*range.field, pattern, node.at_or_self(range.field->name()));
    }
  });
}

}  // namespace

Type<std::optional<wire::PacketKind>> packet_name() {
  std::vector<std::string> names;
  for (const auto& kind : wire::kPacketKinds) names.emplace_back(kind.name);
  names.emplace_back("any");
  return name_among("packet", names).then([](std::size_t index, const Node& /*node*/) {
    return index < wire::kPacketKindCount ? std::optional(wire::kPacketKinds[index].value) : std::nullopt;
  });
}

Type<std::uint64_t> field_value(const wire::Field& field) {
  const auto as_number = [](auto value, const Node& /*node*/) { return static_cast<std::uint64_t>(value); };
  if (field.name() == "part") return value_of("part", wire::kParts).then(as_number);
  if (field.name() == "size" || field.name() == "dma_length") return size(0, field.largest());
  return field.largest() == 1 ? boolean().then(as_number) : integer(0, field.largest());
}

void check_field_occurs(const wire::Field& field, const Pattern& pattern, const Node& where) {
  if (!pattern.kind || field.occurs_in(*pattern.kind)) return;
  where.fail(fmt::format("{} has no field {}; it is in {}", base::name_of(wire::kPacketKinds, *pattern.kind),
                         quoted(field.name()), carriers_of(field)));
}

const Record<Pattern>& pattern_keys() {
  static const Record<Pattern> record = describe_pattern();
  return record;
}

}  // namespace rdmasim::scenarios
