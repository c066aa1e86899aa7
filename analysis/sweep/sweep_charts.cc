#include "analysis/sweep/sweep_charts.h"

#include <fmt/format.h>

#include <set>

#include "analysis/plots/curves.h"
#include "analysis/sweep/grid_layout.h"
#include "analysis/sweep/leading_plots.h"
#include "analysis/sweep/shown_metrics.h"

namespace rdmasim::analysis {
namespace {

using Estimates = std::vector<std::optional<Estimate>>;

constexpr std::string_view kNotPassed = " (did not pass)";

void add_sentence(std::string& text, std::string_view sentence) {
  text += fmt::format("{}{}", text.empty() ? "" : " ", sentence);
}

// One figure's values in the runs that have it.
struct FigureValues {
  const RunFigure* first = nullptr;
  bool is_bounded = false;
  bool has_same_limits = true;
  std::vector<std::vector<std::pair<double, bool>>> by_point;  // with whether the run passed
};

class SweepPlotter {
 public:
  SweepPlotter(const CampaignPaths& paths, const Plan& plan, const SweepResults& results)
      : paths_(paths), plan_(plan), results_(results), layout_(*plan.grid) {}

  std::vector<ChartGroup> groups() {
    add_sizes();
    add_metrics_and_figures();
    add_curves();
    const std::vector<std::size_t> leading = leading_plots(plots_, results_, layout_.is_along_quantity());
    return fold_all_but(std::move(plots_), leading, kMostLeadingPlots);
  }

 private:
  void note_seeds(Chart& chart) const {
    if (plan_.seeds > 1)
      add_sentence(chart.note,
                   fmt::format("Means over {} seeds, with 95% confidence intervals.", plan_.seeds));
  }

  Chart chart_of(const ShownMetric& wording, Estimates estimates, std::vector<double> limits) const {
    for (std::optional<Estimate>& estimate : estimates) {
      if (estimate) estimate->mean /= wording.per_unit;
      if (estimate && estimate->error) *estimate->error /= wording.per_unit;
    }
    for (double& limit : limits) limit /= wording.per_unit;
    Chart chart = layout_.chart_of(results_, estimates);
    chart.title = wording.title;
    chart.y.label = wording.label;
    chart.limits = std::move(limits);
    if (wording.is_time()) chart.choose_time_unit(&Chart::Point::y);
    if (layout_.is_along_quantity() && !wording.name.ends_with("gbps"))
      chart.use_logarithm_beyond(&Chart::Point::y, 100);
    note_seeds(chart);
    return chart;
  }

  std::vector<FigureValues> gather_figures() const {
    std::vector<FigureValues> all;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
    for (std::size_t i = 0; i < results_.points.size(); ++i) {
      for (const SweepRun& run : results_.points[i].runs) {
        // A scenario may list a port twice, but a run counts only once.
        std::set<std::size_t> seen;
        for (const RunFigure& figure : run.figures) {
          const auto [place, is_new] = places.try_emplace({figure.name, figure.of}, all.size());
          if (is_new) all.emplace_back(FigureValues{&figure}).by_point.resize(results_.points.size());
          if (!seen.insert(place->second).second) continue;
          FigureValues& values = all[place->second];
          values.is_bounded = values.is_bounded || !figure.limits.empty();
          values.has_same_limits = values.has_same_limits && figure.limits == values.first->limits;
          values.by_point[i].emplace_back(figure.value, run.passed());
        }
      }
    }
    return all;
  }

  // A run that breaks a bound fails, and it is just what the chart of that figure has to show.
  Plot plot_of(const FigureValues& values) const {
    Estimates estimates;
    bool shows_failed_runs = false;
    for (const auto& runs : values.by_point) {
      std::vector<double> counted;
      for (const auto& [value, passed] : runs) {
        if (passed || values.is_bounded) counted.push_back(value);
        shows_failed_runs = shows_failed_runs || (values.is_bounded && !passed);
      }
      estimates.push_back(estimate_from(counted));
    }
    const RunFigure& figure = *values.first;
    Chart chart = chart_of(wording_of(figure.name), std::move(estimates),
                           values.has_same_limits ? figure.limits : std::vector<double>());
    if (!figure.of.empty()) chart.title += ", " + figure.of;
    if (!chart.limits.empty()) add_sentence(chart.note, "The dashed level is the scenario's bound.");
    if (shows_failed_runs) add_sentence(chart.note, "Runs that did not pass are included.");
    const bool is_of_port =
        std::ranges::count(scenarios::kPortFigures, figure.name, &scenarios::PortFigureInfo::name) > 0;
    return {is_of_port ? Plot::Section::kPorts : Plot::Section::kMetrics, figure.name, std::move(chart),
            values.is_bounded};
  }

