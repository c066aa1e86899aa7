#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "models/verbs/rdma_cm.h"
#include "scenarios/percentiles.h"
#include "scenarios/result.h"
#include "sim/event_queue.h"
#include "sim/hash.h"
#include "traces/rules/run_judge.h"

namespace rdmasim::scenarios {

// Gathers a run's result as it goes.
class Journal : sim::Pinned {
 public:
  explicit Journal(const sim::EventQueue& queue);

  RunResult& result() { return result_; }
  sim::Hash& digest() { return digest_; }
  traces::RunJudge& judge() { return judge_; }

  // Called for each event that is listed.
  void on_event(std::function<void(const RunResult::Event&)> listener) { listener_ = std::move(listener); }

  void on_flow(RunResult::FlowListener listener) { flow_listener_ = std::move(listener); }
  bool has_flow_listener() const { return flow_listener_ != nullptr; }
  // Call this before the first flow is added.
  void measure_flows(const FlowStatistics& statistics);

  // Nobody will read the result's lists of completions and events, so they stay empty.
  void drop_lists() { keeps_lists_ = false; }
  bool keeps_lists() const { return keeps_lists_; }
  // How many completions and events there have been.
  std::uint64_t news_count() const { return news_count_; }

  void fail(const Location& where, std::string message);
  void violate(traces::Rule rule, fabric::NodeId by, std::string message);
  void add_event(fabric::NodeId host, const verbs::AsyncEvent& event);
  void add_event(fabric::NodeId host, const verbs::CmEvent& event);
  void add_completion(const RunResult::Completion& completion);
  void add_connection_attempt(bool established, sim::Time started);

  void request_posted();
  bool has_seen_post() const { return first_post_ != sim::kNever; }
  void request_completed(sim::Time completed_at) {
    last_completion_ = std::max(last_completion_, completed_at);
  }
  // Extends the time over which goodput is measured. Unsignaled writes need this, since they have no
  // completion.
  void data_moved_until_now() { request_completed(queue_.now()); }
  void add_latency(sim::Time latency);
  // Call this once for each flow, in any order.
  void add_flow(std::size_t number, const RunResult::FlowOutcome& flow);
  void add_round_trip(sim::Time time);
  void add_delivered(std::uint64_t bytes) { result_.metrics.bytes_delivered += bytes; }
  void add_unverified(std::uint64_t bytes) {
    add_delivered(bytes);
    result_.unverified_bytes += bytes;
  }

  // Adds what another zone's journal has gathered.
  void merge(Journal& other);
  // Computes the results that depend on the whole run.
  void close(sim::Time end);

 private:
  void add(traces::Finding finding);
  void add(RunResult::Event event);
  void keep_earliest_findings();
  void work_out_percentiles();

  const sim::EventQueue& queue_;
  RunResult result_;
  bool keeps_lists_ = true;
  std::uint64_t news_count_ = 0;
  sim::Hash digest_;
  std::function<void(const RunResult::Event&)> listener_;
  RunResult::FlowListener flow_listener_;
  std::map<std::size_t, RunResult::FlowOutcome> early_flows_;  // they ended before a flow with a lower number
  std::size_t flows_listed_ = 0;
  sim::Time warm_up_ = 0;
  traces::RunJudge judge_;
  sim::Time first_post_ = sim::kNever;
  sim::Time last_completion_ = 0;
};

}  // namespace rdmasim::scenarios
