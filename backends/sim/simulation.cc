#include "backends/sim/simulation.h"

#include <fmt/core.h>

#include <map>
#include <memory>

#include "backends/programs/supervisor.h"
#include "backends/sim/division.h"
#include "backends/sim/frame_numbers.h"
#include "backends/sim/host.h"
#include "backends/sim/iwarp_host.h"
#include "backends/sim/missed_faults.h"
#include "backends/sim/real_peer.h"
#include "backends/sim/relay.h"
#include "backends/sim/sampler.h"
#include "backends/sim/scripted_host.h"
#include "backends/sim/scripted_streams.h"
#include "backends/sim/shortcut.h"
#include "backends/sim/timed_faults.h"
#include "backends/sim/watchdog.h"
#include "backends/sim/zone.h"
#include "models/base/text.h"
#include "scenarios/run/execution.h"
#include "scenarios/run/expectations.h"
#include "scenarios/run/packet_sequence.h"

namespace rdmasim::backends {
namespace {

using fabric::NodeId;
using scenarios::RunResult;

constexpr std::uint64_t kEventsPerSlice = 1 << 16;

class Simulation final : public scenarios::Backend {
 public:
  Simulation(const scenarios::Scenario& scenario, std::uint64_t seed, const Observers& observers,
             Relay::OnNumber on_number = nullptr)
      : scenario_(scenario),
        seed_(seed),
        observers_(observers),
        // A probe is called from within the hosts.
        zones_(queue_, division_for(scenario), observers.probe != nullptr ? 1 : observers.threads),
        fabric_(zones_, scenario.network, scenario.faults, seed),
        records_(make_zones()),
        journal_(records_.front()->journal),
        sequence_(scenario.expect.packets),
        hosts_(scenario.hosts.size()) {
    if (scenario.rules_only) fabric_.add_tap(watchdog_.emplace(scenario, queue_, journal_));
    attach_observers(std::move(on_number));
    for (NodeId id = 0; id < scenario.hosts.size(); ++id) records_[zones_.of(id)]->hosts.push_back(id);
    zones_.for_each([this](sim::ZoneId zone) {
      for (const NodeId id : records_[zone]->hosts) add_host(records_[zone]->around, id);
    });
    if (!scenario.has_programs()) return;
    supervisor_ = programs::Supervisor::create({scenario, seed, *this, fabric_, journal_, observers.timelines,
                                                [this] { return !is_interrupted(); }, observers.debugging});
  }

  ~Simulation() override {
    supervisor_.reset();
    zones_.for_each([this](sim::ZoneId zone) {
      for (const NodeId id : records_[zone]->hosts) hosts_[id].reset();
    });
  }

  RunResult run(RealPeer* peer) {
    scenarios::Execution execution(scenario_, *this, seed_);
    bool ran_out = false;
    try {
      ran_out = play(execution, peer);
    } catch (const std::logic_error& defect) {
      if (!scenario_.rules_only) throw;
      journal_.violate(traces::Rule::kInternalError, 0, defect.what());
    }
    if (relay_) relay_->finish();
    for (std::size_t zone = 1; zone < records_.size(); ++zone) journal_.merge(records_[zone]->journal);
    journal_.close(queue_.now());
    RunResult& result = journal_.result();
    result.seed = seed_;
    result.zones = zones_.count();
    result.critical_path = zones_.critical_path();
    if (sampler_) sampler_->finish(result);

    mark_expected_violations(scenario_, result);
    if (scenario_.rules_only) keep_only_rules(scenario_, result);
    if (ran_out || (scenario_.rules_only && !result.interrupted)) {
      sequence_.judge(result);
      judge_totals(scenario_, result);
      note_what_was_not_shown(result);
      note_missed_stalls(execution.world(), result);
    }
    return std::move(result);
  }

