#include "analysis/plots/curves.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace rdmasim::analysis {
namespace {

using Curves = nlohmann::ordered_json;
using scenarios::RunResult;
using scenarios::Series;
using Section = Plot::Section;

struct CurveKind {
  Section section;
  const char* key;
  const char* title;
  const char* label;  // of the value, with its unit unless it is a time
  double per_unit;
  const char* shared_out = nullptr;  // what a distribution is of; null for a time series
  const char* note = "";

  bool is_time() const { return std::string_view(key).ends_with("_ns"); }
};

constexpr CurveKind kCurveKinds[] = {
    {Section::kPorts, "queue_bytes", "Peak queue", "Peak queue in each interval (KB)", 1000, nullptr,
     "Each point is the peak of its interval, and not the mean."},
    {Section::kPorts, "queue_lengths", "Queue length, cumulative", "Queue (KB)", 1000, "the time",
     "From evenly spaced readings."},
    {Section::kPorts, "rate_mbps", "Rate on the wire", "Rate (Gb/s)", 1000},
    {Section::kPorts, "paused_thousandths", "Pause time", "Paused (% of the time)", 10},
    {Section::kQps, "rate_limit_mbps", "QP's rate limit", "Rate limit (Gb/s)", 1000},
    {Section::kQps, "window_bytes", "QP's window", "Window (KB)", 1000},
    {Section::kQps, "round_trip_ns", "QP's round trip", "Round trip", 1},
    {Section::kDistributions, "latency_ns", "Latency, cumulative", "Latency", 1, "requests"},
    {Section::kDistributions, "round_trip_ns", "Round trip, cumulative", "Round trip", 1, "round trips"},
    {Section::kDistributions, "fct_ns", "Flow completion time, cumulative", "Flow completion time", 1,
     "flows"},
    {Section::kDistributions, "slowdown_thousandths", "Slowdown, cumulative",
     "Slowdown (times the unloaded time)", 1000, "flows"},
    {Section::kDistributions, "setup_ns", "Connection set-up time, cumulative", "Connection set-up time", 1,
     "connections"}};

struct Distribution {
  const char* key;
  scenarios::Percentiles RunResult::*values;
  std::uint64_t fewest;  // worth a chart
};

constexpr Distribution kDistributions[] = {{"latency_ns", &RunResult::latencies, 20},
                                           {"round_trip_ns", &RunResult::round_trips, 20},
                                           {"fct_ns", &RunResult::flow_times, 4},
                                           {"slowdown_thousandths", &RunResult::slowdowns, 4},
                                           {"setup_ns", &RunResult::setup_times, 20}};

// Pairs of a value and the thousandths that do not exceed it.
Curves distribution_points(const scenarios::Percentiles& values) {
  Curves points = Curves::array();
  for (unsigned rank = 0; rank <= 1000; rank += rank < 980 ? 10 : 1)
    points.push_back({values.at_per_mille(rank), rank});
  return points;
}

// A host's packets wait in its QPs, so its port has no queue.
Curves port_curves(const Series::Port& port, sim::Time interval, bool has_queue) {
  Curves curves = Curves::object();
  for (const Series::PortSample& sample : port.samples) {
    if (has_queue) curves["queue_bytes"].push_back(sample.queue_peak);
    curves["rate_mbps"].push_back(
        std::llround(1000 * gigabits_per_second(static_cast<double>(sample.sent_bytes), interval)));
    curves["paused_thousandths"].push_back(sample.stopped / (interval / 1000));
  }
  if (has_queue && port.figures) curves["queue_lengths"] = distribution_points(port.queue_lengths);
  return curves;
}

// An interval without a reading is null.
Curves qp_curves(const Series::Flow& flow) {
  Curves curves = Curves::object();
  const auto add = [&](const char* key, scenarios::TimeMean Series::FlowSample::*member, double per_unit) {
    if (!(flow.whole.*member).value()) return;
    for (const Series::FlowSample& sample : flow.samples) {
      const std::optional<double> mean = (sample.*member).value();
      curves[key].push_back(mean ? Curves(std::llround(*mean / per_unit)) : Curves());
    }
  };
  add("rate_limit_mbps", &Series::FlowSample::rate, 1e6);
  add("window_bytes", &Series::FlowSample::window, 1);
  add("round_trip_ns", &Series::FlowSample::round_trip, sim::kNanosecond);
  return curves;
}

Chart empty_chart(const CurveKind& kind, const std::string& place) {
  Chart chart{.title = place.empty() ? kind.title : fmt::format("{}, {}", kind.title, place),
              .note = kind.note};
  chart.x.label = kind.shared_out != nullptr ? kind.label : "Time since the first post";
  chart.y.label = kind.shared_out != nullptr ? fmt::format("Share of {} (%)", kind.shared_out) : kind.label;
  return chart;
}

// `stored` is the curve, and `run` holds the times of its samples.
std::vector<Chart::Point> points_of(const CurveKind& kind, const Curves& stored, const Curves& run) {
  std::vector<Chart::Point> points;
  const double start = run.value("warm_up_ns", 0.0);
  const double interval = run.at("interval_ns");
  for (const Curves& value : stored) {
    if (kind.shared_out != nullptr) {
      points.push_back({value.at(0).get<double>() / kind.per_unit, value.at(1).get<double>() / 10});
    } else {
      points.push_back({start + interval * (static_cast<double>(points.size()) + 0.5),
                        value.is_null() ? NAN : value.get<double>() / kind.per_unit});
    }
  }
  return points;
}

}  // namespace

