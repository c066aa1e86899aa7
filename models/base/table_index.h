#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>

namespace rdmasim::base {

// Finds a row of a constant table by a member that holds a small code, without a search.
template <const auto& Table, auto Code>
class TableIndex {
 public:
  constexpr TableIndex() {
    rows_.fill(kNoRow);
    for (std::uint8_t row = 0; row < kNoRow; ++row) rows_[static_cast<std::size_t>(Table[row].*Code)] = row;
  }

  constexpr std::optional<std::size_t> find(auto code) const {
    const auto place = static_cast<std::size_t>(code);
    if (place >= kCodes || rows_[place] == kNoRow) return std::nullopt;
    return rows_[place];
  }

 private:
  static constexpr std::uint8_t kNoRow{std::size(Table)};
  static constexpr std::size_t kCodes = static_cast<std::size_t>(std::ranges::max(Table, {}, Code).*Code) + 1;

  std::array<std::uint8_t, kCodes> rows_{};
};

}  // namespace rdmasim::base
