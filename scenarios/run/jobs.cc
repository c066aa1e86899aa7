#include "scenarios/run/jobs.h"

#include <algorithm>
#include <cmath>

#include "scenarios/goal_schedule.h"

namespace rdmasim::scenarios {
namespace {

std::uint64_t kilobits_per_second(double bytes, sim::Time time) {
  if (time == 0) return 0;
  return static_cast<std::uint64_t>(std::llround(bytes * 8 * sim::kMillisecond / static_cast<double>(time)));
}

}  // namespace

Jobs::Jobs(World& world) : world_(world), states_(world.scenario.jobs.size()), news_(world.queue) {
  const Scenario& scenario = world.scenario;
  for (JobId id = 0; id < states_.size(); ++id) {
    const Job& job = scenario.jobs[id];
    states_[id].parts_left =
        job.flow_count + job.nvme_initiators.size() + (job.goal ? job.goal->ranks.size() : 0);
    states_[id].prerequisites_left = job.after.size();
    for (const JobId earlier : job.after) states_[earlier].waiters.push_back(id);
    if (!job.name.empty() || job.bus_bytes > 0) world.journal.result().jobs.push_back({id});
  }
  for (const Arrivals& arrivals : scenario.arrivals) add_part(arrivals.shape.job);
  for (const StormShape& storm : scenario.storms) add_part(storm.job);
}

sim::Task<Jobs::Turn> Jobs::turn_of(JobId id) {
  const State& state = states_[id];
  while (state.prerequisites_left > 0) co_await news_.wait(id);
  co_return state.is_starved() ? Turn() : Turn(state.turn);
}

sim::Task<> Jobs::end_of(JobId id) {
  while (!states_[id].has_ended()) co_await news_.wait(id);
}

void Jobs::note_success(JobId id, Span span) {
  State& state = states_[id];
  state.span = {std::min(state.span.start, span.start), std::max(state.span.end, span.end)};
  if (--state.parts_left == 0 && state.prerequisites_left == 0) end(id, RunResult::FlowOutcome::kSuccess);
}

void Jobs::note_failure(JobId id) {
  end(id, Outcome::kFailed);
}

// This works through a list and does not recurse, since one failure may starve a very long chain.
void Jobs::end(JobId first, std::string_view outcome) {
  if (states_[first].has_ended()) return;
  states_[first].outcome = outcome;
  std::vector<JobId> ended = {first};
  for (std::size_t i = 0; i < ended.size(); ++i) {
    news_.notify(ended[i]);
    const State& earlier = states_[ended[i]];
    const bool has_succeeded = earlier.outcome == RunResult::FlowOutcome::kSuccess;
    for (const JobId id : earlier.waiters) {
      State& state = states_[id];
      if (state.prerequisites_left == 0) continue;
      state.prerequisites_left = has_succeeded ? state.prerequisites_left - 1 : 0;
      state.turn = std::max(state.turn, earlier.span.end);
      if (state.prerequisites_left > 0) continue;
      state.span.end = std::max(state.span.end, state.turn);
      // Poisson arrivals may turn out to have no flows, and then nothing is left of their job.
      if (!state.has_ended() && (!has_succeeded || state.parts_left == 0)) {
        state.outcome = has_succeeded ? RunResult::FlowOutcome::kSuccess : RunResult::FlowOutcome::kStarved;
        ended.push_back(id);
      }
      announce(id, has_succeeded ? Turn(state.turn) : Turn());
    }
  }
}

void Jobs::announce(JobId id, Turn turn) {
  news_.notify(id);
  if (listener_) listener_(id, turn);
}

void Jobs::close(sim::Time origin) {
  RunResult& result = world_.journal.result();
  for (Outcome& outcome : result.jobs) {
    const Job& job = world_.scenario.jobs[outcome.job];
    const State& state = states_[outcome.job];
    outcome.outcome = state.outcome;
    if (outcome.succeeded()) {
      const sim::Time start = std::min(state.span.start, state.span.end);
      outcome.start = std::max<sim::Time>(start - origin, 0);
      outcome.duration = state.span.end - start;
      outcome.algorithm_bandwidth_kbps = kilobits_per_second(job.algorithm_bytes, outcome.duration);
      outcome.bus_bandwidth_kbps = kilobits_per_second(job.bus_bytes, outcome.duration);
    }
    if (job.bus_bytes == 0) continue;
    Metrics& metrics = result.metrics;
    if (metrics.collectives++ == 0 || outcome.bus_bandwidth_kbps < metrics.bus_bandwidth_kbps)
      metrics.bus_bandwidth_kbps = outcome.bus_bandwidth_kbps;
  }
}

}  // namespace rdmasim::scenarios
