#include "backends/sim/simulation.h"

#include <fmt/core.h>

#include <deque>

#include "backends/sim/host.h"
#include "models/base/text.h"
#include "scenarios/run/execution.h"
#include "scenarios/run/expectations.h"

namespace rdmasim::backends {
namespace {

using fabric::NodeId;
using scenarios::RunResult;

constexpr std::uint64_t kEventsPerSlice = 1 << 16;

class Simulation final : public scenarios::Backend, private fabric::Tap {
 public:
  Simulation(const scenarios::Scenario& scenario, std::uint64_t seed, const Observers& observers)
      : scenario_(scenario),
        observers_(observers),
        fabric_(queue_, scenario.network, scenario.faults, seed),
        journal_(queue_),
        sequence_(scenario.expect.packets),
        around_{scenario, seed, queue_, fabric_, journal_, observers.ladder} {
    fabric_.add_tap(*this);
    for (fabric::Tap* tap : observers.taps) fabric_.add_tap(*tap);
    if (observers.ladder != nullptr) attach(*observers.ladder);
    for (NodeId id = 0; id < scenario.hosts.size(); ++id) hosts_.emplace_back(around_, id);
  }

  RunResult run() {
    scenarios::Execution execution(scenario_, *this, journal_, around_.seed);
    const bool ran_out = run_events(execution);
    execution.drain_completions();
    journal_.close();
    RunResult& result = journal_.result();
    result.seed = around_.seed;
    add_counters(result.metrics);
    mark_expected_violations(scenario_.expect, result);
    if (ran_out) {
      sequence_.judge(result);
      judge_totals(scenario_, result);
      warn_of_idle_faults(result);
    }
    return std::move(result);
  }

  sim::EventQueue& queue() override { return queue_; }
  scenarios::Application application(NodeId host) override { return hosts_[host].application(); }
  driver::Verbs& traffic_verbs(NodeId host) override { return hosts_[host].traffic_verbs(); }
  base::HostMemory& memory(NodeId host) override { return hosts_[host].memory(); }
  std::uint32_t port_mtu(NodeId host) override { return fabric_.port(host, 1).active_mtu(); }

  const fabric::PortAddress& address(NodeId host, unsigned port) override {
    return fabric_.directory().address(host, port);
  }

  sim::Task<> start() override {
    sim::TaskGroup starting(queue_);
    for (Host& host : hosts_) starting.add(host.bring_up());
    co_await starting.join();
  }

 private:
  void attach(traces::Ladder& ladder) {
    fabric_.add_tap(ladder);
    if (!ladder.options().events) return;
    journal_.on_event([&ladder](const RunResult::Event& event) {
      const std::string status = event.status == 0 ? "" : fmt::format(" status={}", event.status);
      ladder.note(event.time, event.host, fmt::format("event {}{}", event.name, status));
    });
  }

  void sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) override {
    sim::Hash& digest = journal_.digest();
    digest.add(static_cast<std::uint64_t>(sent.time));
    sent.packet.add_to(digest);
    ++journal_.result().packet_counts[static_cast<std::size_t>(sent.kind)];
    sequence_.observe(sent);
  }

  // True if the run came to its natural end.
  bool run_events(scenarios::Execution& execution) {
    const fabric::Counters& counters = fabric_.counters();
    for (bool more = true; more;) {
      const std::uint64_t hops_before = counters.hops;
      more = queue_.run(scenario_.time_limit, kEventsPerSlice) == kEventsPerSlice;
      if (queue_.is_stopped()) return false;
      // Pause frames would keep a deadlocked fabric busy until the time limit.
      if ((counters.hops == hops_before || queue_.empty()) && report_deadlock(execution)) return false;
      const Progress progress{queue_.now(), counters.packets_sent, journal_.result().metrics.bytes_delivered};
      if (more && observers_.keep_going && !observers_.keep_going(progress)) {
        journal_.result().interrupted = true;
        execution.report_waiting("interrupted at " + base::format_time(queue_.now()));
        return false;
      }
    }
    if (!queue_.empty()) {
      execution.report_waiting(
          fmt::format("the time limit of {} was reached", base::format_time(scenario_.time_limit)));
    } else if (!execution.is_done()) {
      const std::size_t held = fabric_.faults().held_for_trigger();
      execution.report_waiting(fmt::format(
          "stuck at {}, with nothing left to happen{}", base::format_time(queue_.now()),
          held == 0
              ? ""
              : fmt::format(" and {} held for an 'until' that never came", base::counted(held, "packet"))));
    }
    return queue_.empty() && execution.is_done();
  }

  bool report_deadlock(scenarios::Execution& execution) {
    std::string ring;
    const std::vector<NodeId> switches = fabric_.find_stopped_ring();
    for (const NodeId node : switches) ring += scenario_.name_of(node) + " -> ";
    if (ring.empty()) return false;
    execution.report_waiting(fmt::format("flow control deadlock: each of {}{} waits for room in the next",
                                         ring, scenario_.name_of(switches.front())));
    return true;
  }

  void add_counters(scenarios::Metrics& metrics) const {
    const fabric::Counters& counters = fabric_.counters();
    metrics.packets_sent = counters.packets_sent;
    metrics.data_packet_hops = counters.data_packet_hops;
    metrics.drops = counters.drops;
    metrics.discards = counters.discards;
    metrics.pfc_pauses = counters.pfc_pauses;
    for (const Host& host : hosts_) {
      metrics.retransmits += host.counters().retransmits;
      metrics.qp_errors += host.counters().qp_errors;
    }
  }

  // A scenario that passes because its fault missed proves nothing.
  void warn_of_idle_faults(RunResult& result) const {
    for (std::size_t i = 0; i < scenario_.faults.packets.size(); ++i) {
      if (fabric_.faults().hits(i) > 0 || scenario_.faults.packets[i].probability) continue;
      result.warnings.push_back({scenario_.packet_fault_places[i], "this fault hit no packet"});
    }
  }

  const scenarios::Scenario& scenario_;
  const Observers& observers_;
  sim::EventQueue queue_;
  fabric::Fabric fabric_;
  scenarios::Journal journal_;
  scenarios::PacketSequence sequence_;
  Surroundings around_;
  std::deque<Host> hosts_;
};

}  // namespace

RunResult simulate(const scenarios::Scenario& scenario, std::uint64_t seed, const Observers& observers) {
  return Simulation(scenario, seed, observers).run();
}

}  // namespace rdmasim::backends
