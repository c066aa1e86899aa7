#include "models/fabric/pattern.h"

#include <algorithm>

namespace rdmasim::fabric {

bool Pattern::matches(const SentPacket& sent) const {
  if ((kind && *kind != sent.kind) || (from && *from != sent.from) || (to && *to != sent.to)) return false;
  return std::all_of(fields.begin(), fields.end(), [&sent](const FieldRange& range) {
    const std::optional<std::uint64_t> value = range.field->get(sent.packet, sent.kind);
    return value && *value >= range.min && *value <= range.max;
  });
}

}  // namespace rdmasim::fabric