  sim::Zones& zones() override { return zones_; }
  scenarios::Journal& journal(sim::ZoneId zone) override { return records_[zone]->journal; }
  scenarios::Verifier& verifier(sim::ZoneId zone) override { return records_[zone]->data_check; }
  bool has_instant_commands() const override { return true; }
  void set_instant_commands(NodeId host, bool are_instant) override {
    hosts_[host]->set_instant_commands(are_instant);
  }
  void note_qp_freed(NodeId host) override { hosts_[host]->note_qp_freed(); }
  bool is_local(NodeId host) const override { return !scenario_.hosts[host].is_foreign; }
  scenarios::Application new_application(NodeId host, scenarios::Owner owner) override {
    return hosts_[host]->new_application(owner);
  }
  scenarios::Programs* programs() override { return supervisor_.get(); }
  scenarios::RawPorts& raw_ports(NodeId host) override { return scripted_hosts_.at(host); }
  scenarios::RawStreams& raw_streams(NodeId host) override { return scripted_streams_.at(host); }
  base::HostMemory& memory(NodeId host) override { return hosts_[host]->memory(); }
  const fabric::Directory& directory() override { return fabric_.directory(); }
  std::uint32_t port_mtu(NodeId host) override { return fabric_.port(host, 1).active_mtu(); }
  std::vector<fabric::Hop> hops_for(const fabric::PortAddress& from, const wire::Packet& packet) override {
    return fabric_.port(from.host, from.port).hops_for(packet);
  }
  bool may_wait_for_ever(NodeId host, std::uint32_t qpn) override {
    return hosts_[host]->may_wait_for_ever(qpn);
  }
  std::uint64_t retransmits_of(NodeId host, std::uint32_t qpn) override {
    return hosts_[host]->retransmits_of(qpn);
  }
  void note(NodeId host, traces::Inside what, const std::string& text) override {
    hosts_[host]->note(what, text);
  }
  void power_off(NodeId host) override {
    if (supervisor_) supervisor_->power_off(host);
    hosts_[host]->power_off();
  }
  sim::Task<> power_on(NodeId host) override {
    co_await hosts_[host]->power_on();
    if (host != scenario_.network.subnet_administrator) co_return;
    for (const std::unique_ptr<Machine>& machine : hosts_) {
      if (machine) machine->administrator_restarted();
    }
  }

  sim::Task<> start() override {
    return zones_.run_in_each([this](sim::ZoneId zone) -> sim::Task<> {
      sim::TaskGroup starting(zones_.queue(zone));
      for (const NodeId id : records_[zone]->hosts) {
        if (hosts_[id]) starting.add(hosts_[id]->bring_up());
      }
      co_await starting.join();
    });
  }

 private:
  std::vector<std::unique_ptr<Zone>> make_zones() {
    std::vector<std::unique_ptr<Zone>> all;
    for (sim::ZoneId id = 0; id < zones_.count(); ++id) {
      all.push_back(std::make_unique<Zone>(scenario_, seed_, zones_, id, fabric_, records_, data_checks_,
                                           observers_.probe));
      data_checks_.push_back(&all.back()->data_check);
    }
    return all;
  }

  // True if the run came to its natural end.
  bool play(scenarios::Execution& execution, RealPeer* peer) {
    timed_faults_.plan(fabric_, hosts_, execution, records_.front()->timelines);
    const bool ran_out = peer != nullptr ? run_facing(*peer, execution) : run_events(execution);
    if (journal_.result().interrupted)
      execution.report_waiting("interrupted at " + base::format_time(queue_.now()));
    execution.drain_completions();
    execution.record_final_states();
    add_counters(journal_.result().metrics);
    for (scenarios::DataCheck* check : data_checks_) {
      if (ran_out) check->check_all_received(journal_.result().metrics.qp_errors > 0);
    }
    if (watchdog_ && peer == nullptr) audit(execution, ran_out || is_stuck_);
    for (const std::unique_ptr<Zone>& zone : records_)
      zone->journal.judge().finish(queue_.now(), ran_out || is_stuck_);
    return ran_out;
  }

  void audit(scenarios::Execution& execution, bool is_at_rest) {
    if (queue_.is_stopped() || journal_.result().interrupted) return;
    execution.audit_calls(is_at_rest);
    if (!is_at_rest && execution.is_done()) watchdog_->look_for_endless_timer();
    if (!is_at_rest) return;
    execution.audit_requests();
    for (const std::unique_ptr<Machine>& host : hosts_) {
      if (host) host->audit_leaks(execution.world().requests_may_vanish);
    }
  }

  void add_host(const Surroundings& around, NodeId id) {
    const bool scripted = scenario_.hosts[id].scripted;
    if (scripted || !is_local(id)) journal_.judge().set_opaque(id);
    if (!is_local(id)) return;
    if (scenario_.network.iwarp && scripted) {
      scripted_streams_.try_emplace(id, around, id);
    } else if (scenario_.network.iwarp) {
      hosts_[id] = std::make_unique<IwarpHost>(around, id, shortcut_);
    } else if (scripted) {
      scripted_hosts_.try_emplace(id, around, id);
    } else {
      hosts_[id] = std::make_unique<Host>(around, id);
    }
  }

