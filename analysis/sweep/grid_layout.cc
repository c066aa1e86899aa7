#include "analysis/sweep/grid_layout.h"

#include <algorithm>
#include <map>

#include "analysis/sweep/axis.h"
#include "models/base/text.h"

namespace rdmasim::analysis {
namespace {

// A word such as `ecmp` says what it is. A number, or a word such as `true`, needs its key.
bool speaks_for_itself(const std::string& value) {
  constexpr std::string_view kSwitchWords[] = {"true", "false", "on", "off", "yes", "no"};
  const std::string word = base::lower_case(label_of(value));
  return !word.empty() && word[0] >= 'a' && word[0] <= 'z' && std::ranges::count(kSwitchWords, word) == 0;
}

// Uses the key's last part, unless another key ends in the same way.
std::string prefix_of(const Grid::Axis& axis, const Grid& grid) {
  const auto last_part = [](const Grid::Axis& any) { return any.key.substr(any.key.rfind('.') + 1); };
  if (std::ranges::count(grid.axes, last_part(axis), last_part) > 1) return axis.key + "=";
  return std::ranges::all_of(axis.values, speaks_for_itself) ? "" : last_part(axis) + "=";
}

// Values that multiply get a logarithmic axis, and values that add do not, however far they reach.
bool suits_logarithm(std::vector<double> values) {
  std::ranges::sort(values);
  const double middle = values[(values.size() - 1) / 2];
  return values.front() > 0 && values.back() >= 30 * values.front() && middle < values.back() / 3;
}

}  // namespace

GridLayout::GridLayout(const Grid& grid) : grid_(grid) {
  std::vector<std::size_t> varied;
  for (std::size_t i = 0; i < grid.axes.size(); ++i) {
    const Grid::Axis& axis = grid.axes[i];
    prefixes_.push_back(prefix_of(axis, grid));
    if (axis.values.size() > 1) varied.push_back(i);
    // The quantity with the most values goes along the bottom.
    if (axis.values.size() <= (positions_ ? positions_->size() : 2) || !positions_of(axis)) continue;
    positions_ = positions_of(axis);
    along_ = i;
  }
  // The first axis of words gives the colours, or else the first that is not along the bottom.
  std::ranges::stable_sort(varied, {}, [this](std::size_t axis) {
    return axis == along_ ? 2 : static_cast<int>(positions_of(grid_.axes[axis]).has_value());
  });
  if (!varied.empty()) hue_ = varied.front();
  // Bars are grouped by the largest of the other axes, which leaves the fewest in a group.
  if (!along_ && varied.size() > 1)
    along_ = *std::ranges::max_element(varied.begin() + 1, varied.end(), {},
                                       [&grid](std::size_t axis) { return grid.axes[axis].values.size(); });
  if (!along_ && !grid.axes.empty()) along_ = hue_.value_or(0);
  const Grid::Axis along = along_ ? grid.axes[*along_] : Grid::Axis{"scenario", {"as written"}};
  bottom_.label = along.key;
  // The values are shown as they were written, which includes their units.
  for (std::size_t i = 0; i < along.values.size(); ++i)
    bottom_.names[position(i)] = label_of(along.values[i]);
  bottom_.is_logarithmic = positions_ && suits_logarithm(*positions_);
}

double GridLayout::position(std::size_t index) const {
  return positions_ ? (*positions_)[index] : static_cast<double>(index);
}

Chart::Line GridLayout::line_without(const SweepPoint& point, std::optional<std::size_t> left_out) const {
  Chart::Line line;
  for (std::size_t i = 0; i < grid_.axes.size(); ++i) {
    const std::size_t values = grid_.axes[i].values.size();
    if (i == left_out || values == 1) continue;
    line.name += (line.name.empty() ? "" : ", ") + prefixes_[i] + point.labels[i];
    if (i == hue_) {
      line.hue = point.coordinates[i];
    } else {
      line.variant = line.variant * values + point.coordinates[i];
    }
  }
  return line;
}

Chart GridLayout::chart_of(const SweepResults& results,
                           const std::vector<std::optional<Estimate>>& estimates) const {
  Chart chart{.kind = positions_ ? Chart::Kind::kMarkedLines : Chart::Kind::kBars, .x = bottom_};
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> places;
  for (std::size_t i = 0; i < results.points.size(); ++i) {
    const SweepPoint& point = results.points[i];
    // A line is in the legend even if it has no points, so that nobody overlooks its absence.
    Chart::Line line = line_without(point, along_);
    const auto [place, is_new] = places.try_emplace({line.hue, line.variant}, chart.lines.size());
    if (is_new) chart.lines.push_back(std::move(line));
    if (const std::optional<Estimate>& estimate = estimates[i])
      chart.lines[place->second].points.push_back(
          {position(along_ ? point.coordinates[*along_] : 0), estimate->mean, estimate->error});
  }
  for (Chart::Line& line : chart.lines) std::ranges::stable_sort(line.points, {}, &Chart::Point::x);
  return chart;
}

}  // namespace rdmasim::analysis
