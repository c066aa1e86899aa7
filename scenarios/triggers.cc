#include "scenarios/triggers.h"

#include <utility>

namespace rdmasim::scenarios {

TriggerState::TriggerState(const Triggers& plan) : plan_(plan), roles_(plan.roles) {
  for (const Triggers::Trigger& trigger : plan.triggers)
    progress_.push_back({.possible = trigger.sources, .end = trigger.waiters.size()});
}

std::uint32_t TriggerState::take_trigger(std::uint32_t flow, Moment moment) {
  Triggers::Role& role = roles_[flow];
  return std::exchange(moment == Moment::kCompletion ? role.on_completion : role.on_arrival, Triggers::kNone);
}

std::vector<std::uint32_t> TriggerState::note_reached(std::uint32_t flow, Moment moment) {
  std::vector<std::uint32_t> started;
  const std::uint32_t trigger = take_trigger(flow, moment);
  if (trigger == Triggers::kNone) return started;
  const std::vector<Triggers::Waiter>& waiters = plan_.triggers[trigger].waiters;
  Progress& progress = progress_[trigger];
  ++progress.fired;
  while (progress.first < progress.end && waiters[progress.first].firings <= progress.fired)
    started.push_back(waiters[progress.first++].flow);
  return started;
}

std::vector<std::uint32_t> TriggerState::note_failed(std::uint32_t flow) {
  std::vector<std::uint32_t> starved;
  for (const Moment moment : {Moment::kCompletion, Moment::kArrival}) {
    const std::uint32_t trigger = take_trigger(flow, moment);
    if (trigger == Triggers::kNone) continue;
    const std::vector<Triggers::Waiter>& waiters = plan_.triggers[trigger].waiters;
    Progress& progress = progress_[trigger];
    --progress.possible;
    while (progress.first < progress.end && waiters[progress.end - 1].firings > progress.possible)
      starved.push_back(waiters[--progress.end].flow);
  }
  return starved;
}

}  // namespace rdmasim::scenarios
