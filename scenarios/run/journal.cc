#include "scenarios/run/journal.h"

#include <algorithm>
#include <utility>

namespace rdmasim::scenarios {
namespace {

// The list is limited, because one defect can break a rule at every packet.
constexpr std::ptrdiff_t kMostViolationsOfRule = 100;

std::uint64_t in_nanoseconds(sim::Time time) {
  return static_cast<std::uint64_t>(time / sim::kNanosecond);
}

}  // namespace

Journal::Journal(const sim::EventQueue& queue)
    : queue_(queue), judge_([this](traces::Finding finding) { add(std::move(finding)); }) {}

void Journal::fail(const Location& where, std::string message) {
  result_.failures.push_back({where, std::move(message)});
}

void Journal::violate(traces::Rule rule, fabric::NodeId by, std::string message) {
  add(traces::Finding{rule, by, 0, queue_.now(), std::move(message)});
}

void Journal::add(traces::Finding finding) {
  std::vector<RunResult::Violation>& all = result_.violations;
  const auto same_rule = [&finding](const RunResult::Violation& other) { return other.rule == finding.rule; };
  if (std::count_if(all.begin(), all.end(), same_rule) < kMostViolationsOfRule)
    all.push_back({std::move(finding)});
}

void Journal::add(RunResult::Event event) {
  digest_.add(static_cast<std::uint64_t>(event.time));
  digest_.add(std::uint64_t{event.host} << 32 | static_cast<std::uint32_t>(event.status));
  digest_.add(event.name);
  ++news_count_;
  if (listener_) listener_(event);
  if (keeps_lists_) result_.events.push_back(std::move(event));
}

void Journal::add_completion(const RunResult::Completion& completion) {
  ++news_count_;
  if (keeps_lists_) result_.completions.push_back(completion);
}

void Journal::add_event(fabric::NodeId host, const verbs::AsyncEvent& event) {
  add(RunResult::Event{host, queue_.now(), base::name_of(verbs::kAsyncEvents, event.type)});
}

void Journal::add_event(fabric::NodeId host, const verbs::CmEvent& event) {
  add(RunResult::Event{host, queue_.now(), base::name_of(verbs::kCmEvents, event.type), event.status,
                       event.private_data, event.responder_resources, event.initiator_depth, event.id});
}

void Journal::add_connection_attempt(bool established, sim::Time started) {
  Metrics& metrics = result_.metrics;
  ++(established ? metrics.connections : metrics.connect_failures);
  if (!established) return;
  const std::uint64_t time = in_nanoseconds(queue_.now() - started);
  result_.setup_times.add(time);
  metrics.setup_max_ns = std::max(metrics.setup_max_ns, time);
}

void Journal::request_posted() {
  first_post_ = std::min(first_post_, queue_.now());
}

void Journal::add_latency(sim::Time latency) {
  result_.latencies.add(in_nanoseconds(latency));
  result_.metrics.latency_max_ns = std::max(result_.metrics.latency_max_ns, in_nanoseconds(latency));
}

void Journal::add_round_trip(sim::Time time) {
  result_.round_trips.add(in_nanoseconds(time));
}

void Journal::measure_flows(const FlowStatistics& statistics) {
  warm_up_ = statistics.warm_up;
  result_.slowdown_by_size = make_size_bins(statistics.size_bins);
}

void Journal::add_flow(std::size_t number, const RunResult::FlowOutcome& flow) {
  if (flow.succeeded() && flow.flow.start >= warm_up_) {
    Metrics& metrics = result_.metrics;
    ++metrics.flows_completed;
    metrics.fct_max_ns = std::max(metrics.fct_max_ns, in_nanoseconds(flow.duration));
    result_.flow_times.add(in_nanoseconds(flow.duration));
    if (flow.slowdown != 0) {
      std::vector<SizeBin>& bins = result_.slowdown_by_size;
      bins[bin_holding(bins, flow.flow.shape->bytes())].slowdowns.add(flow.slowdown);
      result_.slowdowns.add(flow.slowdown);
    }
  }
  if (!flow_listener_) return;
  early_flows_.emplace(number, flow);
  while (const auto next = early_flows_.extract(flows_listed_)) {
    flow_listener_(next.mapped());
    ++flows_listed_;
  }
}

// The hosts of a divided run only carry flows and storms, so they record nothing else.
void Journal::merge(Journal& other) {
  RunResult& theirs = other.result_;
  digest_.add(other.digest_.value());
  for (traces::Finding& finding : theirs.violations) result_.violations.push_back({std::move(finding)});
  std::ranges::move(theirs.qp_failures, std::back_inserter(result_.qp_failures));
  for (std::size_t kind = 0; kind < theirs.packet_counts.size(); ++kind)
    result_.packet_counts[kind] += theirs.packet_counts[kind];
  result_.unverified_bytes += theirs.unverified_bytes;
  result_.latencies.merge(theirs.latencies);
  result_.round_trips.merge(theirs.round_trips);
  result_.setup_times.merge(theirs.setup_times);
  Metrics& metrics = result_.metrics;
  metrics.connections += theirs.metrics.connections;
  metrics.connect_failures += theirs.metrics.connect_failures;
  metrics.setup_max_ns = std::max(metrics.setup_max_ns, theirs.metrics.setup_max_ns);
  metrics.bytes_delivered += theirs.metrics.bytes_delivered;
  metrics.command_timeouts += theirs.metrics.command_timeouts;
  metrics.latency_max_ns = std::max(metrics.latency_max_ns, theirs.metrics.latency_max_ns);
  first_post_ = std::min(first_post_, other.first_post_);
  last_completion_ = std::max(last_completion_, other.last_completion_);
}

// Each zone has kept its own earliest. Violations are out of order even in one, because a missing answer is
// reported only at the end.
void Journal::keep_earliest_findings() {
  std::ranges::stable_sort(result_.violations, {}, &traces::Finding::time);
  for (traces::Finding& finding : std::exchange(result_.violations, {})) add(std::move(finding));
  std::vector<RunResult::QpFailure>& failures = result_.qp_failures;
  std::ranges::stable_sort(failures, {}, &RunResult::QpFailure::time);
  failures.resize(std::min(failures.size(), RunResult::QpFailure::kMostKept));
}

void Journal::work_out_percentiles() {
  Metrics& metrics = result_.metrics;
  metrics.latency_samples = result_.latencies.count();
  metrics.slowdown_samples = result_.slowdowns.count();
  metrics.round_trip_samples = result_.round_trips.count();
  metrics.latency_p50_ns = result_.latencies.at(50);
  metrics.latency_p99_ns = result_.latencies.at(99);
  metrics.latency_p999_ns = result_.latencies.at_per_mille(999);
  metrics.round_trip_p50_ns = result_.round_trips.at(50);
  metrics.round_trip_p99_ns = result_.round_trips.at(99);
  metrics.setup_p50_ns = result_.setup_times.at(50);
  metrics.setup_p99_ns = result_.setup_times.at(99);
  metrics.fct_p50_ns = result_.flow_times.at(50);
  metrics.fct_p99_ns = result_.flow_times.at(99);
  metrics.slowdown_p50 = result_.slowdowns.at(50);
  metrics.slowdown_mean = result_.slowdowns.mean();
  metrics.slowdown_p95 = result_.slowdowns.at(95);
  metrics.slowdown_p99 = result_.slowdowns.at(99);
}

void Journal::close(sim::Time end) {
  Metrics& metrics = result_.metrics;
  metrics.sim_time_ns = in_nanoseconds(end);
  metrics.cnps = result_.packet_counts[static_cast<std::size_t>(wire::PacketKind::kCnp)];
  work_out_percentiles();
  if (last_completion_ > first_post_) {
    __extension__ using Wide = unsigned __int128;
    const Wide bits = Wide{metrics.bytes_delivered} * 8;
    metrics.goodput_time_ps = static_cast<std::uint64_t>(last_completion_ - first_post_);
    metrics.goodput_kbps = static_cast<std::uint64_t>(bits * sim::kMillisecond / metrics.goodput_time_ps);
  }
  // Completions were added in the order they were polled, not the order they were written.
  std::stable_sort(result_.completions.begin(), result_.completions.end(), [](const auto& a, const auto& b) {
    return a.fields.completed_at < b.fields.completed_at;
  });
  keep_earliest_findings();
  result_.digest = digest_.value();
}

}  // namespace rdmasim::scenarios