  void attach_observers(Relay::OnNumber on_number) {
    std::vector<fabric::Tap*> taps = observers_.taps;
    taps.insert(taps.end(), observers_.timelines.begin(), observers_.timelines.end());
    if (!scenario_.expect.packets.empty()) taps.push_back(&sequence_);
    if (!zones_.is_divided()) {
      for (fabric::Tap* tap : taps) fabric_.add_tap(*tap);
      records_.front()->timelines = observers_.timelines;
    } else if (!taps.empty() || on_number) {
      relay_.emplace(zones_, scenario_.faults, std::move(taps), observers_.timelines, std::move(on_number));
      for (sim::ZoneId zone = 0; zone < zones_.count(); ++zone) {
        fabric_.add_tap(relay_->recorder(zone), zone);
        records_[zone]->timelines = {&relay_->recorder(zone)};
      }
    }
    if (!observers_.timelines.empty()) show_events();
    if (!observers_.reads_lists) journal_.drop_lists();
    journal_.on_flow(observers_.on_flow);
    for (const scenarios::WatchedPort& watched : observers_.tapped_ports) {
      for (fabric::Port* port : fabric_.ports_between(watched.from, watched.to)) port->watch();
    }
    if (scenario_.watch.is_empty()) return;
    sampler_.emplace(scenario_, zones_, fabric_, hosts_, [this] {
      return std::ranges::any_of(records_, [](const auto& zone) { return zone->journal.has_seen_post(); });
    });
  }

  void show_events() {
    journal_.on_event([this](const RunResult::Event& event) {
      const std::string status = event.status == 0 ? "" : fmt::format(" status={}", event.status);
      for (traces::Timeline* timeline : observers_.timelines) {
        if (timeline->shows(traces::Inside::kEvent))
          timeline->note(event.time, event.host, traces::Inside::kEvent,
                         fmt::format("event {}{}", event.name, status));
      }
    });
  }

  // Runs a few milliseconds' worth of events. False once nothing is left before the time limit.
  bool run_slice(const scenarios::Execution& execution) {
    const auto end = [this] { return std::min(timed_faults_.next(), scenario_.time_limit); };
    for (std::uint64_t budget = kEventsPerSlice;;) {
      const sim::Time limit = std::min(end(), timed_faults_.horizon());
      budget -= sampler_ ? sampler_->run(limit, budget) : zones_.run(limit, budget);
      if (budget == 0) return true;
      if (limit >= end() || zones_.empty() || queue_.is_stopped()) break;
    }
    const sim::Time next_fault = timed_faults_.next();
    if (next_fault > scenario_.time_limit || (zones_.empty() && execution.is_done())) return false;
    timed_faults_.arm_next();
    zones_.run(next_fault, 1);
    return true;
  }

  // True if the run came to its natural end.
  bool run_events(scenarios::Execution& execution) {
    for (bool more = true; more;) {
      const std::uint64_t hops_before = fabric_.counters().hops;
      const bool had_faults_left = !timed_faults_.empty();
      more = run_slice(execution);
      if (queue_.is_stopped()) return false;
      // Pause frames would keep a deadlocked fabric busy until the time limit. A fault or a PFC
      // watchdog may yet break the ring.
      const bool nothing_moves = more ? fabric_.counters().hops == hops_before : zones_.empty();
      const bool may_recover = had_faults_left || scenario_.network.switches.pfc_watchdog;
      if (nothing_moves && !may_recover && report_deadlock(execution)) return false;

      if (more && is_interrupted()) return false;
    }
    if (zones_.empty() && execution.is_done()) return true;
    is_stuck_ = zones_.empty() && timed_faults_.empty();
    if (supervisor_) supervisor_->report_hangs();
    execution.report_waiting(is_stuck_ ? why_stuck() : why_late());
    return false;
  }

  bool is_interrupted() {
    if (!observers_.keep_going) return false;
    Progress progress{queue_.now(), fabric_.counters().packets_sent, 0, bytes_of_flows_};
    for (const std::unique_ptr<Zone>& zone : records_)
      progress.bytes_delivered += zone->journal.result().metrics.bytes_delivered;
    if (observers_.keep_going(progress)) return false;
    journal_.result().interrupted = true;
    return true;
  }

  // Works like run_events(), but on the wall clock.
  bool run_facing(RealPeer& peer, scenarios::Execution& execution) {
    // The peer must leave before the fabric is destroyed, however the run ends.
    const std::unique_ptr<RealPeer, void (*)(RealPeer*)> visit(&peer,
                                                               [](RealPeer* guest) { guest->leave(); });
    peer.join(records_.front()->around, is_local(0) ? 1 : 0);
    std::string why;
    while (why.empty()) {
      timed_faults_.arm_next();
      peer.advance();
      if (queue_.is_stopped() || is_interrupted()) return false;
      if (execution.is_done() && peer.is_quiet() && !only_serves()) return true;
      why = queue_.now() >= scenario_.time_limit ? why_late() : peer.why_give_up();
    }
    // A target has no steps to finish. It serves until the peer goes quiet, which is a natural end.
    if (execution.is_done()) return true;
    execution.report_waiting(why);
    return false;
  }

