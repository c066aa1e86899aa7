#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/base/verdict.h"
#include "models/fabric/topology.h"
#include "models/hca/command.h"
#include "models/hca/entries.h"
#include "models/hca/qp_context.h"
#include "models/verbs/completion.h"
#include "models/verbs/qp_attributes.h"
#include "models/verbs/rdma_cm.h"
#include "models/wire/packet_kind.h"
#include "scenarios/metrics.h"
#include "scenarios/percentiles.h"
#include "scenarios/program_outcome.h"
#include "scenarios/series.h"
#include "scenarios/size_bins.h"
#include "scenarios/steps/verbs.h"
#include "scenarios/traffic_plan.h"
#include "scenarios/yaml/location.h"
#include "sim/critical_path.h"
#include "traces/rules/finding.h"

namespace rdmasim::scenarios {

// The result of a run. In a simulation nothing in it depends on the machine or the wall clock.
struct RunResult {
  using Failure = Remark;

  struct Violation : traces::Finding {
    bool expected = false;

    // `culprit` is the name of `by`.
    std::string accusation(const std::string& culprit) const {
      return culprit + " broke rule " + std::string(traces::info_of(rule).name) + ": " + message;
    }
  };

  struct Completion {
    fabric::NodeId host = 0;
    verbs::WorkCompletion fields;
    std::optional<std::uint64_t> value;  // of an atomic
    std::uint32_t qp_index = 0;          // among the QPs that the host's steps have made, from 1
    Queue queue = Queue::kSend;
  };

  struct Event {
    fabric::NodeId host = 0;
    sim::Time time = 0;
    std::string_view name;
    int status = 0;
    // This is set for an rdma_cm event that was caused by a message with private data.
    base::Bytes private_data;
    std::uint8_t responder_resources = 0;
    std::uint8_t initiator_depth = 0;
    std::optional<verbs::CmId> connection;  // of an rdma_cm event
  };

  struct Command {
    fabric::NodeId host = 0;
    sim::Time time = 0;
    hca::Opcode opcode{};
    hca::Status status{};
  };

  // The error CQEs of one QP at one instant, and how device and driver saw the QP then.
  struct QpFailure {
    // The records are limited, because one cause can fail thousands of QPs.
    static constexpr std::size_t kMostKept = 100;

    fabric::NodeId host = 0;
    sim::Time time = 0;
    hca::QpContext context;
    verbs::QpState driver_state{};
    std::vector<hca::Entry> first_entries;
    std::uint64_t entry_count = 0;
  };

  struct FinalQp {
    fabric::NodeId host = 0;
    std::uint32_t qp_index = 0;
    verbs::QpState state{};
  };

  // A step that failed or never finished, in a run that goes on after failures.
  struct Mishap {
    fabric::NodeId host = 0;
    std::uint32_t line = 0;
    std::string keyword;
    std::string what;
    std::optional<sim::Time> time = {};  // when it failed
  };

  struct FlowOutcome {
    static constexpr std::string_view kSuccess = "SUCCESS";
    static constexpr std::string_view kStarved = "STARVED";  // a flow that it waits for has failed

    Flow flow;
    std::string_view outcome;  // empty if it never ended
    sim::Time started = sim::kNever;
    sim::Time duration = 0;        // this and `slowdown` are set only on success
    std::uint64_t slowdown = 0;    // in thousandths; 0 if it is not known
    sim::Time ideal_duration = 0;  // what `slowdown` compares with
    std::uint64_t retransmits = 0;
    // The nodes that its requests pass after the first host. It is set only for a FlowListener.
    std::vector<fabric::NodeId> path;

    bool has_ended() const { return !outcome.empty(); }
    bool succeeded() const { return outcome == kSuccess; }
  };
  // It is given each flow in the scenario's order, as soon as that and all before it have ended.
  using FlowListener = std::function<void(const FlowOutcome&)>;

  struct JobOutcome {
    static constexpr std::string_view kFailed = "FAILED";
    static constexpr std::string_view kUnfinished = "UNFINISHED";

    JobId job = 0;
    std::string_view outcome = kUnfinished;  // or kFailed, or a flow's kSuccess or kStarved
    // The rest is set only on success.
    sim::Time start = 0;  // from when the first flows were connected
    sim::Time duration = 0;
    std::uint64_t algorithm_bandwidth_kbps = 0;
    std::uint64_t bus_bandwidth_kbps = 0;

    bool succeeded() const { return outcome == FlowOutcome::kSuccess; }
    double algorithm_bandwidth_gbps() const { return static_cast<double>(algorithm_bandwidth_kbps) / 1e6; }
    double bus_bandwidth_gbps() const { return static_cast<double>(bus_bandwidth_kbps) / 1e6; }
  };

  std::string_view backend = "sim";
  bool interrupted = false;
  std::uint64_t seed = 0;
  std::uint64_t digest = 0;
  std::vector<Failure> failures;
  std::vector<Violation> violations;
  std::vector<Failure> warnings;
  // Why the device cannot take part in a case of conformance. It is also among the unproved.
  std::string why_skipped;
  // The first post that was to be refused, and that a real device took because it had rounded its QP up.
  std::optional<Remark> rounding;
  std::vector<Failure> unproved;     // faults that never struck, and the like
  std::vector<Failure> not_checked;  // expectations that the backend cannot see

  // These three hold what steps caused.
  std::vector<Completion> completions;
  std::vector<Event> events;
  std::vector<Command> firmware;

  std::vector<QpFailure> qp_failures;
  std::vector<FinalQp> final_qps;
  std::vector<Mishap> mishaps;
  std::vector<ProgramOutcome> programs;  // in the order of their starts
  std::uint64_t unverified_bytes = 0;    // of those delivered
  std::array<std::uint64_t, wire::kPacketKindCount> packet_counts{};
  Metrics metrics;
  Series series;
  std::uint32_t zones = 1;
  sim::CriticalPath critical_path;  // empty unless there are several
  // These are in nanoseconds, except the slowdowns, which are in thousandths.
  Percentiles latencies;
  Percentiles round_trips;
  Percentiles setup_times;
  Percentiles flow_times;
  Percentiles slowdowns;
  std::vector<SizeBin> slowdown_by_size;  // empty if the scenario has no flows
  std::vector<JobOutcome> jobs;  // those that have a name or are collectives, in the scenario's order

  // The first of the violations that the scenario does not expect; null if there is none.
  const Violation* first_offence() const {
    const auto found = std::ranges::find(violations, false, &Violation::expected);
    return found == violations.end() ? nullptr : &*found;
  }

  base::Verdict verdict() const {
    if (interrupted || !failures.empty() || first_offence() != nullptr) return base::Verdict::kFail;
    return unproved.empty() && not_checked.empty() ? base::Verdict::kPass : base::Verdict::kInconclusive;
  }
  bool passed() const { return verdict() == base::Verdict::kPass; }
};

}  // namespace rdmasim::scenarios
