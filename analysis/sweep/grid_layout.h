#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/plots/chart.h"
#include "analysis/sweep/results.h"

namespace rdmasim::analysis {

// Decides how a grid's axes show in charts. One runs along the bottom of the charts of metrics. One gives
// the colours, so that a value such as `dcqcn` has the same colour on the whole page. The rest give the
// dashes.
class GridLayout {
 public:
  explicit GridLayout(const Grid& grid);

  // Whether the axis along the bottom is a quantity. If it is not, metrics are drawn as bars.
  bool is_along_quantity() const { return positions_.has_value(); }
  // An empty line with the name and the look of that point.
  Chart::Line line_of(const SweepPoint& point) const { return line_without(point, std::nullopt); }
  // Charts one estimate for each point of the results. The caller adds the title and the label of y.
  Chart chart_of(const SweepResults& results, const std::vector<std::optional<Estimate>>& estimates) const;

 private:
  Chart::Line line_without(const SweepPoint& point, std::optional<std::size_t> left_out) const;
  double position(std::size_t index) const;

  const Grid& grid_;
  std::vector<std::string> prefixes_;  // by axis: what goes before a value in the name of a line
  std::optional<std::size_t> along_;
  std::optional<std::size_t> hue_;
  std::optional<std::vector<double>> positions_;
  Chart::Axis bottom_;
};

}  // namespace rdmasim::analysis
