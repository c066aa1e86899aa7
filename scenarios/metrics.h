#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rdmasim::scenarios {

struct Metrics {
  std::uint64_t sim_time_ns = 0;
  std::uint64_t packets_sent = 0;
  std::uint64_t data_packet_hops = 0;
  std::uint64_t bytes_delivered = 0;
  std::uint64_t goodput_kbps = 0;
  std::uint64_t fct_max_ns = 0;
  std::uint64_t latency_p50_ns = 0;
  std::uint64_t latency_p99_ns = 0;
  std::uint64_t drops = 0;
  std::uint64_t discards = 0;
  std::uint64_t retransmits = 0;
  std::uint64_t qp_errors = 0;
  std::uint64_t command_timeouts = 0;
  std::uint64_t pfc_pauses = 0;
  std::uint64_t ecn_marks = 0;
  std::uint64_t connections = 0;
  std::uint64_t connect_failures = 0;
  std::uint64_t setup_p50_ns = 0;
  std::uint64_t setup_p99_ns = 0;
  std::uint64_t setup_max_ns = 0;
  std::uint64_t cm_ids_left = 0;
  std::uint64_t qps_left = 0;
  std::uint64_t latency_p999_ns = 0;
  std::uint64_t latency_max_ns = 0;
  std::uint64_t flows_completed = 0;
  std::uint64_t fct_p50_ns = 0;
  std::uint64_t fct_p99_ns = 0;
  std::uint64_t slowdown_p50 = 0;  // in thousandths
  std::uint64_t slowdown_p99 = 0;
  std::uint64_t round_trip_p50_ns = 0;
  std::uint64_t round_trip_p99_ns = 0;
  std::uint64_t cnps = 0;
  std::uint64_t reordered = 0;
  std::uint64_t trims = 0;
  std::uint64_t pfc_storms = 0;
  std::uint64_t slowdown_mean = 0;
  std::uint64_t slowdown_p95 = 0;
  std::uint64_t bus_bandwidth_kbps = 0;
  std::uint64_t nvme_reconnects = 0;
  std::uint64_t nvme_failovers = 0;
  std::uint64_t nvme_stall_max_ns = 0;

  // The time and the sample counts behind the figures above, where no other metric has them.
  std::uint64_t goodput_time_ps = 0;
  std::uint64_t latency_samples = 0;
  std::uint64_t slowdown_samples = 0;
  std::uint64_t round_trip_samples = 0;
  std::uint64_t collectives = 0;
  std::uint64_t nvme_commands = 0;
};

// The samples that a time or a rate is measured from. A run without any has no such figure.
struct MetricSamples {
  std::uint64_t Metrics::*count = nullptr;  // null for a metric that is itself a count
  std::string_view if_none = {};
};

inline constexpr MetricSamples kGoodputSamples{&Metrics::goodput_time_ps,
                                               "no request was posted and completed"};
inline constexpr MetricSamples kFlowSamples{&Metrics::flows_completed, "no traffic flow completed"};
inline constexpr MetricSamples kLatencySamples{&Metrics::latency_samples, "no send-queue request succeeded"};
inline constexpr MetricSamples kSetupSamples{&Metrics::connections, "no connection was established"};
inline constexpr MetricSamples kSlowdownSamples{&Metrics::slowdown_samples,
                                                "no traffic flow completed on a simulated path"};
inline constexpr MetricSamples kRoundTripSamples{&Metrics::round_trip_samples, "no ping-pong was answered"};
inline constexpr MetricSamples kCollectiveSamples{&Metrics::collectives, "the traffic has no collective"};
inline constexpr MetricSamples kNvmeSamples{&Metrics::nvme_commands, "no NVMe read, write or flush ended"};

// Metrics are kept as integers, so that every compiler prints the same; `per_unit` of them make the unit
// that the name says.
struct MetricInfo {
  std::string_view name;
  std::uint64_t Metrics::*member;
  std::string_view meaning;
  MetricSamples samples = {};
  std::uint64_t per_unit = 1;

  // Returns nothing if the run has no samples for the metric.
  std::optional<double> of(const Metrics& metrics) const {
    if (samples.count != nullptr && metrics.*samples.count == 0) return std::nullopt;
    return static_cast<double>(metrics.*member) / static_cast<double>(per_unit);
  }
};

