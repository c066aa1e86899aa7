#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/base/text.h"
#include "models/wire/cm_messages.h"
#include "models/wire/mpa.h"
#include "models/wire/payload_fields.h"
#include "scenarios/language/keys.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using fabric::Pattern;

// "rc.ACK and rc.NAK", with a whole family as one if all its packets have the field.
std::string carriers_of(const wire::Field& field) {
  using wire::PacketKind;
  const bool all_cm = field.occurs_in(PacketKind::kCmReq) && field.occurs_in(PacketKind::kCmApr);
  const bool all_ib = all_cm && field.occurs_in(PacketKind::kRcAck);
  const bool all_tcp = field.occurs_in(PacketKind::kTcpAck);
  std::vector<std::string> names;
  if (all_cm) names.emplace_back(all_ib ? "packets with a BTH" : "CM messages");
  if (all_tcp) names.emplace_back("TCP segments");
  for (const auto& kind : wire::kPacketKinds) {
    const bool is_named =
        wire::is_stream(kind.value) ? all_tcp : all_ib || (all_cm && wire::is_cm(kind.value));
    if (field.occurs_in(kind.value) && !is_named) names.emplace_back(kind.name);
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
  for (const std::string& field : bytes_field_names()) {
    const auto narrow = [field](Pattern& pattern, base::Bytes value) {
      pattern.bytes.push_back({field, std::move(value)});
    };
    record.key(field, narrow, bytes_value(field), "A field of some MADs or start frames");
  }
  return record.finally([](const Pattern& pattern, const Node& node, const Scope& /*scope*/) {
    for (const auto& [field, value] : pattern.bytes)
      check_bytes_fit(field, value.size(), pattern.kind, node.at_or_self(field));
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
  if (field.name() == "part") return as_number(value_of("part", wire::kParts));
  if (field.name() == "size" || field.name() == "dma_length" || field.name() == "read_size")
    return size(0, field.largest());
  return field.largest() == 1 ? as_number(boolean()) : integer(0, field.largest());
}

void check_field_occurs(const wire::Field& field, const Pattern& pattern, const Node& where) {
  if (!pattern.kind || field.occurs_in(*pattern.kind)) return;
  where.fail(fmt::format("{} has no field {}; it is in {}", base::name_of(wire::kPacketKinds, *pattern.kind),
                         quoted(field.name()), carriers_of(field)));
}

std::vector<std::string> bytes_field_names() {
  std::set<std::string> names;
  for (const wire::BytesField& field : wire::bytes_fields()) names.insert(field.name);
  return {names.begin(), names.end()};
}

Type<base::Bytes> bytes_value(const std::string& field) {
  const auto is_this_address = [&field](const wire::BytesField& other) {
    return other.name == field && other.is_address;
  };
  if (std::none_of(wire::bytes_fields().begin(), wire::bytes_fields().end(), is_this_address))
    return data(wire::kMostMpaPrivateData);
  return text().then([](const std::string& given, const Node& node) {
    const std::optional<wire::Gid> gid = wire::parse_ip(given);
    if (!gid) node.fail(quoted(given) + " is not a GID or an IP address");
    return base::Bytes(gid->begin(), gid->end());
  });
}

void check_bytes_fit(const std::string& field, std::size_t size, std::optional<wire::PacketKind> kind,
                     const Node& where) {
  if (!kind) return;
  const wire::BytesField* const place = wire::find_bytes_field(field, *kind);
  if (place == nullptr)
    where.fail(fmt::format("{} has no field {}", base::name_of(wire::kPacketKinds, *kind), quoted(field)));
  if (size > place->size)
    where.fail(fmt::format("this is {} bytes, but there is room for {}", size, place->size));
}

const Record<Pattern>& pattern_keys() {
  static const Record<Pattern> record = describe_pattern();
  return record;
}

}  // namespace rdmasim::scenarios
