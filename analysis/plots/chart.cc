#include "analysis/plots/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace rdmasim::analysis {
namespace {

// The first two are the lengths of the lists in chart_layout.js.
constexpr std::size_t kColours = 8;
constexpr std::size_t kDashes = 6;
constexpr std::size_t kMostLines = 24;

}  // namespace

std::pair<double, double> Chart::extent_of(double Point::*coordinate) const {
  std::optional<std::pair<double, double>> extent;
  for (const Line& line : lines) {
    for (const Point& point : line.points) {
      const double value = point.*coordinate;
      if (std::isnan(value)) continue;
      const auto [least, most] = extent.value_or(std::pair(value, value));
      extent = {std::min(least, value), std::max(most, value)};
    }
  }
  return extent.value_or(std::pair(0.0, 0.0));
}

void Chart::choose_time_unit(double Point::*coordinate) {
  constexpr std::pair<double, std::string_view> kUnits[] = {{1e9, "s"}, {1e6, "ms"}, {1e3, "\u00b5s"}};
  const double longest = extent_of(coordinate).second;
  const auto& [nanoseconds, name] =
      *std::find_if(std::begin(kUnits), std::end(kUnits) - 1,
                    [longest](const auto& unit) { return longest >= 2 * unit.first; });
  (coordinate == &Point::x ? x : y).label += fmt::format(" ({})", name);
  for (Line& line : lines) {
    for (Point& point : line.points) {
      point.*coordinate /= nanoseconds;
      if (coordinate == &Point::y && point.error) *point.error /= nanoseconds;
    }
  }
  if (coordinate != &Point::y) return;
  for (double& limit : limits) limit /= nanoseconds;
}

void Chart::use_logarithm_beyond(double Point::*coordinate, double factor) {
  const auto [least, most] = extent_of(coordinate);
  (coordinate == &Point::x ? x : y).is_logarithmic = least > 0 && most >= factor * least;
}

// A chart takes whole variants while they fit. Once the colours run out, further hues use up dashes too.
std::vector<Chart> split_if_crowded(Chart chart) {
  std::size_t hues = 1;
  for (const Chart::Line& line : chart.lines) hues = std::max(hues, std::min(line.hue + 1, kMostLines));
  const std::size_t variants = std::min(kMostLines / hues, kDashes / ((hues + kColours - 1) / kColours));
  std::ranges::sort(chart.lines, {},
                    [](const Chart::Line& line) { return std::pair(line.variant, line.hue); });
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Chart::Line>> groups;
  for (Chart::Line& line : std::exchange(chart.lines, {})) {
    const std::pair group(line.variant / variants, line.hue / hues);
    line.variant %= variants;
    line.hue %= hues;
    groups[group].push_back(std::move(line));
  }
  std::vector<Chart> parts;
  for (auto& [group, lines] : groups) {
    Chart& part = parts.emplace_back(chart);
    part.lines = std::move(lines);
    if (groups.size() > 1) part.title += fmt::format(" ({} of {})", parts.size(), groups.size());
  }
  return parts;
}

}  // namespace rdmasim::analysis
