// The part of Traffic that starts or starves the flows that have waited for other jobs or for triggers.
#include <algorithm>

#include "scenarios/run/traffic.h"

namespace rdmasim::scenarios {

void Traffic::listen_for_turns() {
  jobs_.on_turn([this](JobId job, Jobs::Turn turn) {
    gates_.note_turn(job, turn);
    turns_.push({job, turn});
    alarm_.ring();
  });
  on_all_arrived_ = [this](const LiveFlow& flow) {
    const sim::ZoneId zone = world_.zones.of(flow.responder.qp.host);
    world_.zones.tell(
        zone, sim::Zones::kControl,
        [this, job = flow.shape().job, number = flow.number, time = world_.zones.queue(zone).now()] {
          gates_.note_reached(job, number, TriggerState::Moment::kArrival, time);
          if (!gates_.decisions().empty()) alarm_.ring();
        });
  };
}

void Traffic::tell_waiters(std::size_t number, const RunResult::FlowOutcome& record) {
  const JobId job = record.flow.shape->job;
  if (record.succeeded()) {
    const sim::Time end = record.started + record.duration;
    gates_.note_reached(job, number, TriggerState::Moment::kCompletion, end);
    jobs_.note_success(job, {record.started, end});
  } else {
    gates_.note_failed(job, number);
    jobs_.note_failure(job);
  }
  if (!gates_.decisions().empty()) alarm_.ring();
}

// In a divided run the control hears of an end only after its window, which may be too late for a start.
sim::Time Traffic::start_after(sim::Time turn, sim::Time start) const {
  return std::max(turn + start, world_.queue.now()) - origin_;
}

void Traffic::release_flows() {
  for (bool has_news = true; has_news;) {
    while (!turns_.empty()) {
      const auto [job, turn] = turns_.pop();
      if (turn) {
        source_.release_arrivals(job,
                                 [this, from = *turn](sim::Time start) { return start_after(from, start); });
      } else {
        source_.drop_arrivals(job);
      }
    }
    for (const JobId job : source_.take_exhausted()) jobs_.note_success(job, {});
    while (!gates_.decisions().empty()) carry_out(gates_.decisions().pop());
    has_news = !turns_.empty();
  }
  if (!batch_.empty()) start_batch();
}

void Traffic::carry_out(const FlowGates::Decision& decision) {
  const auto connected = flows_.find(decision.number);
  if (connected == flows_.end()) {
    const Flow& flow = world_.scenario.flows[decision.number];
    if (decision.turn) return source_.release(decision.number, start_after(*decision.turn, flow.start));
    source_.drop(decision.number);
    const RunResult::FlowOutcome record{flow, RunResult::FlowOutcome::kStarved};
    world_.journal.add_flow(decision.number, record);
    return tell_waiters(decision.number, record);
  }
  LiveFlow& flow = *connected->second;
  if (flow.record.has_ended()) return;
  if (!decision.turn) return conclude(flow, RunResult::FlowOutcome::kStarved, "");
  flow.is_held = false;
  flow.record.flow.start = start_after(*decision.turn, flow.record.flow.start);
  enlist(flow);
}

void Traffic::starve(LiveFlow& flow) {
  world_.zones.tell(sim::Zones::kControl, world_.zones.of(flow.requester.qp.host), [&flow] {
    flow.is_starved = true;
    flow.requester.host->wake(flow);
  });
}

// As when NCCL or MPI aborts, each of the job's other flows ends once it would have to wait.
void Traffic::abandon(JobId id) {
  Scheduled& scheduled = scheduled_.at(id);
  if (scheduled.is_abandoned) return;
  scheduled.is_abandoned = true;
  scheduled.schedule->abandon();
  const Job& job = world_.scenario.jobs[id];
  for (std::size_t number = job.first_flow; number < job.first_flow + job.flow_count; ++number) {
    const auto flow = flows_.find(number);
    if (flow != flows_.end() && !flow->second->record.has_ended()) starve(*flow->second);
  }
}

}  // namespace rdmasim::scenarios