  bool only_serves() const {
    const scenarios::Host& model = scenario_.hosts[is_local(0) ? 0 : 1];
    return model.nvme_target && !model.steps;
  }

  std::string why_stuck() const {
    const std::size_t held = fabric_.held_for_trigger();
    const std::string why =
        fmt::format("stuck at {}, with nothing left to happen", base::format_time(queue_.now()));
    return held == 0 ? why
                     : fmt::format("{} and {} held for an 'until' that never came", why,
                                   base::counted(held, "packet"));
  }

  std::string why_late() {
    const std::uint64_t refusals =
        journal_.result().packet_counts[static_cast<std::size_t>(wire::PacketKind::kRcRnrNak)];
    const std::string why =
        fmt::format("the time limit of {} was reached", base::format_time(scenario_.time_limit));
    return refusals == 0 ? why
                         : fmt::format("{}, after {} from a peer with no receive posted", why,
                                       base::counted(refusals, "RNR NAK"));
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

  void add_counters(scenarios::Metrics& metrics) {
    const fabric::Counters counters = fabric_.counters();
    metrics.packets_sent = counters.packets_sent;
    metrics.data_packet_hops = counters.data_packet_hops;
    metrics.drops = counters.drops;
    metrics.discards = counters.discards;
    metrics.pfc_pauses = counters.pfc_pauses;
    metrics.ecn_marks = counters.ecn_marks;
    metrics.trims = counters.trims;
    metrics.pfc_storms = counters.pfc_storms;
    for (const std::unique_ptr<Machine>& host : hosts_) {
      if (host) host->add_counters(metrics);
    }
    for (const auto& [id, host] : scripted_streams_) metrics.retransmits += host.retransmits();
  }

  bool was_idle(const RunResult& result) const {
    const auto has_steps = [](const scenarios::Host& host) { return host.steps && !host.steps->empty(); };
    return result.metrics.packets_sent == 0 && std::ranges::none_of(scenario_.hosts, has_steps);
  }

  void note_what_was_not_shown(RunResult& result) {
    if (was_idle(result))
      result.unproved.push_back(
          {scenario_.where, "nothing happened: no host has steps, and no packet was sent"});
    note_missed_faults(scenario_, fabric_, hosts_, result);
    timed_faults_.note_missed(result);
  }

  const scenarios::Scenario& scenario_;
  std::uint64_t seed_;
  const Observers& observers_;
  sim::EventQueue queue_;  // the zones' control queue
  sim::Zones zones_;
  fabric::Fabric fabric_;
  std::vector<scenarios::DataCheck*> data_checks_;
  std::vector<std::unique_ptr<Zone>> records_;
  scenarios::Journal& journal_;  // the first zone's
  scenarios::PacketSequence sequence_;
  std::optional<Relay> relay_;
  std::optional<Watchdog> watchdog_;
  std::optional<Sampler> sampler_;
  Shortcut shortcut_{zones_, scenario_.network, !observers_.tapped_ports.empty()};
  std::vector<std::unique_ptr<Machine>> hosts_;  // null where the host is scripted
  std::map<NodeId, ScriptedHost> scripted_hosts_;
  std::map<NodeId, ScriptedStreams> scripted_streams_;
  std::unique_ptr<programs::Supervisor> supervisor_;  // null if no host runs programs
  bool is_stuck_ = false;
  double bytes_of_flows_ = scenarios::expected_bytes(scenario_.flows, scenario_.arrivals);
  TimedFaults timed_faults_{scenario_, queue_};
};

}  // namespace

RunResult simulate(const scenarios::Scenario& scenario, std::uint64_t seed, const Observers& observers) {
  RunResult result = Simulation(scenario, seed, observers).run(nullptr);
  if (result.zones == 1) return result;
  FrameNumbers numbers(result.violations);
  const auto is_needed = [&](const Progress& progress) {
    return !numbers.are_all_known() && (!observers.keep_going || observers.keep_going(progress));
  };
  if (!numbers.are_all_known()) {
    const Observers again{.keep_going = is_needed, .threads = observers.threads};
    Simulation(scenario, seed, again, std::bind_front(&FrameNumbers::note, &numbers)).run(nullptr);
  }
  numbers.apply();
  return result;
}

RunResult simulate_facing(RealPeer& peer, const scenarios::Scenario& scenario, std::uint64_t seed,
                          const Observers& observers) {
  return Simulation(scenario, seed, observers).run(&peer);
}

}  // namespace rdmasim::backends
