#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/percentiles.h"

// Slowdown by flow size.
namespace rdmasim::scenarios {

// The flows that carry from `least` to `most` bytes in all.
struct SizeBin {
  static constexpr std::uint64_t kNoLimit = UINT64_MAX;

  // "up to 10 KB", "10 KB to 30 KB" or "over 1 GB".
  std::string label() const;

  std::uint64_t least = 0;
  std::uint64_t most = kNoLimit;
  Percentiles slowdowns;  // in thousandths
};

// The figures that are given for each bin.
struct BinFigure {
  std::string_view name;
  unsigned percentile = 0;  // 0 stands for the mean

  double of(const SizeBin& bin) const {
    return static_cast<double>(percentile == 0 ? bin.slowdowns.mean() : bin.slowdowns.at(percentile)) / 1000;
  }
};

inline constexpr BinFigure kBinFigures[] = {{"mean", 0}, {"p50", 50}, {"p95", 95}, {"p99", 99}};

// Makes a bin that ends at each edge, and one above the last. Without edges, there are two bins to a decade.
std::vector<SizeBin> make_size_bins(const std::vector<std::uint64_t>& edges);

// Returns the index of the bin that holds flows of that size.
std::size_t bin_holding(const std::vector<SizeBin>& bins, double bytes);

}  // namespace rdmasim::scenarios
