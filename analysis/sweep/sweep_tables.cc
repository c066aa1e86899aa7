#include "analysis/sweep/sweep_tables.h"

#include <fmt/format.h>

#include "analysis/csv.h"
#include "scenarios/metrics.h"

namespace rdmasim::analysis {
namespace {

using Cells = std::vector<std::string>;

std::string number_cell(std::optional<double> value) {
  return value ? fmt::format("{:.15g}", *value) : "";
}

// A parameter that has the name of another column is listed by its full path.
std::string column_of(const Grid::Axis& axis) {
  const bool is_taken = axis.key == "verdict" || axis.key == "reason" || axis.key == "runs" ||
                        axis.key == "passed" || axis.key == "flow_table" ||
                        std::ranges::count(scenarios::kMetrics, axis.key, &scenarios::MetricInfo::name) > 0;
  return is_taken ? "params." + axis.key : axis.key;
}

}  // namespace

std::string results_csv(const Grid& grid, const SweepResults& results) {
  // A varied seed has its column already.
  const auto keys_and = [&grid](const auto& cell_of_axis, const Cells& rest) {
    Cells cells;
    for (std::size_t i = 0; i < grid.axes.size(); ++i) {
      if (grid.axes[i].key != "seed") cells.push_back(cell_of_axis(i));
    }
    cells.insert(cells.end(), rest.begin(), rest.end());
    return csv_line(cells);
  };
  Cells header{"seed", "verdict", "reason"};
  for (const scenarios::MetricInfo& metric : scenarios::kMetrics) header.emplace_back(metric.name);
  const std::size_t usual_columns = header.size();
  const bool names_flow_files = std::ranges::any_of(results.points, [](const SweepPoint& point) {
    return std::ranges::any_of(point.runs, [](const SweepRun& run) { return !run.flow_file.empty(); });
  });
  if (names_flow_files) header.emplace_back("flow_table");
  std::string text = keys_and([&grid](std::size_t axis) { return column_of(grid.axes[axis]); }, header);
  for (const SweepPoint& point : results.points) {
    for (const SweepRun& run : point.runs) {
      Cells cells{run.seed ? std::to_string(*run.seed) : "",
                  std::string(base::name_of(base::kVerdicts, run.verdict)), run.reason};
      for (const std::optional<double>& value : run.metrics) cells.push_back(number_cell(value));
      cells.resize(usual_columns);
      if (names_flow_files) cells.push_back(run.flow_file);
      text += keys_and([&point](std::size_t axis) { return point.labels[axis]; }, cells);
    }
  }
  return text;
}

std::string means_csv(const Grid& grid, const SweepResults& results) {
  Cells header;
  for (const Grid::Axis& axis : grid.axes) header.push_back(column_of(axis));
  header.insert(header.end(), {"runs", "passed"});
  for (const scenarios::MetricInfo& metric : scenarios::kMetrics)
    header.insert(header.end(), {std::string(metric.name), fmt::format("{}_ci95", metric.name)});
  std::string text = csv_line(header);
  for (const SweepPoint& point : results.points) {
    Cells cells = point.labels;
    cells.insert(cells.end(), {std::to_string(point.runs.size()), std::to_string(point.passed())});
    for (std::size_t metric = 0; metric < std::size(scenarios::kMetrics); ++metric) {
      const std::optional<Estimate> estimate = point.estimate(metric);
      cells.push_back(estimate ? number_cell(estimate->mean) : "");
      cells.push_back(estimate && estimate->error ? fmt::format("{:.6g}", *estimate->error) : "");
    }
    text += csv_line(cells);
  }
  return text;
}

}  // namespace rdmasim::analysis
