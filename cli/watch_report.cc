#include "cli/watch_report.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "models/base/text.h"

namespace rdmasim::cli {
namespace {

using scenarios::Series;

std::string whole_nanoseconds(double picoseconds) {
  return base::format_time(std::llround(picoseconds / sim::kNanosecond) * sim::kNanosecond);
}

// A host's packets wait in its QPs, so its port has no queue to tell of.
std::string port_text(const scenarios::PortFigures& figures, bool has_queue) {
  std::string text = fmt::format("{:.4g} Gb/s", figures.gbps);
  if (figures.paused > 0) text += fmt::format(", paused {:.3g}% of the time", 100 * figures.paused);
  if (!has_queue) return text;
  return text + fmt::format("; queue mean {:.1f}, p50 {:.1f}, p95 {:.1f}, p99 {:.1f}, max {:.1f} KB",
                            figures.queue_mean / 1000, figures.queue_p50 / 1000, figures.queue_p95 / 1000,
                            figures.queue_p99 / 1000, figures.queue_max / 1000);
}

std::string flow_text(const Series::FlowSample& means) {
  std::string text = fmt::format("mean rate limit {:.4g} Gb/s", means.rate.value().value_or(0) / 1e9);
  if (const auto window = means.window.value()) text += fmt::format(", window {:.1f} KB", *window / 1000);
  if (const auto time = means.round_trip.value()) text += ", round trip " + whole_nanoseconds(*time);
  return text;
}

Json mean_json(const scenarios::TimeMean& mean, double per_unit) {
  const std::optional<double> value = mean.value();
  return value ? Json(*value / per_unit) : Json();
}

}  // namespace

std::string watch_text(const scenarios::Scenario& scenario, const Series& series) {
  std::string text;
  const auto add_line = [&](std::string_view label, const auto& ends, const std::string& rest) {
    text += base::printable(fmt::format("{:<9}{} to {}: {}", label, scenario.name_of(ends.from),
                                        scenario.name_of(ends.to), rest)) +
            "\n";
  };
  for (std::size_t i = 0; i < series.ports.size(); ++i) {
    const scenarios::WatchedPort& port = scenario.watch.ports[i];
    if (const auto& figures = series.ports[i].figures)
      add_line("Port", port, port_text(*figures, !scenario.network.topology.is_host(port.from)));
  }
  for (std::size_t i = 0; i < series.flows.size(); ++i) {
    const Series::FlowSample& means = series.flows[i].whole;
    if (means.rate.value()) add_line("QP", scenario.watch.flows[i], flow_text(means));
  }
  return text;
}

Json watch_json(const scenarios::Scenario& scenario, const Series& series) {
  Json json = {{"start_ns", series.start / sim::kNanosecond},
               {"duration_ns", series.span / sim::kNanosecond},
               {"ports", Json::array()},
               {"flows", Json::array()}};
  const auto ends_json = [&scenario](const auto& ends) {
    return Json{{"from", scenario.name_of(ends.from)}, {"to", scenario.name_of(ends.to)}};
  };
  for (std::size_t i = 0; i < series.ports.size(); ++i) {
    Json& port = json["ports"].emplace_back(ends_json(scenario.watch.ports[i]));
    const auto& figures = series.ports[i].figures;
    for (const scenarios::PortFigureInfo& figure : scenarios::kPortFigures)
      port[std::string(figure.name)] = figures ? Json((*figures).*figure.member) : Json();
  }
  for (std::size_t i = 0; i < series.flows.size(); ++i) {
    Json& flow = json["flows"].emplace_back(ends_json(scenario.watch.flows[i]));
    const Series::FlowSample& means = series.flows[i].whole;
    flow["rate_limit_gbps"] = mean_json(means.rate, 1e9);
    flow["window_bytes"] = mean_json(means.window, 1);
    flow["round_trip_ns"] = mean_json(means.round_trip, sim::kNanosecond);
  }
  return json;
}

}  // namespace rdmasim::cli
