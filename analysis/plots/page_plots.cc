#include "analysis/plots/page_plots.h"

#include <chart_assets.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "analysis/markup.h"
#include "models/base/text.h"

namespace rdmasim::analysis {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kSectionTitles[] = {"Slowdown by flow size", "Metrics", "Watched ports", "Watched QPs",
                                          "Distributions"};

// More digits would only make the page larger. NaN becomes null.
double to_digits(double value, int digits) {
  return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

double x_digits(double value) {
  return to_digits(value, 12);
}

Json axis_json(const Chart::Axis& axis) {
  Json names = Json::array();
  for (const auto& [value, text] : axis.names)
    names.push_back(Json::array({x_digits(value), base::printable(text)}));
  return {{"label", base::printable(axis.label)},
          {"log", axis.is_logarithmic},
          {"size", axis.is_size},
          {"names", std::move(names)}};
}

Json chart_json(const Chart& chart) {
  constexpr std::string_view kKinds[] = {"marked", "lines", "bars"};
  Json lines = Json::array();
  for (const Chart::Line& line : chart.lines) {
    Json points = Json::array();
    for (const Chart::Point& point : line.points) {
      Json& cells = points.emplace_back(Json::array({x_digits(point.x), to_digits(point.y, 6)}));
      if (point.error) cells.push_back(to_digits(*point.error, 3));
    }
    lines.push_back({{"name", base::printable(line.name)},
                     {"hue", line.hue},
                     {"variant", line.variant},
                     {"points", std::move(points)}});
  }
  return {{"title", base::printable(chart.title)},
          {"note", chart.note},
          {"kind", kKinds[static_cast<std::size_t>(chart.kind)]},
          {"x", axis_json(chart.x)},
          {"y", axis_json(chart.y)},
          {"limits", chart.limits},
          {"lines", std::move(lines)}};
}

}  // namespace

std::vector<ChartGroup> fold_all_but(std::vector<Plot> plots, const std::vector<std::size_t>& leading,
                                     std::size_t most_shown) {
  std::vector<std::vector<Chart>> parts;
  parts.reserve(plots.size());
  for (Plot& plot : plots) parts.push_back(split_if_crowded(std::move(plot.chart)));
  std::vector<ChartGroup> groups(1);
  for (const std::size_t index : leading) {
    std::vector<Chart>& own = parts[index];
    const std::size_t room = most_shown - groups[0].charts.size();
    const auto end = own.begin() + static_cast<std::ptrdiff_t>(std::min(own.size(), room));
    std::move(own.begin(), end, std::back_inserter(groups[0].charts));
    own.erase(own.begin(), end);
  }
  for (const char* const title : kSectionTitles) groups.push_back({title});
  for (std::size_t i = 0; i < plots.size(); ++i)
    std::ranges::move(parts[i],
                      std::back_inserter(groups[1 + static_cast<std::size_t>(plots[i].section)].charts));
  std::erase_if(groups, [](const ChartGroup& group) { return group.charts.empty(); });
  return groups;
}

std::vector<ChartGroup> show_all(std::vector<Plot> plots) {
  if (plots.empty()) return {};
  std::vector<ChartGroup> groups(1);
  for (Plot& plot : plots)
    std::ranges::move(split_if_crowded(std::move(plot.chart)), std::back_inserter(groups[0].charts));
  return groups;
}

// Each chart has an element of its own, so that a browser need not parse those that stay folded away.
std::string chart_scripts(const std::vector<ChartGroup>& groups) {
  if (groups.empty()) return {};
  std::string text = fmt::format("<style>\n{}</style>\n", embedded::kChartStyle);
  for (const ChartGroup& group : groups) {
    for (const Chart& chart : group.charts)
      text += fmt::format("<script type=\"application/json\" data-group=\"{}\">{}</script>\n",
                          escape_markup(group.title), script_json(chart_json(chart)));
  }
  text += fmt::format("<script>\n{}\n</script>\n", embedded::kChartLibrary);
  text += fmt::format("<script>\n(() => {{\n\"use strict\";\n{}{}{}}})();\n</script>\n",
                      embedded::kChartLayoutScript, embedded::kChartFilesScript, embedded::kChartScript);
  return text;
}

}  // namespace rdmasim::analysis
