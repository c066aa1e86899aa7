#include "scenarios/run/value_text.h"

#include <fmt/core.h>

#include "models/base/text.h"
#include "models/wire/payload_fields.h"
#include "scenarios/yaml/location.h"

namespace rdmasim::scenarios {

std::string describe_number(std::uint64_t value) {
  return value < 10 ? std::to_string(value) : fmt::format("{} ({:#x})", value, value);
}

std::string describe_bytes(const base::Bytes& data) {
  const base::Bytes content = wire::without_padding(data);
  const std::string text(content.begin(), content.end());
  return base::printable(text) == text ? quoted(text) : "{hex: " + base::to_hex(content) + "}";
}

std::string describe_difference(const base::Payload& wanted, const base::Payload& got) {
  if (base::same_bytes(wanted, got)) return {};
  constexpr std::uint64_t kShown = 16;
  constexpr std::uint64_t kStride = 4096;
  std::uint64_t at = 0;
  for (const std::uint64_t step : {kStride, std::uint64_t{1}}) {
    while (base::same_bytes(wanted.slice(at, step), got.slice(at, step))) at += step;
  }
  const auto show = [at](const base::Payload& data) { return base::to_hex(data.slice(at, kShown).bytes()); };
  return fmt::format("expected the bytes {} from byte {} on, got {}", show(wanted), at,
                     at < got.size() ? show(got) : "none");
}

}  // namespace rdmasim::scenarios
