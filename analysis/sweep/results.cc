#include "analysis/sweep/results.h"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "analysis/sweep/axis.h"
#include "analysis/sweep/flow_files.h"
#include "scenarios/metrics.h"

namespace rdmasim::analysis {

std::size_t SweepPoint::passed() const {
  return static_cast<std::size_t>(std::ranges::count(runs, true, &SweepRun::passed));
}

std::optional<Estimate> SweepPoint::estimate(std::size_t metric) const {
  std::vector<double> values;
  for (const SweepRun& run : runs) {
    if (run.passed() && run.metrics.at(metric)) values.push_back(*run.metrics[metric]);
  }
  return estimate_from(values);
}

std::optional<Estimate> estimate_from(const std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  if (values.size() == 1) return Estimate{values[0]};
  // Equal values are handled apart, because summing them would add a rounding error.
  if (std::ranges::count(values, values[0]) == std::ssize(values)) return Estimate{values[0], 0};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  // The policy avoids long double, which differs between processors and makes Boost's start-up throw under
  // Valgrind.
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, InDoubles> students(count - 1);
  const double factor = boost::math::quantile(students, 0.975);
  return Estimate{mean, factor * std::sqrt(squares / (count - 1) / count)};
}

bool has_run(const Plan& plan, std::uint64_t point, std::uint64_t repeat) {
  return (point * plan.seeds + repeat) % plan.shard.count == plan.shard.index;
}

nlohmann::ordered_json run_json(const SweepRun& run) {
  nlohmann::ordered_json json = {{"verdict", base::name_of(base::kVerdicts, run.verdict)},
                                 {"reason", run.reason}};
  if (run.seed) json["seed"] = *run.seed;
  json["marks_unsampled"] = true;
  for (std::size_t i = 0; i < run.metrics.size(); ++i)
    json["metrics"][std::string(scenarios::kMetrics[i].name)] =
        run.metrics[i] ? nlohmann::ordered_json(*run.metrics[i]) : nullptr;
  for (const SizeSlowdowns& bin : run.sizes)
    json["sizes"].push_back(
        {{"position", bin.position}, {"label", bin.label}, {"flows", bin.flows}, {"values", bin.values}});
  for (const RunFigure& figure : run.figures)
    json["figures"].push_back(
        {{"name", figure.name}, {"of", figure.of}, {"value", figure.value}, {"limits", figure.limits}});
  if (run.kept_flows) json["kept_flows"] = true;
  return json;
}

SweepRun read_run(const std::filesystem::path& file) {
  SweepRun run;
  read_campaign_file(file, [&run](const nlohmann::ordered_json& json) {
    for (const auto& verdict : base::kVerdicts) {
      if (json.at("verdict") == verdict.name) run.verdict = verdict.value;
    }
    run.reason = json.at("reason");
    if (json.contains("seed")) run.seed = json.at("seed").get<std::uint64_t>();
    for (const auto& bin : json.value("sizes", nlohmann::ordered_json::array()))
      run.sizes.push_back({bin.at("position"), bin.at("label"), bin.at("flows"), bin.at("values")});
    for (const auto& figure : json.value("figures", nlohmann::ordered_json::array()))
      run.figures.push_back({figure.at("name"), figure.at("of"), figure.at("value"), figure.at("limits")});
    run.kept_flows = json.value("kept_flows", false);
    if (!run.passed() && !json.contains("metrics")) return;
    // An older folder lacks the metrics that have been added since.
    for (const scenarios::MetricInfo& metric : scenarios::kMetrics) {
      const auto value = json.at("metrics").find(metric.name);
      const bool is_missing = value == json.at("metrics").end() || value->is_null();
      // Version 1.0 wrote 0, and not null, where there were no samples.
      const bool stands_for_none =
          !is_missing && metric.samples.count != nullptr && *value == 0 && !json.contains("marks_unsampled");
      run.metrics.push_back(is_missing || stands_for_none ? std::nullopt
                                                          : std::optional(value->get<double>()));
    }
  });
  return run;
}

SweepResults read_results(const CampaignPaths& paths, const Plan& plan) {
  SweepResults results;
  for (std::uint64_t number = 0; number < point_count(*plan.grid); ++number) {
    SweepPoint point{number, coordinates_of(*plan.grid, number)};
    for (std::uint64_t repeat = 0; repeat < plan.seeds; ++repeat) {
      if (!has_run(plan, number, repeat)) continue;
      if (std::filesystem::exists(paths.run(number, repeat))) {
        SweepRun& run = point.runs.emplace_back(read_run(paths.run(number, repeat)));
        if (run.kept_flows && is_there(paths.root / flow_file_name(number, repeat)))
          run.flow_file = flow_file_name(number, repeat);
      } else {
        results.is_complete = false;
      }
    }
    for (std::size_t axis = 0; axis < point.coordinates.size(); ++axis)
      point.labels.push_back(label_of(plan.grid->axes[axis].values[point.coordinates[axis]]));
    if (!point.runs.empty()) results.points.push_back(std::move(point));
  }
  return results;
}

}  // namespace rdmasim::analysis
