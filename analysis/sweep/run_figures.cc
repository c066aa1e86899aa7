#include "analysis/sweep/run_figures.h"

#include <algorithm>

#include "analysis/plots/curves.h"

namespace rdmasim::analysis {
namespace {

using scenarios::Expectations;
using scenarios::RunResult;
using scenarios::Scenario;

// The jobs of a larger graph are steps of one workload, and only those that `expect` bounds are of interest.
constexpr std::size_t kMostJobsPlotted = 16;

template <class T>
void add_limits(RunFigure& figure, const scenarios::Bounds<T>& bounds, double per_unit = 1) {
  for (const std::optional<T>& limit : {bounds.min, bounds.max}) {
    if (limit) figure.limits.push_back(static_cast<double>(*limit) / per_unit);
  }
}

void add_ports(const Scenario& scenario, const RunResult& result, std::vector<RunFigure>& all) {
  for (std::size_t i = 0; i < result.series.ports.size(); ++i) {
    const scenarios::WatchedPort& port = scenario.watch.ports[i];
    const std::optional<scenarios::PortFigures>& values = result.series.ports[i].figures;
    if (!values) continue;
    for (const scenarios::PortFigureInfo& info : scenarios::kPortFigures) {
      RunFigure figure{std::string(info.name), ends_text(scenario, port), (*values).*info.member};
      for (const Expectations::Port& bound : scenario.expect.ports) {
        if (bound.port == port && bound.figure == &info) add_limits(figure, bound.bounds);
      }
      const bool is_usual = !info.is_of_queue() || info.name == "queue_mean" || info.name == "queue_p99";
      if (is_usual || !figure.limits.empty()) all.push_back(std::move(figure));
    }
  }
}

void add_bounded_bins(const Scenario& scenario, const RunResult& result, std::vector<RunFigure>& all) {
  if (result.slowdown_by_size.empty()) return;
  for (const Expectations::Slowdown& bound : scenario.expect.slowdowns) {
    const scenarios::SizeBin& bin = result.slowdown_by_size[scenarios::bin_holding(
        result.slowdown_by_size, static_cast<double>(bound.size))];
    if (bin.slowdowns.count() == 0) continue;
    for (const auto& [figure, bounds] : bound.figures) {
      all.push_back({"slowdown_" + std::string(figure->name), "flows of " + bin.label(), figure->of(bin)});
      add_limits(all.back(), bounds);
    }
  }
}

// The run's own metrics say all there is to say of a lone job.
void add_jobs(const Scenario& scenario, const RunResult& result, std::vector<RunFigure>& all) {
  const bool plots_each = result.jobs.size() > 1 && result.jobs.size() <= kMostJobsPlotted;
  for (const RunResult::JobOutcome& outcome : result.jobs) {
    const std::string& name = scenario.jobs[outcome.job].name;
    if (!outcome.succeeded() || name.empty()) continue;
    RunFigure time{"job_time_ns", name, static_cast<double>(outcome.duration) / sim::kNanosecond};
    RunFigure bandwidth{"bus_bandwidth_gbps", name, outcome.bus_bandwidth_gbps()};
    for (const Expectations::JobBounds& bound : scenario.expect.jobs) {
      if (bound.name.text != name) continue;
      add_limits(time, bound.time, sim::kNanosecond);
      add_limits(bandwidth, bound.bus_bandwidth);
    }
    for (const RunFigure& figure : {time, bandwidth}) {
      if ((plots_each && figure.value > 0) || !figure.limits.empty()) all.push_back(figure);
    }
  }
}

}  // namespace

std::vector<RunFigure> figures_of(const Scenario& scenario, const RunResult& result) {
  std::vector<RunFigure> all;
  for (const Expectations::Metric& bound : scenario.expect.metrics) {
    const std::optional<double> value = bound.metric->of(result.metrics);
    if (!value) continue;
    all.push_back({std::string(bound.metric->name), "", *value});
    add_limits(all.back(), bound.bounds);
  }
  add_jobs(scenario, result, all);
  add_bounded_bins(scenario, result, all);
  add_ports(scenario, result, all);
  return all;
}

}  // namespace rdmasim::analysis
