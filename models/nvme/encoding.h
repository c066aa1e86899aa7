// What both ends need to turn NVMe's structures into bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "models/base/payload.h"
#include "models/wire/layout.h"

namespace rdmasim::nvme {

template <wire::Structure T>
base::Bytes bytes_of(const T& structure) {
  base::Bytes bytes(T::kSize);
  wire::encode(structure, bytes);
  return bytes;
}

template <wire::Structure T>
base::Payload payload_of(const T& structure) {
  return base::Payload::copy_of(wire::encode(structure));
}

// Text in a field of fixed size.
template <class Field>
Field padded(std::string_view text, std::uint8_t filler = 0) {
  Field field;
  field.fill(filler);
  std::copy_n(text.begin(), std::min(text.size(), field.size()), field.begin());
  return field;
}

// The text in such a field, without its padding of zeros or spaces.
std::string text_in(const auto& field) {
  std::string text(field.begin(), std::ranges::find(field, 0));
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

bool holds_text(const auto& field, std::string_view text) {
  return std::string(field.begin(), std::ranges::find(field, 0)) == text;
}

}  // namespace rdmasim::nvme
