#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>
#include <vector>

#include "analysis/plots/page_plots.h"
#include "scenarios/result.h"
#include "scenarios/scenario.h"

// A run's distributions and time series: as JSON, which a sweep keeps, and as charts.
namespace rdmasim::analysis {

using scenarios::gigabits_per_second;

// "h1 to leaf0", for a watched port or flow.
template <class Ends>
std::string ends_text(const scenarios::Scenario& scenario, const Ends& ends) {
  return scenario.name_of(ends.from) + " to " + scenario.name_of(ends.to);
}

nlohmann::ordered_json curves_of(const scenarios::Scenario& scenario, const scenarios::RunResult& result);

// Gathers the curves of runs into charts. With one run, the lines of a chart are its watched ports or QPs.
// With several, each of those has charts of its own, and the lines are the runs.
class CurvePlots {
 public:
  explicit CurvePlots(bool has_several_runs) : has_several_runs_(has_several_runs) {}

  // The run's lines get the name and the look of `look`. Throws nlohmann's exceptions at damaged curves.
  void add(const Chart::Line& look, const nlohmann::ordered_json& curves);
  // Leaves out the charts in which everything is 0.
  std::vector<Plot> finish();

 private:
  bool has_several_runs_;
  // By the kind of curve, and then by the order in which the ports and QPs were first seen.
  std::map<std::pair<std::size_t, std::size_t>, Chart> charts_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace rdmasim::analysis
