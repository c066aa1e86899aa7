#include "scenarios/run/journal.h"

#include <algorithm>
#include <utility>

namespace rdmasim::scenarios {
namespace {

// One defect can break a rule at every packet.
constexpr std::ptrdiff_t kMostViolationsOfRule = 100;

std::uint64_t in_nanoseconds(sim::Time time) {
  return static_cast<std::uint64_t>(time / sim::kNanosecond);
}

}  // namespace

void Journal::fail(const Location& where, std::string message) {
  result_.failures.push_back({where, std::move(message)});
}

void Journal::violate(traces::Rule rule, fabric::NodeId by, std::string message) {
  std::vector<RunResult::Violation>& all = result_.violations;
  const auto same_rule = [rule](const RunResult::Violation& other) { return other.rule == rule; };
  if (std::count_if(all.begin(), all.end(), same_rule) >= kMostViolationsOfRule) return;
  all.push_back({rule, by, queue_.now(), std::move(message)});
}

void Journal::add_event(fabric::NodeId host, std::string_view name, int status) {
  result_.events.push_back({host, queue_.now(), name, status});
  digest_.add(static_cast<std::uint64_t>(queue_.now()));
  digest_.add(std::uint64_t{host} << 32 | static_cast<std::uint32_t>(status));
  digest_.add(name);
  if (listener_) listener_(result_.events.back());
}

void Journal::request_posted() {
  first_post_ = std::min(first_post_, queue_.now());
}

void Journal::add_flow_time(sim::Time time) {
  result_.metrics.fct_max_ns = std::max(result_.metrics.fct_max_ns, in_nanoseconds(time));
}

void Journal::close() {
  Metrics& metrics = result_.metrics;
  metrics.sim_time_ns = in_nanoseconds(queue_.now());
  metrics.latency_p50_ns = latencies_.at(50);
  metrics.latency_p99_ns = latencies_.at(99);
  if (last_completion_ > first_post_) {
    __extension__ using Wide = unsigned __int128;
    const Wide bits = Wide{metrics.bytes_delivered} * 8;
    metrics.goodput_kbps = static_cast<std::uint64_t>(bits * sim::kMillisecond /
                                                      static_cast<Wide>(last_completion_ - first_post_));
  }
  // They were added as they were polled.
  std::stable_sort(result_.completions.begin(), result_.completions.end(), [](const auto& a, const auto& b) {
    return a.fields.completed_at < b.fields.completed_at;
  });
  result_.digest = digest_.value();
}

}  // namespace rdmasim::scenarios
