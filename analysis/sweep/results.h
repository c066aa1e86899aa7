#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "analysis/campaign/folder.h"
#include "analysis/plots/size_plots.h"
#include "analysis/sweep/run_figures.h"
#include "models/base/verdict.h"

// What a sweep's folder holds of its runs.
namespace rdmasim::analysis {

struct SweepRun {
  std::optional<std::uint64_t> seed;  // none if the point is no valid scenario
  base::Verdict verdict = base::Verdict::kFail;
  std::string reason;
  // The values follow the order of kMetrics, and are unset where there were no samples. The list is empty if
  // the run had no result.
  std::vector<std::optional<double>> metrics;
  std::vector<SizeSlowdowns> sizes;
  std::vector<RunFigure> figures;
  bool kept_flows = false;
  std::string flow_file;  // within the folder, if the run's table is still there; only read_results() sets it

  bool passed() const { return verdict == base::Verdict::kPass; }
};

struct Estimate {
  double mean = 0;
  std::optional<double> error;  // half the width of the 95% confidence interval; none for one run
};

// Returns nothing if there are no values.
std::optional<Estimate> estimate_from(const std::vector<double>& values);

struct SweepPoint {
  std::uint64_t number = 0;
  std::vector<std::size_t> coordinates;
  std::vector<std::string> labels;  // by axis
  std::vector<SweepRun> runs;

  std::size_t passed() const;
  // This is over the runs that passed.
  std::optional<Estimate> estimate(std::size_t metric) const;
};

struct SweepResults {
  std::vector<SweepPoint> points;  // those with runs
  bool is_complete = true;
};

// Whether the plan's shard has that run.
bool has_run(const Plan& plan, std::uint64_t point, std::uint64_t repeat);

nlohmann::ordered_json run_json(const SweepRun& run);
// These throw InputError.
SweepRun read_run(const std::filesystem::path& file);
SweepResults read_results(const CampaignPaths& paths, const Plan& plan);

}  // namespace rdmasim::analysis