  void add_metrics_and_figures() {
    const std::vector<FigureValues> figures = gather_figures();
    std::vector<bool> is_plotted(figures.size());
    for (const ShownMetric& metric : shown_metrics(results_)) {
      const auto bounded = std::ranges::find_if(figures, [&metric](const FigureValues& values) {
        return values.first->name == metric.name && values.first->of.empty();
      });
      if (bounded != figures.end()) {
        plots_.push_back(plot_of(*bounded));
        is_plotted[static_cast<std::size_t>(bounded - figures.begin())] = true;
        continue;
      }
      Estimates estimates;
      for (const SweepPoint& point : results_.points) estimates.push_back(point.estimate(metric.index()));
      plots_.push_back(
          {Plot::Section::kMetrics, std::string(metric.name), chart_of(metric, std::move(estimates), {})});
    }
    for (std::size_t i = 0; i < figures.size(); ++i) {
      if (is_plotted[i]) continue;
      Plot plot = plot_of(figures[i]);
      if (plot.chart.extent_of(&Chart::Point::y).second > 0) plots_.push_back(std::move(plot));
    }
  }

  // A point of which no run passed still gets its line, under a name that says so.
  Chart::Line size_line(const SweepPoint& point, std::size_t figure, SizeChart& chart) const {
    const bool has_passed = point.passed() > 0;
    std::map<double, std::vector<double>> by_size;
    for (const SweepRun& run : point.runs) {
      if (has_passed && !run.passed()) continue;
      for (const SizeSlowdowns& bin : run.sizes) {
        by_size[bin.position].push_back(bin.values.at(figure));
        chart.note_bin(bin);
      }
    }
    Chart::Line line = layout_.line_of(point);
    if (!has_passed) line.name += kNotPassed;
    for (const auto& [position, values] : by_size) {
      const Estimate estimate = estimate_from(values).value_or(Estimate());
      line.points.push_back({position, estimate.mean, estimate.error});
    }
    return line;
  }

  void add_sizes() {
    const auto has_bins = [](const SweepPoint& point) {
      return std::ranges::any_of(point.runs, [](const SweepRun& run) { return run.sizes.size() > 1; });
    };
    if (std::ranges::none_of(results_.points, has_bins)) return;
    for (std::size_t figure = 0; figure < std::size(scenarios::kBinFigures); ++figure) {
      const std::string name(scenarios::kBinFigures[figure].name);
      SizeChart chart(std::string(wording_of("slowdown_" + name).label));
      for (const SweepPoint& point : results_.points) chart.add(size_line(point, figure, chart));
      note_seeds(plots_.emplace_back(chart.finish("by_size_" + name)).chart);
    }
  }

  // Only the first seed of a point keeps its curves.
  void add_curves() {
    CurvePlots curves(results_.points.size() > 1);
    for (const SweepPoint& point : results_.points) {
      if (!std::filesystem::exists(paths_.run(point.number, 0))) continue;
      Chart::Line look = layout_.line_of(point);
      if (!point.runs.front().passed()) look.name += kNotPassed;
      read_campaign_file(paths_.run(point.number, 0), [&](const nlohmann::ordered_json& run) {
        if (run.contains("curves")) curves.add(look, run.at("curves"));
      });
    }
    for (Plot& plot : curves.finish()) {
      if (plan_.seeds > 1) add_sentence(plot.chart.note, "Of the first seed.");
      plots_.push_back(std::move(plot));
    }
  }

  const CampaignPaths& paths_;
  const Plan& plan_;
  const SweepResults& results_;
  GridLayout layout_;
  std::vector<Plot> plots_;
};

}  // namespace

std::vector<ChartGroup> sweep_charts(const CampaignPaths& paths, const Plan& plan,
                                     const SweepResults& results) {
  return SweepPlotter(paths, plan, results).groups();
}

}  // namespace rdmasim::analysis
