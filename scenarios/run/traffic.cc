#include "scenarios/run/traffic.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/run/collective_run.h"
#include "scenarios/run/goal_run.h"
#include "scenarios/run/slowdown.h"

namespace rdmasim::scenarios {
namespace {

using FlowOutcome = RunResult::FlowOutcome;

// The number of reports is limited, because one cause can end thousands of flows.
constexpr unsigned kMostFailuresReported = 10;
constexpr std::size_t kFlowsInFirstBatch = 1024;
// Every zone stops for a batch, so it should not be small.
constexpr std::size_t kFewestFlowsInBatch = 256;

// Whether a fault counts resolutions or packets, of which iWARP's handshakes have some.
bool counts_handshakes(const Scenario& scenario) {
  const auto counts_packets = [](const fabric::PacketFault& fault) { return !fault.nth.empty(); };
  const auto counts_resolutions = [](const Host& host) { return !host.cm.resolution_faults.empty(); };
  return scenario.network.iwarp && (std::ranges::any_of(scenario.faults.packets, counts_packets) ||
                                    std::ranges::any_of(scenario.hosts, counts_resolutions));
}

// Whether anything else happens at set times or counts commands, and so can tell how long set-up takes.
bool minds_set_up_time(const Scenario& scenario) {
  const auto minds = [](const Host& host) {
    return host.steps || !host.crashes.empty() || !host.catastrophes.empty() ||
           !host.device.command_faults.empty();
  };
  return !scenario.faults.outages.empty() || !scenario.storms.empty() || counts_handshakes(scenario) ||
         std::ranges::any_of(scenario.hosts, minds);
}

std::size_t first_batch_size(const World& world) {
  const fabric::Config& network = world.scenario.network;
  if (!world.backend.has_instant_commands() || network.runs_as_release_1) return SIZE_MAX;
  const std::size_t listed = world.scenario.flows.size();
  return listed > kFlowsInFirstBatch && minds_set_up_time(world.scenario) ? listed : kFlowsInFirstBatch;
}

}  // namespace

Traffic::Traffic(World& world, Jobs& jobs)
    : world_(world),
      jobs_(jobs),
      gates_(world.scenario),
      source_(world.scenario, world.seed),
      spreader_(world),
      alarm_(world.queue) {
  if (world.scenario.flows.empty() && world.scenario.arrivals.empty()) return;
  on_end_ = [this](LiveFlow& flow, std::string_view outcome, const std::string& detail) {
    world_.zones.tell(world_.zones.of(flow.requester.qp.host), sim::Zones::kControl,
                      [this, &flow, outcome, detail] { conclude(flow, outcome, detail); });
  };
  listen_for_turns();
  make_hosts();
  for (FlowSource::Numbered& flow : source_.take_first(first_batch_size(world), gates_.waiting()))
    add_to_batch(std::move(flow));
  for (LiveFlow* flow : batch_) {
    flow->is_kept = true;
    const JobId job = flow->shape().job;
    const bool is_listed = flow->number < world.scenario.flows.size();
    flow->is_held = is_listed ? gates_.waiting()[flow->number] : !world.scenario.jobs[job].after.empty();
    if (flow->is_held && !is_listed) gates_.hold_drawn(job, flow->number);
    if (!flow->record.flow.follows) continue;
    flow->leader = flows_.at(*flow->record.flow.follows).get();
    flow->leader->follower = flow;
  }
}

void Traffic::make_hosts() {
  const Scenario& scenario = world_.scenario;
  std::vector<bool> takes_part(scenario.hosts.size());
  for (const Flow& flow : scenario.flows) takes_part[flow.from] = takes_part[flow.to] = true;
  for (const Arrivals& arrivals : scenario.arrivals) {
    std::fill_n(takes_part.begin(), arrivals.hosts, true);
    if (arrivals.to) takes_part[*arrivals.to] = true;
  }
  hosts_.resize(scenario.hosts.size());
  zones_.resize(world_.zones.count());
  world_.zones.for_each([&](sim::ZoneId id) {
    std::unique_ptr<World>& own = zones_[id].world;
    if (world_.zones.is_divided()) own = std::make_unique<World>(world_, id);
    for (fabric::NodeId host = 0; host < hosts_.size(); ++host) {
      if (world_.zones.of(host) == id && takes_part[host])
        hosts_[host] = std::make_unique<FlowHost>(own ? *own : world_, host, on_end_);
    }
  });
}

FlowHost& Traffic::busy_host(fabric::NodeId id) {
  FlowHost& host = *hosts_[id];
  if (!host.has_batch()) zones_[world_.zones.of(id)].busy_hosts.push_back(&host);
  return host;
}

void Traffic::add_to_batch(FlowSource::Numbered numbered) {
  LiveFlow& flow = *(flows_[numbered.number] = std::make_unique<LiveFlow>());
  flow.number = numbered.number;
  flow.record.flow = std::move(numbered.flow);
  busy_host(flow.record.flow.from).add(flow, flow.requester);
  busy_host(flow.record.flow.to).add(flow, flow.responder);
  spreader_.choose(flow.shape(), flow.requester.qp, flow.responder.qp);
  join_job(flow);
  enlist(flow);
  ++in_progress_;
}

void Traffic::join_job(LiveFlow& flow) {
  const JobId id = flow.shape().job;
  const Job& job = world_.scenario.jobs[id];
  if (flow.number >= world_.scenario.flows.size()) return jobs_.add_part(id);
  if (job.triggers && job.triggers->roles[flow.number - job.first_flow].on_arrival != Triggers::kNone)
    flow.on_all_arrived = &on_all_arrived_;
  if (!job.collective && !job.goal) return;
  std::unique_ptr<MessageSchedule>& schedule = scheduled_[id].schedule;
  if (!schedule && job.goal) schedule = std::make_unique<GoalRun>(world_, jobs_, id);
  if (!schedule) schedule = std::make_unique<CollectiveRun>(world_, job);
  flow.schedule = schedule.get();
  schedule->add(flow);
}

// Makes the flow one of those that start_batch() starts.
void Traffic::enlist(LiveFlow& flow) {
  for (LiveFlow::End* end : {&flow.responder, &flow.requester})
    zones_[world_.zones.of(end->qp.host)].new_ends.push_back(end);
  batch_.push_back(&flow);
}

void Traffic::add_next_batch() {
  const std::size_t fewest = std::max<std::size_t>(kFewestFlowsInBatch, 4 * zones_.size());
  const sim::Time first_start = source_.next_start();
  // The flows of a scheduled job come one after another, and must all be in one batch.
  const auto is_within_schedule = [this] {
    const LiveFlow& last = *batch_.back();
    const Job& job = world_.scenario.jobs[last.shape().job];
    return last.schedule != nullptr && last.number + 1 < job.first_flow + job.flow_count;
  };
  while (source_.next_start() == first_start ||
         (source_.next_start() != sim::kNever && (batch_.size() < fewest || is_within_schedule())))
    add_to_batch(source_.take_next());
}

// Returns the flows whose objects their hosts will now destroy.
std::vector<std::size_t> Traffic::retire_spent_flows() {
  // A connection that has failed lingers for good, so only as many are looked at again as the batch has
  // flows.
  for (std::size_t more = std::min(lingering_.size(), batch_.size()); more > 0; --more)
    spent_.push_back(lingering_.pop());
  std::vector<std::size_t> retired;
  for (const std::size_t number : std::exchange(spent_, {})) {
    LiveFlow& flow = *flows_.at(number);
    if (!flow.requester.host->is_idle(flow.requester) || !flow.responder.host->is_idle(flow.responder)) {
      lingering_.push(number);
      continue;
    }
    for (LiveFlow::End* end : {&flow.requester, &flow.responder}) busy_host(end->qp.host).retire(*end);
    retired.push_back(number);
  }
  return retired;
}

bool Traffic::has_work() const {
  return in_progress_ > 0 || source_.next_start() != sim::kNever || source_.holds_any();
}

sim::Task<> Traffic::run() {
  if (hosts_.empty()) co_return;
  co_await set_up_batch(false);
  origin_ = world_.queue.now();
  start_batch();
  for (release_flows(); has_work(); release_flows()) {
    const sim::Time due = source_.next_start() == sim::kNever ? sim::kNever : origin_ + source_.next_start();
    co_await alarm_.set(due);
    if (world_.queue.now() < due) continue;
    add_next_batch();
    const std::vector<std::size_t> spent = retire_spent_flows();
    co_await set_up_batch(true);
    start_batch();
    for (const std::size_t number : spent) flows_.erase(number);
  }
  // The ranks of a GOAL schedule may go on after its last flow.
  for (const auto& [id, job] : scheduled_) co_await jobs_.end_of(id);
}

sim::Task<> Traffic::on_busy_hosts(sim::Task<> (FlowHost::*work)(bool), bool at_once) {
  return world_.zones.run_in_each([this, work, at_once](sim::ZoneId id) -> sim::Task<> {
    sim::TaskGroup hosts(world_.zones.queue(id));
    for (FlowHost* host : zones_[id].busy_hosts) hosts.add((host->*work)(at_once));
    co_await hosts.join();
  });
}

sim::Task<> Traffic::set_up_batch(bool at_once) {
  for (Zone& zone : zones_) std::ranges::sort(zone.busy_hosts, {}, &FlowHost::id);
  co_await on_busy_hosts(&FlowHost::create_queues, at_once);
  end_flows_that_failed_to_set_up();
  if (!batch_.empty() && batch_.front()->requester.host->pairing().joins_both_ends()) {
    co_await shake_hands(at_once);
  } else {
    co_await on_busy_hosts(&FlowHost::connect, at_once);
  }
  end_flows_that_failed_to_set_up();
}

sim::Task<> Traffic::shake_hands(bool at_once) {
  sim::TaskGroup holding(world_.queue);
  if (at_once) holding.add(hold_clock_for_handshakes());
  co_await world_.zones.run_in_each([this](sim::ZoneId id) -> sim::Task<> {
    sim::TaskGroup ends(world_.zones.queue(id));
    for (LiveFlow::End* end : zones_[id].new_ends) ends.add(end->host->join(*end));
    co_await ends.join();
  });
  co_await holding.join();
}

// A handshake that would have to wait for a timer, as when its peer is down, fails instead.
sim::Task<> Traffic::hold_clock_for_handshakes() {
  co_await sim::Sleep(world_.queue, 0);
  co_await world_.zones.finish_instant();
  world_.zones.for_each([this](sim::ZoneId id) {
    for (FlowHost* host : zones_[id].busy_hosts) host->pairing().set_instant(false);
  });
  co_await world_.zones.finish_instant();
}

void Traffic::end_flows_that_failed_to_set_up() {
  for (LiveFlow* flow : batch_) {
    const verbs::Outcome& outcome = (flow->requester.set_up.ok() ? flow->responder : flow->requester).set_up;
    if (!outcome.ok() && !flow->record.has_ended())
      conclude(*flow, base::name_of(verbs::kErrors, outcome.error), outcome.why);
  }
}

void Traffic::start_batch() {
  world_.zones.for_each([this](sim::ZoneId id) {
    Zone& zone = zones_[id];
    for (const LiveFlow::End* end : zone.new_ends) end->host->start(*end, origin_);
    for (FlowHost* host : zone.busy_hosts) host->close_batch();
    zone.new_ends.clear();
    zone.busy_hosts.clear();
  });
  for (const LiveFlow* flow : batch_) {
    if (flow->schedule == nullptr || flow->is_held) continue;
    if (flow->number == world_.scenario.jobs[flow->shape().job].first_flow)
      flow->schedule->start(origin_ + flow->record.flow.start);
  }
  batch_.clear();
}

void Traffic::trace_path(LiveFlow& flow) {
  // With any other routing, a flow has no one path.
  if (world_.scenario.network.routing != fabric::Routing::kEcmp) return;
  if (!world_.journal.has_flow_listener() || !flow.requester.set_up.ok() || !flow.responder.set_up.ok())
    return;
  const FlowHeaders headers = headers_from(world_, flow.requester);
  for (const fabric::Hop& hop : world_.backend.hops_for(*headers.from, headers.packet))
    flow.record.path.push_back(hop.to);
}

void Traffic::conclude(LiveFlow& flow, std::string_view outcome, const std::string& detail) {
  flow.record.outcome = outcome;
  if (flow.record.succeeded()) {
    measure_slowdown(world_, flow);
    // A failed flow may have left requests and packets behind, so it stays.
    if (!flow.is_kept) spent_.push_back(flow.number);
  } else if (flow.schedule != nullptr) {
    abandon(flow.shape().job);
  } else if (flow.follower != nullptr) {
    starve(*flow.follower);
  }
  trace_path(flow);
  world_.journal.add_flow(flow.number, flow.record);
  tell_waiters(flow.number, flow.record);
  // A starved flow has no failure of its own.
  if (outcome != FlowOutcome::kStarved) judge_outcome(flow, detail);
  --in_progress_;
  if (!has_work()) alarm_.ring();
}

std::string Traffic::name_of(const Flow& flow) const {
  return fmt::format("the flow from {} to {}", world_.scenario.name_of(flow.from),
                     world_.scenario.name_of(flow.to));
}

void Traffic::judge_outcome(const LiveFlow& flow, const std::string& detail) {
  const FlowShape& shape = flow.shape();
  // Only a failed call has a detail. That is not a QP error, so a bound on `qp_errors` does not excuse it.
  const bool is_excused = detail.empty() && world_.scenario.expect.allows_some(&Metrics::qp_errors);
  const std::string_view usual = is_excused ? Expected::kAny : FlowOutcome::kSuccess;
  const std::string_view expected = shape.expect.name.empty() ? usual : shape.expect.name;
  if (expected == Expected::kAny || expected == flow.record.outcome || ++failures_ > kMostFailuresReported)
    return;
  world_.journal.fail(
      shape.where,
      fmt::format("{}: expected {}, got {} after {} of {} requests{}{}", name_of(flow.record.flow), expected,
                  flow.record.outcome, flow.completed, shape.count, detail.empty() ? "" : ": ", detail));
}

std::size_t Traffic::list_unfinished(std::size_t most, std::vector<Waiting>& waiting) const {
  std::vector<const LiveFlow*> unfinished;
  for (const auto& [number, flow] : flows_) {
    if (!flow->record.has_ended() && !flow->is_held) unfinished.push_back(flow.get());
  }
  std::ranges::sort(unfinished, {}, &LiveFlow::number);
  for (const auto& [id, job] : scheduled_) job.schedule->list_waiting(most, waiting);
  const bool has_more =
      source_.next_start() != sim::kNever || source_.holds_any() || unfinished.size() < in_progress_;
  if (has_more) waiting.push_back({world_.scenario.where, "some flows have yet to start"});
  for (const LiveFlow* flow : std::span(unfinished).first(std::min(most, unfinished.size()))) {
    waiting.push_back(
        {flow->shape().where, fmt::format("{} waits for completion {} of {}", name_of(flow->record.flow),
                                          flow->completed + 1, flow->shape().count)});
  }
  return unfinished.size() - std::min(most, unfinished.size());
}

void Traffic::close() {
  for (const auto& [number, flow] : flows_) {
    if (flow->record.has_ended()) continue;
    if (flow->record.started != sim::kNever) {
      flow->record.retransmits =
          world_.backend.retransmits_of(flow->requester.qp.host, flow->requester.qp.qpn);
      trace_path(*flow);
    }
    world_.journal.add_flow(number, flow->record);
  }
  for (FlowSource::Numbered& unstarted : source_.take_listed())
    world_.journal.add_flow(unstarted.number, {std::move(unstarted.flow)});
}

}  // namespace rdmasim::scenarios
