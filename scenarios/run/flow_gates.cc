#include "scenarios/run/flow_gates.h"

namespace rdmasim::scenarios {
namespace {

bool waits_for_trigger(const Job& job, std::size_t flow) {
  return job.triggers && job.triggers->roles[flow].waits;
}

}  // namespace

FlowGates::FlowGates(const Scenario& scenario) : jobs_(scenario.jobs), is_waiting_(scenario.flows.size()) {
  for (JobId id = 0; id < jobs_.size(); ++id) {
    const Job& job = jobs_[id];
    if (job.triggers) triggers_.emplace(id, *job.triggers);
    if (job.after.empty() && !job.triggers) continue;
    for (std::size_t flow = 0; flow < job.flow_count; ++flow)
      is_waiting_[job.first_flow + flow] = !job.after.empty() || waits_for_trigger(job, flow);
  }
}

void FlowGates::decide(std::size_t number, Jobs::Turn turn) {
  if (is_waiting_[number]) decisions_.push({number, turn});
  is_waiting_[number] = false;
}

void FlowGates::note_turn(JobId id, Jobs::Turn turn) {
  const Job& job = jobs_[id];
  for (std::size_t flow = 0; flow < job.flow_count; ++flow) {
    if (!turn || !waits_for_trigger(job, flow)) decide(job.first_flow + flow, turn);
  }
  if (const auto held = held_drawn_.extract(id)) {
    for (const std::size_t number : held.mapped()) decisions_.push({number, turn});
  }
}

void FlowGates::note_reached(JobId id, std::size_t number, TriggerState::Moment moment, sim::Time time) {
  if (!jobs_[id].triggers) return;
  const std::size_t first = jobs_[id].first_flow;
  for (const std::uint32_t flow :
       triggers_.at(id).note_reached(static_cast<std::uint32_t>(number - first), moment))
    decide(first + flow, time);
}

void FlowGates::note_failed(JobId id, std::size_t number) {
  if (!jobs_[id].triggers) return;
  const std::size_t first = jobs_[id].first_flow;
  for (const std::uint32_t flow : triggers_.at(id).note_failed(static_cast<std::uint32_t>(number - first)))
    decide(first + flow, std::nullopt);
}

}  // namespace rdmasim::scenarios