inline constexpr MetricInfo kMetrics[] = {
    {"sim_time_ns", &Metrics::sim_time_ns, "The virtual time at which the run ended"},
    {"packets_sent", &Metrics::packets_sent,
     "Packets that hosts and switches put on the wire, each counted once"},
    {"data_packet_hops", &Metrics::data_packet_hops,
     "Link crossings by packets that carry payload, CM messages aside"},
    {"bytes_delivered", &Metrics::bytes_delivered,
     "Bytes of sends, writes and reads that arrived; they are verified unless a script, a real peer or a "
     "step chose them"},
    {"goodput_gbps", &Metrics::goodput_kbps,
     "Those bytes over the time from the first post to the last completion", kGoodputSamples, 1'000'000},
    {"fct_max_ns", &Metrics::fct_max_ns,
     "The longest traffic flow, from its first post to its last completion", kFlowSamples},
    {"latency_p50_ns", &Metrics::latency_p50_ns,
     "The median time from posting a send-queue request to its successful completion", kLatencySamples},
    {"latency_p99_ns", &Metrics::latency_p99_ns, "The 99th percentile of the same", kLatencySamples},
    {"drops", &Metrics::drops, "Packets lost to faults, full buffers, dead links, bad CRCs or the link MTU"},
    {"discards", &Metrics::discards,
     "Packets that an adapter or CM refused without an answer, as for a wrong Q_Key"},
    {"retransmits", &Metrics::retransmits,
     "Request packets and read or atomic responses that were sent again"},
    {"qp_errors", &Metrics::qp_errors, "Times that a device put a QP into ERR or SQE of its own accord"},
    {"command_timeouts", &Metrics::command_timeouts, "Firmware commands that a driver gave up waiting for"},
    {"pfc_pauses", &Metrics::pfc_pauses, "PFC frames that stop a neighbour, or keep it stopped"},
    {"ecn_marks", &Metrics::ecn_marks, "Packets marked as congested; 0 with `congestion: none`"},
    {"connections", &Metrics::connections, "Connections that `connect` steps and storms established"},
    {"connect_failures", &Metrics::connect_failures, "Those that they tried for and did not get"},
    {"setup_p50_ns", &Metrics::setup_p50_ns,
     "The median time from starting to resolve the address to the active side's ESTABLISHED", kSetupSamples},
    {"setup_p99_ns", &Metrics::setup_p99_ns, "The 99th percentile of the same", kSetupSamples},
    {"setup_max_ns", &Metrics::setup_max_ns, "The longest of the same", kSetupSamples},
    {"cm_ids_left", &Metrics::cm_ids_left, "Communication IDs that CMs still hold when the run ends"},
    {"qps_left", &Metrics::qps_left, "QPs that devices still hold then, in any state but RESET"},
    {"latency_p999_ns", &Metrics::latency_p999_ns, "The 99.9th percentile of requests' latencies",
     kLatencySamples},
    {"latency_max_ns", &Metrics::latency_max_ns, "The longest of the same", kLatencySamples},
    {"flows_completed", &Metrics::flows_completed,
     "Traffic flows whose requests all succeeded, leaving out the warm-up"},
    {"fct_p50_ns", &Metrics::fct_p50_ns, "The median time that those took", kFlowSamples},
    {"fct_p99_ns", &Metrics::fct_p99_ns, "The 99th percentile of the same", kFlowSamples},
    {"slowdown_p50", &Metrics::slowdown_p50,
     "The median of a flow's time over what it would take between ideal cards if its own path were idle",
     kSlowdownSamples, 1000},
    {"slowdown_p99", &Metrics::slowdown_p99, "The 99th percentile of the same", kSlowdownSamples, 1000},
    {"round_trip_p50_ns", &Metrics::round_trip_p50_ns,
     "The median time of a ping-pong from a post to the answer's arrival; perftest prints half of it",
     kRoundTripSamples},
    {"round_trip_p99_ns", &Metrics::round_trip_p99_ns, "The 99th percentile of the same", kRoundTripSamples},
    {"cnps", &Metrics::cnps, "Congestion notifications sent"},
    {"reordered", &Metrics::reordered,
     "RC requests that arrived ahead of an earlier one, whether late or lost"},
    {"trims", &Metrics::trims, "Packets that a full queue cut down to their headers"},
    {"pfc_storms", &Metrics::pfc_storms, "Times that a switch's PFC watchdog gave up on a paused queue"},
    {"slowdown_mean", &Metrics::slowdown_mean, "The mean slowdown of flows", kSlowdownSamples, 1000},
    {"slowdown_p95", &Metrics::slowdown_p95, "The 95th percentile of the same", kSlowdownSamples, 1000},
    {"bus_bandwidth_gbps", &Metrics::bus_bandwidth_kbps,
     "A collective's bus bandwidth as nccl-tests defines it, or 0 if it failed; of several, the lowest",
     kCollectiveSamples, 1'000'000},
    {"nvme_reconnects", &Metrics::nvme_reconnects, "Times that an NVMe host got a lost controller back"},
    {"nvme_failovers", &Metrics::nvme_failovers, "Times that an NVMe host moved its I/O to another path"},
    {"nvme_stall_max_ns", &Metrics::nvme_stall_max_ns,
     "The longest time for which an NVMe host had I/O outstanding on a namespace, and none of it ended",
     kNvmeSamples},
};

}  // namespace rdmasim::scenarios
