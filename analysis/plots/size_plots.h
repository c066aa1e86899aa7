#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "analysis/plots/page_plots.h"
#include "scenarios/result.h"

// Slowdown against flow size.
namespace rdmasim::analysis {

// The slowdowns of one run's flows in one bin of sizes.
struct SizeSlowdowns {
  double position = 0;  // along a chart: the bin's largest size
  std::string label;
  std::uint64_t flows = 0;
  std::array<double, std::size(scenarios::kBinFigures)> values{};
};

// Leaves out the bins without flows.
std::vector<SizeSlowdowns> size_slowdowns_of(const scenarios::RunResult& result);

// Builds a chart with flow size along the bottom.
class SizeChart {
 public:
  explicit SizeChart(const std::string& what);

  // Call this for each bin that a line has a point for.
  void note_bin(const SizeSlowdowns& bin);
  void add(Chart::Line line) { chart_.lines.push_back(std::move(line)); }
  Plot finish(std::string subject);

 private:
  Chart chart_;
  std::uint64_t fewest_flows_ = UINT64_MAX;
};

// Has a line for each figure. There is no plot if all flows are in one bin.
std::vector<Plot> size_plots(const scenarios::RunResult& result);

}  // namespace rdmasim::analysis
