#include "analysis/plots/curves.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace rdmasim::analysis {
namespace {

using Curves = nlohmann::ordered_json;
using NamedCurves = std::vector<std::pair<std::string, Curves>>;
using scenarios::RunResult;

struct Distribution {
  const char* key;
  scenarios::Percentiles RunResult::*values;
  const char* what;
  const char* of;
  std::uint64_t fewest;  // worth a chart
};

constexpr Distribution kDistributions[] = {
    {"latency_ns", &RunResult::latencies, "Latency", "requests", 20},
    {"round_trip_ns", &RunResult::round_trips, "Round trip", "round trips", 20},
    {"fct_ns", &RunResult::flow_times, "Flow completion time", "flows", 4},
    {"slowdown_thousandths", &RunResult::slowdowns, "Slowdown", "flows", 4},
    {"setup_ns", &RunResult::setup_times, "Connection set-up time", "connections", 20}};

struct SeriesKind {
  const char* key;
  const char* title;
  const char* label;
  double per_unit;
};

constexpr SeriesKind kSeriesKinds[] = {{"queue_bytes", "Queue depth", "Queue (KB)", 1000},
                                       {"rate_mbps", "Rate on the wire", "Rate (Gb/s)", 1000},
                                       {"paused_thousandths", "Pause time", "Paused (% of the time)", 10}};

// Pairs of a value and the thousandths that do not exceed it.
Curves distribution_points(const scenarios::Percentiles& values) {
  Curves points = Curves::array();
  for (unsigned rank = 0; rank <= 1000; rank += rank < 980 ? 10 : 1)
    points.push_back({values.at_per_mille(rank), rank});
  return points;
}

Chart distribution_chart(const Distribution& kind, const NamedCurves& runs) {
  Chart chart{.title = fmt::format("{}, cumulative", kind.what),
              .x = {kind.what},
              .y = {fmt::format("Share of {} (%)", kind.of)}};
  const bool is_time = kind.values != &RunResult::slowdowns;
  for (const auto& [name, curves] : runs) {
    if (!curves.contains(kind.key)) continue;
    Chart::Line& line = chart.lines.emplace_back(Chart::Line{name});
    for (const Curves& point : curves.at(kind.key))
      line.points.push_back(
          {point.at(0).get<double>() / (is_time ? 1 : 1000), point.at(1).get<double>() / 10});
  }
  if (is_time) chart.choose_time_unit(&Chart::Point::x);
  if (!is_time) chart.x.label += " (times the unloaded time)";
  chart.use_logarithm_beyond(&Chart::Point::x, 50);
  return chart;
}

// With one run the lines are its ports. With several, each port has a chart, and the lines are the runs.
std::vector<Chart> series_charts(const SeriesKind& kind, const NamedCurves& runs) {
  std::vector<Chart> charts;
  for (const auto& [name, curves] : runs) {
    for (const Curves& port : curves.at("ports")) {
      const std::string place = port.at("name");
      const std::string title = runs.size() == 1 ? kind.title : fmt::format("{}, {}", kind.title, place);
      auto chart = std::ranges::find(charts, title, &Chart::title);
      if (chart == charts.end())
        chart = charts.insert(chart, {.title = title, .x = {"Time since the first post"}, .y = {kind.label}});
      Chart::Line& line = chart->lines.emplace_back(Chart::Line{runs.size() == 1 ? place : name});
      const double interval = curves.at("interval_ns");
      for (const double value : port.at(kind.key))
        line.points.push_back(
            {interval * (static_cast<double>(line.points.size()) + 0.5), value / kind.per_unit});
    }
  }
  for (Chart& chart : charts) chart.choose_time_unit(&Chart::Point::x);
  return charts;
}

bool is_blank(const Chart& chart) {
  return std::ranges::all_of(chart.lines, [](const Chart::Line& line) {
    return std::ranges::all_of(line.points, [](const Chart::Point& point) { return point.y == 0; });
  });
}

}  // namespace

Curves curves_of(const scenarios::Scenario& scenario, const RunResult& result) {
  Curves curves = {{"interval_ns", result.series.interval / sim::kNanosecond}, {"ports", Curves::array()}};
  for (const Distribution& kind : kDistributions) {
    if ((result.*kind.values).count() >= kind.fewest)
      curves[kind.key] = distribution_points(result.*kind.values);
  }
  const sim::Time interval = result.series.interval;
  for (std::size_t i = 0; i < result.series.ports.size(); ++i) {
    std::vector<std::uint64_t> queues;
    std::vector<std::int64_t> rates;
    std::vector<std::int64_t> pauses;
    for (const scenarios::Series::PortSample& sample : result.series.ports[i].samples) {
      queues.push_back(sample.queue_peak);
      rates.push_back(
          std::llround(1000 * gigabits_per_second(static_cast<double>(sample.sent_bytes), interval)));
      pauses.push_back(sample.stopped / (interval / 1000));
    }
    const scenarios::WatchedPort& place = scenario.watch.ports[i];
    curves["ports"].push_back(
        {{"name", fmt::format("{} to {}", scenario.name_of(place.from), scenario.name_of(place.to))},
         {"queue_bytes", queues},
         {"rate_mbps", rates},
         {"paused_thousandths", pauses}});
  }
  return curves;
}

std::vector<Chart> curve_charts(const NamedCurves& runs) {
  std::vector<Chart> charts;
  for (const SeriesKind& kind : kSeriesKinds)
    std::ranges::move(series_charts(kind, runs), std::back_inserter(charts));
  for (const Distribution& kind : kDistributions) charts.push_back(distribution_chart(kind, runs));
  std::erase_if(charts, is_blank);
  return charts;
}

}  // namespace rdmasim::analysis
