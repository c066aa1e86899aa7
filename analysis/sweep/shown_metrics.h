#pragma once

#include <string_view>
#include <vector>

#include "analysis/sweep/results.h"

namespace rdmasim::analysis {

// How a chart calls a metric, or another figure of a run.
struct ShownMetric {
  std::string_view name;
  std::string_view title;
  std::string_view label;  // with its unit, unless it is a time
  double per_unit = 1;
  double floor = 0;  // a sweep shows the metric only if some point exceeds this

  // Its place in kMetrics.
  std::size_t index() const;
  bool is_time() const { return name.ends_with("_ns"); }
};

// A name that has no wording of its own stands for itself. The result may refer to `name`.
ShownMetric wording_of(std::string_view name);

// Whether the metric's mean is above the bound at some point.
bool ever_exceeds(const SweepResults& results, std::string_view metric, double bound);
// Whether some run has flows of many sizes, as a data centre's traffic does.
bool has_mix_of_sizes(const SweepResults& results);

// Returns the metrics that are worth a chart or a column and are above 0 somewhere, the most telling first.
std::vector<ShownMetric> shown_metrics(const SweepResults& results);

}  // namespace rdmasim::analysis
