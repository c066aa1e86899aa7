#include "scenarios/run/execution.h"

#include <fmt/core.h>

#include <utility>

#include "models/base/text.h"
#include "scenarios/run/perform.h"

namespace rdmasim::scenarios {
namespace {

constexpr std::size_t kMostWaitersNamed = 20;

sim::Task<> perform_all(HostState& host, const std::vector<Step>& steps);

sim::Task<> perform(HostState& host, const SleepStep& step) {
  host.waiting_for = fmt::format("{} to pass", base::format_time(step.duration));
  co_await sim::Sleep(host.world.queue, step.duration);
}

sim::Task<> perform(HostState& host, const RepeatStep& step) {
  // A loop of steps that never wait would otherwise be deaf to Ctrl-C.
  constexpr std::uint64_t kRoundsBetweenBreaks = 1 << 16;
  for (std::uint64_t round = 0; round < step.times && !step.steps.empty(); ++round) {
    co_await perform_all(host, step.steps);
    if (++host.rounds % kRoundsBetweenBreaks == 0) co_await sim::Sleep(host.world.queue, 0);
  }
}

sim::Task<> perform_all(HostState& host, const std::vector<Step>& steps) {
  const auto perform_action = [&host](const auto& action) { return perform(host, action); };
  for (const Step& step : steps) {
    host.step = &step;
    host.waiting_for = "a firmware command";
    co_await std::visit(perform_action, step.action);
  }
}

}  // namespace

Execution::Execution(const Scenario& scenario, Backend& backend, Journal& journal, std::uint64_t seed)
    : world_(scenario, backend, journal, seed),
      hosts_(scenario.hosts.size()),
      traffic_(world_),
      running_(world_.queue),
      main_(world_.queue) {
  for (fabric::NodeId id = 0; id < hosts_.size(); ++id) {
    if (!scenario.hosts[id].steps) continue;
    hosts_[id] = std::make_unique<HostState>(world_, hosts_, id);
    prepare_connections(*hosts_[id], *scenario.hosts[id].steps);
  }
  main_.add(run());
}

sim::Task<> Execution::run() {
  co_await world_.backend.start();
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (host) running_.add(run_host(*host));
  }
  running_.add(traffic_.run());
  co_await running_.join();
  done_ = true;
}

sim::Task<> Execution::run_host(HostState& host) {
  try {
    co_await perform_all(host, *world_.scenario.hosts[host.id].steps);
  } catch (const StepFailure& failure) {
    world_.journal.fail(host.step->where, fmt::format("{}: {} at {}: {}", host.name(), host.step->keyword,
                                                      base::format_time(world_.queue.now()), failure.what()));
    world_.queue.stop();
  }
  host.step = nullptr;
}

void Execution::report_waiting(std::string_view why) {
  std::vector<Traffic::Waiting> waiting;
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (!host || host->step == nullptr) continue;
    const Step& step = *host->step;
    waiting.push_back({step.where, fmt::format("{} waits in '{}' (line {}) for {}", host->name(),
                                               step.keyword, step.where.line, host->waiting_for)});
  }
  for (Traffic::Waiting& flow : traffic_.unfinished()) waiting.push_back(std::move(flow));

  std::string message(why);
  for (std::size_t i = 0; i < std::min(waiting.size(), kMostWaitersNamed); ++i)
    message += (i == 0 ? ": " : "; ") + waiting[i].what;
  if (waiting.size() > kMostWaitersNamed)
    message += fmt::format("; and {} more", waiting.size() - kMostWaitersNamed);
  if (waiting.empty())
    message += done_ ? ": the steps are done, but packets or timers are still pending"
                     : ": a device is still coming up";
  world_.journal.fail(waiting.empty() ? world_.scenario.where : waiting.front().where, message);
}

void Execution::drain_completions() {
  for (const std::unique_ptr<HostState>& host : hosts_) {
    if (host) host->drain_completions();
  }
}

}  // namespace rdmasim::scenarios