Curves curves_of(const scenarios::Scenario& scenario, const RunResult& result) {
  const Series& series = result.series;
  Curves curves = {{"interval_ns", series.interval / sim::kNanosecond},
                   {"warm_up_ns", scenario.watch.warm_up / sim::kNanosecond},
                   {"ports", Curves::array()},
                   {"qps", Curves::array()}};
  for (const Distribution& kind : kDistributions) {
    if ((result.*kind.values).count() >= kind.fewest)
      curves[kind.key] = distribution_points(result.*kind.values);
  }
  for (std::size_t i = 0; i < series.ports.size(); ++i) {
    const scenarios::WatchedPort& place = scenario.watch.ports[i];
    const bool has_queue = !scenario.network.topology.is_host(place.from);
    curves["ports"].emplace_back(port_curves(series.ports[i], series.interval, has_queue))["name"] =
        ends_text(scenario, place);
  }
  for (std::size_t i = 0; i < series.flows.size(); ++i)
    curves["qps"].emplace_back(qp_curves(series.flows[i]))["name"] =
        ends_text(scenario, scenario.watch.flows[i]);
  return curves;
}

void CurvePlots::add(const Chart::Line& look, const Curves& curves) {
  for (std::size_t index = 0; index < std::size(kCurveKinds); ++index) {
    const CurveKind& kind = kCurveKinds[index];
    const auto add_line = [&](const Curves& holder, const std::string& place, Chart::Line line) {
      if (!holder.contains(kind.key)) return;
      const std::pair key(index, places_.try_emplace(place, places_.size()).first->second);
      if (!charts_.contains(key)) charts_[key] = empty_chart(kind, place);
      line.points = points_of(kind, holder.at(kind.key), curves);
      charts_[key].lines.push_back(std::move(line));
    };
    const char* const list = kind.section == Section::kPorts ? "ports" : "qps";
    if (kind.section == Section::kDistributions) {
      add_line(curves, "", look);
    } else if (curves.contains(list)) {
      std::size_t hue = 0;
      for (const Curves& watched : curves.at(list)) {
        const std::string place = watched.at("name");
        add_line(watched, has_several_runs_ ? place : "",
                 has_several_runs_ ? look : Chart::Line{place, hue++});
      }
    }
  }
}

std::vector<Plot> CurvePlots::finish() {
  std::vector<Plot> plots;
  for (auto& [key, chart] : charts_) {
    const CurveKind& kind = kCurveKinds[key.first];
    const auto value = kind.shared_out != nullptr ? &Chart::Point::x : &Chart::Point::y;
    if (chart.extent_of(value).second == 0) continue;
    if (kind.is_time()) chart.choose_time_unit(value);
    if (kind.shared_out != nullptr) {
      chart.use_logarithm_beyond(value, 50);
    } else {
      chart.choose_time_unit(&Chart::Point::x);
    }
    plots.push_back({kind.section, kind.key, std::move(chart)});
  }
  return plots;
}

}  // namespace rdmasim::analysis
