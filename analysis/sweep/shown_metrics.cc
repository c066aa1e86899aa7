#include "analysis/sweep/shown_metrics.h"

#include <algorithm>
#include <span>

#include "scenarios/metrics.h"

namespace rdmasim::analysis {
namespace {

// A shorter stall is only the latency of a command.
constexpr double kShortestOutageNs = 1e8;

constexpr ShownMetric kShownMetrics[] = {
    {"nvme_stall_max_ns", "Longest stall of NVMe I/O", "Longest stall", 1, kShortestOutageNs},
    {"bus_bandwidth_gbps", "Bus bandwidth", "Bus bandwidth (Gb/s)"},
    {"goodput_gbps", "Goodput", "Goodput (Gb/s)"},
    {"round_trip_p50_ns", "Median round trip", "Median round trip"},
    {"latency_p50_ns", "Median latency", "Median latency"},
    {"latency_p99_ns", "99th percentile of latency", "p99 latency"},
    {"setup_p50_ns", "Median connection set-up time", "Median set-up time"},
    {"setup_p99_ns", "99th percentile of connection set-up time", "p99 set-up time"},
    {"fct_max_ns", "Longest flow", "Longest completion time"},
    {"drops", "Drops", "Packets dropped"},
    {"retransmits", "Retransmissions", "Packets sent again"},
    {"pfc_pauses", "PFC pauses", "Pause frames"},
    {"ecn_marks", "ECN marks", "Packets marked"},
    {"trims", "Trimmed packets", "Packets trimmed"},
    {"reordered", "Packets out of order", "Packets out of order"},
    {"pfc_storms", "PFC storms", "Queues that the watchdog gave up"},
    {"connect_failures", "Failed connections", "Failed connections"},
    {"qp_errors", "QP errors", "QP errors"},
    {"nvme_reconnects", "NVMe reconnects", "Reconnects"},
    {"nvme_failovers", "NVMe failovers", "Failovers"},
    {"fct_p50_ns", "Median flow completion time", "Median completion time"},
    {"fct_p99_ns", "99th percentile of flow completion time", "p99 completion time"},
    {"slowdown_mean", "Mean slowdown", "Mean slowdown"},
    {"slowdown_p50", "Median slowdown", "Median slowdown"},
    {"slowdown_p95", "95th percentile of slowdown", "p95 slowdown"},
    {"slowdown_p99", "99th percentile of slowdown", "p99 slowdown"},
    {"sim_time_ns", "Length of the run", "Virtual time"}};

constexpr ShownMetric kOtherFigures[] = {
    {"round_trip_p99_ns", "99th percentile of the round trip", "p99 round trip"},
    {"latency_p999_ns", "99.9th percentile of latency", "p99.9 latency"},
    {"latency_max_ns", "Longest latency", "Longest latency"},
    {"setup_max_ns", "Longest connection set-up time", "Longest set-up time"},
    {"job_time_ns", "Time of the job", "Time of the job"},
    {"gbps", "Mean rate on the wire", "Mean rate (Gb/s)"},
    {"paused", "Share of time paused", "Paused (% of the time)", 0.01},
    {"queue_mean", "Mean queue", "Mean queue (KB)", 1000},
    {"queue_p50", "Median queue", "Median queue (KB)", 1000},
    {"queue_p95", "95th percentile of the queue", "p95 queue (KB)", 1000},
    {"queue_p99", "99th percentile of the queue", "p99 queue (KB)", 1000},
    {"queue_max", "Longest queue", "Longest queue (KB)", 1000}};

}  // namespace

std::size_t ShownMetric::index() const {
  return static_cast<std::size_t>(std::ranges::find(scenarios::kMetrics, name, &scenarios::MetricInfo::name) -
                                  scenarios::kMetrics);
}

ShownMetric wording_of(std::string_view name) {
  using Table = std::span<const ShownMetric>;
  for (const Table table : {Table(kShownMetrics), Table(kOtherFigures)}) {
    if (const auto found = std::ranges::find(table, name, &ShownMetric::name); found != table.end())
      return *found;
  }
  return {name, name, name};
}

bool ever_exceeds(const SweepResults& results, std::string_view metric, double bound) {
  return std::ranges::any_of(results.points,
                             [bound, index = ShownMetric{metric}.index()](const SweepPoint& point) {
                               return point.estimate(index).value_or(Estimate()).mean > bound;
                             });
}

bool has_mix_of_sizes(const SweepResults& results) {
  return std::ranges::any_of(results.points, [](const SweepPoint& point) {
    return std::ranges::any_of(point.runs, [](const SweepRun& run) { return run.sizes.size() > 2; });
  });
}

std::vector<ShownMetric> shown_metrics(const SweepResults& results) {
  const bool has_many_flows = ever_exceeds(results, "flows_completed", 2);
  std::vector<ShownMetric> shown;
  for (const ShownMetric& metric : kShownMetrics) {
    const bool is_over_flows = metric.name.starts_with("fct_p") || metric.name.starts_with("slowdown");
    if (ever_exceeds(results, metric.name, metric.floor) && (has_many_flows || !is_over_flows))
      shown.push_back(metric);
  }
  const bool has_mix = has_mix_of_sizes(results);
  if (!has_mix && !ever_exceeds(results, "bus_bandwidth_gbps", 0)) return shown;
  // For such traffic, goodput and latencies say little beside bus bandwidth and slowdown.
  std::ranges::stable_sort(shown, {}, [has_mix](const ShownMetric& metric) {
    if (metric.name == "bus_bandwidth_gbps" || (has_mix && metric.name.starts_with("slowdown"))) return 0;
    const bool says_little = metric.name == "goodput_gbps" || metric.name.starts_with("latency") ||
                             metric.name.starts_with(has_mix ? "fct" : "fct_p");
    return says_little ? 2 : 1;
  });
  return shown;
}

}  // namespace rdmasim::analysis
