#include "models/fabric/pattern.h"

#include <algorithm>

#include "models/wire/payload_fields.h"

namespace rdmasim::fabric {

bool Pattern::matches(const SentPacket& sent) const {
  if ((kind && *kind != sent.kind) || (from && *from != sent.from) || (to && *to != sent.to)) return false;
  for (const FieldBytes& given : bytes) {
    if (wire::get_bytes(sent.packet, sent.kind, given.field) != wire::without_padding(given.value))
      return false;
  }
  return std::all_of(fields.begin(), fields.end(), [&sent](const FieldRange& range) {
    const std::optional<std::uint64_t> value = range.field->get(sent.packet, sent.kind);
    return value && *value >= range.min && *value <= range.max;
  });
}

}  // namespace rdmasim::fabric
