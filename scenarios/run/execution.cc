#include "scenarios/run/execution.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/run/listeners.h"
#include "scenarios/run/perform.h"
#include "scenarios/run/programs.h"

namespace rdmasim::scenarios {
namespace {

constexpr std::size_t kMostWaitersNamed = 20;

}  // namespace

Execution::Execution(const Scenario& scenario, Backend& backend, std::uint64_t seed)
    : world_(scenario, backend, seed),
      hosts_(scenario.hosts.size()),
      jobs_(world_),
      traffic_(world_, jobs_),
      running_(world_.queue),
      main_(world_.queue) {
  world_.journal.result().warnings = scenario.warnings;
  if (!scenario.flows.empty() || !scenario.arrivals.empty())
    world_.journal.measure_flows(scenario.statistics);
  for (fabric::NodeId id = 0; id < hosts_.size(); ++id) {
    const Host& host = scenario.hosts[id];
    if (!host.steps && !host.nvme_target && host.crashes.empty()) continue;
    hosts_[id] = std::make_unique<HostState>(world_, hosts_, id);
    // The host begins at once, so that its events are listed while the device comes up.
    if (!host.scripted && backend.is_local(id)) hosts_[id]->begin_life();
  }
  for (const StormShape& storm : scenario.storms) storms_.emplace_back(world_, jobs_, storm);
  for (JobId job = 0; job < scenario.jobs.size(); ++job) {
    for (const fabric::NodeId initiator : scenario.jobs[job].nvme_initiators) nvme_jobs_[initiator] = job;
  }
  main_.add(run());
}

sim::Task<> Execution::run() {
  co_await world_.backend.start();
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (host && world_.backend.is_local(host->id) && !lives_.contains(host->id))
      start_host(*host, run_host(*host));
  }
  running_.add(traffic_.run());
  for (Storm& storm : storms_) running_.add(storm.run());
  co_await await_end();
}

sim::Task<> Execution::await_end() {
  // A host that crashes while the last programs end starts its steps again.
  do {
    co_await running_.join();
    if (Programs* const programs = world_.backend.programs()) co_await programs->wind_down();
  } while (!running_.is_idle());
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (host) host->set_periodic_timers(false);
  }
}

void Execution::start_host(HostState& host, sim::Task<> life) {
  sim::TaskGroup& tasks = lives_.try_emplace(host.id, world_.queue).first->second;
  tasks.add(std::move(life));
  // The device of a conformance case may be left waiting.
  const std::optional<Conformance>& conformance = world_.scenario.conformance;
  if (!conformance || conformance->device != host.id) running_.add(tasks.join());
}

sim::Task<> Execution::run_host(HostState& host) {
  if (!host.config().steps) co_return;
  if (!host.config().scripted) host.listeners().count_answers(*host.config().steps);
  if (const auto load = nvme_jobs_.find(host.id); load != nvme_jobs_.end()) {
    const Jobs::Turn turn = co_await jobs_.turn_of(load->second);
    if (!turn) co_return;
  }
  const sim::Time start = world_.queue.now();
  co_await run_strand(host, *host.config().steps, nullptr);
  // A step that fails stops the queue.
  if (const auto load = nvme_jobs_.extract(host.id); load && world_.queue.is_stopped()) {
    jobs_.note_failure(load.mapped());
  } else if (load) {
    jobs_.note_success(load.mapped(), {start, world_.queue.now()});
  }
}

sim::Task<> Execution::boot(HostState& host, sim::Time delay) {
  if (delay == sim::kNever) co_return;
  co_await sim::Sleep(world_.queue, delay);
  co_await world_.backend.power_on(host.id);
  host.begin_life();
  co_await run_host(host);
}

void Execution::crash(fabric::NodeId host, sim::Time downtime) {
  HostState& state = *hosts_[host];
  if (const auto life = lives_.find(host); life != lives_.end()) life->second.cancel();
  state.end_life();
  if (const auto load = nvme_jobs_.extract(host)) jobs_.note_failure(load.mapped());
  start_host(state, boot(state, downtime));
  if (!is_done()) return;
  for (const std::unique_ptr<HostState>& other : hosts_) {
    if (other) other->set_periodic_timers(true);
  }
  main_.add(await_end());
}

void Execution::report_waiting(std::string_view why) {
  std::vector<Waiting> waiting;
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (!host) continue;
    for (const Strand* strand : host->strands) {
      if (strand->step == nullptr) continue;
      const Step& step = *strand->step;
      if (world_.scenario.goes_on_after_failures)
        world_.journal.result().mishaps.push_back(
            {host->id, step.where.line, step.keyword, "it never finished"});
      waiting.push_back(
          {step.where, fmt::format("{} waits in '{}' (line {}) for {}", host->name(), step.keyword,
                                   step.where.line, strand->what_it_waits_for())});
    }
  }
  const std::size_t unlisted = traffic_.list_unfinished(kMostWaitersNamed, waiting);
  for (const Storm& storm : storms_) {
    if (std::optional<Waiting> rest = storm.unfinished()) waiting.push_back(std::move(*rest));
  }

  std::string message(why);
  for (std::size_t i = 0; i < std::min(waiting.size(), kMostWaitersNamed); ++i)
    message += (i == 0 ? ": " : "; ") + waiting[i].what;
  if (waiting.size() + unlisted > kMostWaitersNamed)
    message += fmt::format("; and {} more", waiting.size() + unlisted - kMostWaitersNamed);
  if (waiting.empty()) {
    message += is_done() ? ": the steps are done, but packets or timers are still pending"
                         : ": a host is still coming up";
  }
  world_.journal.fail(waiting.empty() ? world_.scenario.where : waiting.front().where, message);
}

void Execution::record_final_states() {
  traffic_.close();
  jobs_.close(traffic_.origin());
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (host) host->record_qp_states();
  }
}

void Execution::drain_completions() {
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (host) host->drain_completions();
  }
}

}  // namespace rdmasim::scenarios
