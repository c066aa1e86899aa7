// Runs a list of steps, and implements the steps that control the flow.
#include <fmt/core.h>

#include "models/base/text.h"
#include "scenarios/run/perform.h"

namespace rdmasim::scenarios {
namespace {

StepTask perform_all(Strand& strand, const std::vector<Step>& steps);

StepTask perform(Strand& strand, const SleepStep& step) {
  strand.waiting_for = fmt::format("{} to pass", base::format_time(step.duration));
  co_await sim::Sleep(strand.host.world.queue, step.duration);
  co_return passed();
}

StepTask perform(Strand& strand, const RepeatStep& step) {
  // Without breaks, a loop of steps that never wait could not be interrupted by Ctrl-C.
  constexpr std::uint64_t kRoundsBetweenBreaks = 1 << 16;
  for (std::uint64_t round = 0; round < step.times && !step.steps.empty(); ++round) {
    StepResult result = co_await perform_all(strand, step.steps);
    if (!result.ok()) co_return result;
    if (++strand.host.rounds % kRoundsBetweenBreaks == 0) co_await sim::Sleep(strand.host.world.queue, 0);
  }
  co_return passed();
}

StepTask perform(Strand& strand, const ParallelStep& step) {
  HostState& host = strand.host;
  const HostQpPtr before = host.latest_qp();
  strand.step = nullptr;
  sim::TaskGroup branches(host.world.queue);
  for (const std::vector<Step>& steps : step.branches) branches.add(run_strand(host, steps, strand.latest));
  co_await branches.join();
  if (host.latest_qp() != before) strand.latest = host.latest_qp();
  co_return passed();
}

StepTask perform(Strand& strand, const CrashStep& step) {
  HostState& host = strand.host;
  // Yielding lets the device start sending what the earlier steps have posted.
  co_await sim::Sleep(host.world.queue, 0);
  strand.latest = nullptr;
  host.end_life();
  if (step.downtime == sim::kNever) co_return passed();
  strand.waiting_for = "the host to come back";
  co_await sim::Sleep(host.world.queue, step.downtime);
  co_await host.world.backend.power_on(host.id);
  host.begin_life();
  co_return passed();
}

bool takes_any_outcome(const Step& step) {
  return std::visit(
      [](const auto& action) {
        if constexpr (requires { action.expect.is_any(); }) return action.expect.is_any();
        return false;
      },
      step.action);
}

StepTask as_task(StepResult result) {
  co_return result;
}

StepTask as_task(StepTask task) {
  return task;
}

// `qp` keeps the step's QP for as long as the step runs.
template <class Action>
StepTask start(Strand& strand, const Action& action, HostQpPtr& qp) {
  if constexpr (requires { perform(strand, action, *qp); }) {
    qp = strand.find_qp(action.qp);
    return qp ? as_task(perform(strand, action, *qp)) : as_task(no_such_qp());
  } else {
    return as_task(perform(strand, action));
  }
}

StepTask perform_all(Strand& strand, const std::vector<Step>& steps) {
  HostQpPtr qp;
  const auto start_action = [&strand, &qp](const auto& action) { return start(strand, action, qp); };
  for (const Step& step : steps) {
    // The queue is stopped if another branch has failed.
    if (strand.host.world.queue.is_stopped()) break;
    strand.step = &step;
    strand.step_began = strand.host.world.queue.now();
    strand.has_answered = false;
    strand.waiting_for = "a firmware command";
    StepResult result = co_await std::visit(start_action, step.action);
    if (result.ok() || (result.lacks_object && takes_any_outcome(step))) continue;
    if (!note_mishap(strand.host, step, result)) co_return result;
  }
  co_return passed();
}

}  // namespace

sim::Task<> run_strand(HostState& host, const std::vector<Step>& steps, HostQpPtr latest_qp) {
  Strand strand(host, std::move(latest_qp));
  const StepResult result = co_await perform_all(strand, steps);
  if (host.world.scenario.conformance && !host.world.scenario.rules_only)
    co_return co_await conclude_case(strand, result, steps);
  if (result.ok()) co_return;
  const std::string why =
      strand.latest != nullptr && host.is_alive() ? host.app().verbs.why_failed(strand.latest->handle()) : "";
  fail_run(host, *strand.step, result.failure + (why.empty() ? "" : "; " + why));
}

bool note_mishap(HostState& host, const Step& step, const StepResult& result) {
  if (!host.world.scenario.goes_on_after_failures) return false;
  host.world.journal.result().mishaps.push_back(
      {host.id, step.where.line, step.keyword, result.failure, host.world.queue.now()});
  return true;
}

void fail_run(HostState& host, const Step& step, const std::string& why) {
  World& world = host.world;
  world.journal.fail(step.where, fmt::format("{}: {} at {}: {}", host.name(), step.keyword,
                                             base::format_time(world.queue.now()), why));
  world.queue.stop();
}

}  // namespace rdmasim::scenarios
