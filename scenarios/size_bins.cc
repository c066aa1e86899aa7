#include "scenarios/size_bins.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

namespace rdmasim::scenarios {
namespace {

constexpr std::uint64_t kUsualEdges[] = {1'000,       3'000,       10'000,       30'000,     100'000,
                                         300'000,     1'000'000,   3'000'000,    10'000'000, 30'000'000,
                                         100'000'000, 300'000'000, 1'000'000'000};

// Writes a size exactly, in the largest unit that needs at most one decimal.
std::string edge_text(std::uint64_t bytes) {
  constexpr std::pair<std::uint64_t, std::string_view> kUnits[] = {{1'000'000'000, "GB"}, {1U << 30, "GiB"},
                                                                   {1'000'000, "MB"},     {1U << 20, "MiB"},
                                                                   {1'000, "KB"},         {1U << 10, "KiB"}};
  for (const auto& [unit, name] : kUnits) {
    if (bytes < unit || bytes % unit * 10 % unit != 0) continue;
    const std::uint64_t tenths = bytes % unit * 10 / unit;
    return fmt::format("{}{} {}", bytes / unit, tenths == 0 ? "" : fmt::format(".{}", tenths), name);
  }
  return fmt::format("{} B", bytes);
}

}  // namespace

std::string SizeBin::label() const {
  if (least == 0) return "up to " + edge_text(most);
  if (most == kNoLimit) return "over " + edge_text(least - 1);
  return edge_text(least - 1) + " to " + edge_text(most);
}

std::vector<SizeBin> make_size_bins(const std::vector<std::uint64_t>& edges) {
  using Edges = std::span<const std::uint64_t>;
  std::vector<SizeBin> bins(1);
  for (const std::uint64_t edge : edges.empty() ? Edges(kUsualEdges) : Edges(edges)) {
    bins.back().most = edge;
    bins.emplace_back().least = edge + 1;
  }
  return bins;
}

std::size_t bin_holding(const std::vector<SizeBin>& bins, double bytes) {
  const auto is_below = [bytes](const SizeBin& bin) { return static_cast<double>(bin.most) < bytes; };
  return static_cast<std::size_t>(std::partition_point(bins.begin(), bins.end() - 1, is_below) -
                                  bins.begin());
}

}  // namespace rdmasim::scenarios
