#include "analysis/plots/chart.h"

#include <chart_assets.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "analysis/markup.h"
#include "models/base/text.h"

namespace rdmasim::analysis {
namespace {

std::pair<double, double> extent_of(const Chart& chart, double Chart::Point::*coordinate) {
  std::pair extent{std::numeric_limits<double>::max(), 0.0};
  for (const Chart::Line& line : chart.lines) {
    for (const Chart::Point& point : line.points)
      extent = {std::min(extent.first, point.*coordinate), std::max(extent.second, point.*coordinate)};
  }
  return extent;
}

std::string label_json(const std::string& text) {
  return json_string(base::printable(text));
}

std::string axis_json(const Chart::Axis& axis) {
  std::vector<std::string> ticks;
  for (const auto& [value, text] : axis.ticks)
    ticks.push_back(fmt::format("[{},{}]", value, label_json(text)));
  return fmt::format(R"({{"label":{},"log":{},"ticks":[{}]}})", label_json(axis.label), axis.is_logarithmic,
                     fmt::join(ticks, ","));
}

std::string chart_json(const Chart& chart) {
  constexpr std::string_view kKinds[] = {"marked", "lines", "bars"};
  std::vector<std::string> lines;
  for (const Chart::Line& line : chart.lines) {
    std::vector<std::string> points;
    for (const Chart::Point& point : line.points)
      points.push_back(fmt::format("[{},{:.6g},{:.3g}]", point.x, point.y, point.error));
    lines.push_back(
        fmt::format(R"({{"name":{},"points":[{}]}})", label_json(line.name), fmt::join(points, ",")));
  }
  return fmt::format(R"({{"title":{},"kind":"{}","x":{},"y":{},"lines":[{}]}})", label_json(chart.title),
                     kKinds[static_cast<std::size_t>(chart.kind)], axis_json(chart.x), axis_json(chart.y),
                     fmt::join(lines, ","));
}

}  // namespace

void Chart::choose_time_unit(double Point::*coordinate) {
  constexpr std::pair<double, std::string_view> kUnits[] = {{1e9, "s"}, {1e6, "ms"}, {1e3, "\u00b5s"}};
  const double longest = extent_of(*this, coordinate).second;
  const auto& [nanoseconds, name] =
      *std::find_if(std::begin(kUnits), std::end(kUnits) - 1,
                    [longest](const auto& unit) { return longest >= 2 * unit.first; });
  for (Line& line : lines) {
    for (Point& point : line.points) {
      point.*coordinate /= nanoseconds;
      if (coordinate == &Point::y) point.error /= nanoseconds;
    }
  }
  (coordinate == &Point::x ? x : y).label += fmt::format(" ({})", name);
}

void Chart::use_logarithm_beyond(double Point::*coordinate, double factor) {
  const auto [least, most] = extent_of(*this, coordinate);
  (coordinate == &Point::x ? x : y).is_logarithmic = least > 0 && most >= factor * least;
}

std::string chart_scripts(const std::vector<Chart>& charts) {
  if (charts.empty()) return {};
  std::vector<std::string> all;
  all.reserve(charts.size());
  for (const Chart& chart : charts) all.push_back(chart_json(chart));
  return fmt::format(
      "<script type=\"application/json\" "
      "id=\"chart-data\">\n[{}]\n</script>\n<script>\n{}\n</script>\n<script>\n{}</script>\n",
      fmt::join(all, ",\n"), embedded::kChartLibrary, embedded::kChartScript);
}

}  // namespace rdmasim::analysis
