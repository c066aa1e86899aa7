// Running a list of steps, and the steps that only steer that.
#include <fmt/core.h>

#include "models/base/text.h"
#include "scenarios/run/perform.h"

namespace rdmasim::scenarios {
namespace {

sim::Task<> perform_all(Strand& strand, const std::vector<Step>& steps);

sim::Task<> perform(Strand& strand, const SleepStep& step) {
  strand.waiting_for = fmt::format("{} to pass", base::format_time(step.duration));
  co_await sim::Sleep(strand.host.world.queue, step.duration);
}

sim::Task<> perform(Strand& strand, const RepeatStep& step) {
  // A loop of steps that never wait would otherwise be deaf to Ctrl-C.
  constexpr std::uint64_t kRoundsBetweenBreaks = 1 << 16;
  for (std::uint64_t round = 0; round < step.times && !step.steps.empty(); ++round) {
    co_await perform_all(strand, step.steps);
    if (strand.failure) break;
    if (++strand.host.rounds % kRoundsBetweenBreaks == 0) co_await sim::Sleep(strand.host.world.queue, 0);
  }
}

sim::Task<> perform(Strand& strand, const ParallelStep& step) {
  HostState& host = strand.host;
  const HostQp* const before = host.latest_qp();
  strand.step = nullptr;
  sim::TaskGroup branches(host.world.queue);
  for (const std::vector<Step>& steps : step.branches) branches.add(run_strand(host, steps, strand.latest));
  co_await branches.join();
  if (host.latest_qp() != before) strand.latest = host.latest_qp();
}

sim::Task<> perform(Strand& strand, const CrashStep& step) {
  HostState& host = strand.host;
  // What the steps before have handed to the device is on its way by then.
  co_await sim::Sleep(host.world.queue, 0);
  strand.latest = nullptr;
  host.end_life();
  if (step.downtime == sim::kNever) co_return;
  strand.waiting_for = "the host to come back";
  co_await sim::Sleep(host.world.queue, step.downtime);
  co_await host.world.backend.power_on(host.id);
  host.begin_life();
}

bool takes_any_outcome(const Step& step) {
  return std::visit(
      [](const auto& action) {
        if constexpr (requires { action.expect; }) return action.expect.is_any();
        return false;
      },
      step.action);
}

sim::Task<> perform_all(Strand& strand, const std::vector<Step>& steps) {
  const auto perform_action = [&strand](const auto& action) { return perform(strand, action); };
  for (const Step& step : steps) {
    // Another branch has failed.
    if (strand.host.world.queue.is_stopped()) break;
    strand.step = &step;
    strand.step_began = strand.host.world.queue.now();
    strand.has_answered = false;
    strand.waiting_for = "a firmware command";
    try {
      co_await std::visit(perform_action, step.action);
    } catch (const NothingToActOn& failure) {
      if (!takes_any_outcome(step)) strand.failure = failure.what();
    } catch (const StepFailure& failure) {
      strand.failure = failure.what();
    }
    if (!strand.failure) continue;
    World& world = strand.host.world;
    if (!world.scenario.goes_on_after_failures) break;
    world.journal.result().mishaps.push_back(
        {strand.host.id, step.where.line, step.keyword, *strand.failure});
    strand.failure.reset();
  }
}

}  // namespace

sim::Task<> run_strand(HostState& host, const std::vector<Step>& steps, HostQp* latest_qp) {
  Strand strand(host, latest_qp);
  co_await perform_all(strand, steps);
  if (!strand.failure) co_return;
  World& world = host.world;
  const std::string why =
      strand.latest != nullptr && host.is_alive() ? host.app().verbs.why_failed(strand.latest->qpn) : "";
  world.journal.fail(
      strand.step->where,
      fmt::format("{}: {} at {}: {}{}{}", host.name(), strand.step->keyword,
                  base::format_time(world.queue.now()), *strand.failure, why.empty() ? "" : "; ", why));
  world.queue.stop();
}

}  // namespace rdmasim::scenarios
