#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/plots/chart.h"

namespace rdmasim::analysis {

// A chart, and what a page needs to know to give it a place.
struct Plot {
  enum class Section : std::uint8_t { kSizes, kMetrics, kPorts, kQps, kDistributions };

  Section section = Section::kMetrics;
  std::string subject;  // the name of the metric, figure or curve
  Chart chart;
  bool is_bounded = false;  // by the scenario's `expect`
};

struct ChartGroup {
  std::string title;  // a group with a title is folded away under it
  std::vector<Chart> charts;
};

// Shows the plots with the indices in `leading`, up to `most_shown` charts, and folds the rest by section.
std::vector<ChartGroup> fold_all_but(std::vector<Plot> plots, const std::vector<std::size_t>& leading,
                                     std::size_t most_shown);
std::vector<ChartGroup> show_all(std::vector<Plot> plots);

// Style and script elements, with Chart.js in them, that draw into the element whose ID is "charts". Nothing
// if there are no charts.
std::string chart_scripts(const std::vector<ChartGroup>& groups);

}  // namespace rdmasim::analysis
