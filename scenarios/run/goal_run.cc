#include "scenarios/run/goal_run.h"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/run/flow_host.h"

namespace rdmasim::scenarios {

GoalRun::Rank::Rank(World& world, const GoalSchedule::Rank& its_plan, std::uint32_t its_number)
    : plan(its_plan),
      number(its_number),
      zone(world.zones.of(plan.host)),
      queue(world.zones.queue(zone)),
      operations_left(plan.operations.size()),
      tasks(queue) {
  for (const GoalSchedule::Operation& operation : plan.operations) {
    if (operation.prerequisites == 0) ready.push(static_cast<std::uint32_t>(prerequisites_left.size()));
    prerequisites_left.push_back(operation.prerequisites);
  }
}

GoalRun::GoalRun(World& world, Jobs& jobs, JobId job)
    : world_(world),
      jobs_(jobs),
      job_(job),
      plan_(*world.scenario.jobs[job].goal),
      first_flow_(world.scenario.jobs[job].first_flow) {
  for (std::uint32_t number = 0; number < plan_.ranks.size(); ++number)
    ranks_.emplace_back(world, plan_.ranks[number], number);
}

void GoalRun::start(sim::Time when) {
  for (Rank& rank : ranks_) rank.tasks.add(run(rank, when));
}

void GoalRun::abandon() {
  for (Rank& rank : ranks_) {
    world_.zones.tell(sim::Zones::kControl, rank.zone, [&rank] {
      rank.is_abandoned = true;
      rank.tasks.cancel();
    });
  }
}

sim::Task<> GoalRun::run(Rank& rank, sim::Time start) {
  co_await sim::Sleep(rank.queue, start - rank.queue.now());
  rank.started = start;
  if (rank.operations_left == 0) report_end(rank);
  begin_ready(rank);
}

void GoalRun::begin_ready(Rank& rank) {
  while (!rank.ready.empty() && !rank.is_abandoned) {
    const std::uint32_t index = rank.ready.pop();
    if (Cpu& cpu = rank.cpus[rank.plan.operations[index].cpu]; cpu.is_busy) {
      cpu.waiting.push(index);
    } else {
      begin(rank, index);
    }
  }
}

void GoalRun::begin(Rank& rank, std::uint32_t index) {
  using Kind = GoalSchedule::Operation::Kind;
  const GoalSchedule::Operation& operation = rank.plan.operations[index];
  release_waiters(rank, index, true);
  if (operation.kind == Kind::kSend) {
    send(rank, index);
  } else if (operation.kind == Kind::kCompute && operation.amount > 0) {
    rank.tasks.add(compute(rank, index));
  } else if (operation.kind == Kind::kCompute || rank.matcher.post({operation.peer, operation.tag}, index)) {
    end(rank, index);
  }
}

void GoalRun::send(Rank& rank, std::uint32_t index) {
  const GoalSchedule::Operation& operation = rank.plan.operations[index];
  if (operation.peer == rank.number) {
    deliver(rank, {rank.number, operation.tag});
    return end(rank, index);
  }
  Lane& lane = lanes_[operation.flow];
  std::uint64_t left = operation.amount;
  do {
    const auto size = static_cast<std::uint32_t>(std::min<std::uint64_t>(left, GoalSchedule::kLargestPiece));
    left -= size;
    const Piece piece{index, size, left == 0};
    lane.unposted.push(piece);
    // The letter stands for the header that a library would put into the message.
    world_.zones.tell(rank.zone, ranks_[operation.peer].zone, [&lane, piece] { lane.expected.push(piece); });
  } while (left > 0);
  lane.flow->requester.host->wake(*lane.flow);
}

sim::Task<> GoalRun::compute(Rank& rank, std::uint32_t index) {
  const GoalSchedule::Operation& operation = rank.plan.operations[index];
  Cpu& cpu = rank.cpus[operation.cpu];
  cpu.is_busy = true;
  co_await sim::Sleep(rank.queue, static_cast<sim::Time>(operation.amount));
  cpu.is_busy = false;
  end(rank, index);
  while (!cpu.is_busy && !cpu.waiting.empty()) begin(rank, cpu.waiting.pop());
  begin_ready(rank);
}

void GoalRun::deliver(Rank& rank, TagMatcher::Envelope message) {
  if (const std::optional<std::uint32_t> receive = rank.matcher.deliver(message)) end(rank, *receive);
}

void GoalRun::end(Rank& rank, std::uint32_t index) {
  release_waiters(rank, index, false);
  if (--rank.operations_left == 0) report_end(rank);
}

void GoalRun::release_waiters(Rank& rank, std::uint32_t index, bool at_start) {
  for (const GoalSchedule::Dependency& dependency : rank.plan.waiting_for(index)) {
    if (dependency.needs_only_start == at_start && --rank.prerequisites_left[dependency.later] == 0)
      rank.ready.push(dependency.later);
  }
}

void GoalRun::report_end(const Rank& rank) {
  world_.zones.tell(
      rank.zone, sim::Zones::kControl,
      [this, span = Jobs::Span{rank.started, rank.queue.now()}] { jobs_.note_success(job_, span); });
}

std::optional<std::uint32_t> GoalRun::take_message(const LiveFlow& flow, std::uint64_t /*posted*/) {
  Lane& lane = lanes_[flow.number - first_flow_];
  if (lane.unposted.empty()) return std::nullopt;
  lane.uncompleted.push(lane.unposted.pop());
  return lane.uncompleted.back().size;
}

void GoalRun::note_completion(const LiveFlow& flow) {
  const std::size_t place = flow.number - first_flow_;
  const Piece piece = lanes_[place].uncompleted.pop();
  if (!piece.is_last) return;
  Rank& rank = ranks_[plan_.pairs[place].from];
  end(rank, piece.send);
  begin_ready(rank);
}

void GoalRun::note_arrival(const LiveFlow& flow) {
  const std::size_t place = flow.number - first_flow_;
  const Piece piece = lanes_[place].expected.pop();
  if (!piece.is_last) return;
  const auto [from, to] = plan_.pairs[place];
  deliver(ranks_[to], {from, plan_.ranks[from].operations[piece.send].tag});
  begin_ready(ranks_[to]);
}

void GoalRun::list_waiting(std::size_t most, std::vector<Waiting>& waiting) const {
  const auto named = [](std::string_view noun, std::uint32_t value) {
    return value == GoalSchedule::kAny ? fmt::format("any {}", noun) : fmt::format("{} {}", noun, value);
  };
  for (const Rank& rank : ranks_) {
    const std::optional<std::uint32_t> receive = rank.matcher.oldest_waiting();
    if (!receive || rank.is_abandoned || waiting.size() >= most) continue;
    const GoalSchedule::Operation& operation = rank.plan.operations[*receive];
    waiting.push_back(
        {plan_.where(operation),
         fmt::format("rank {} waits in line {} for a message from {} with {}", rank.number, operation.line,
                     named("rank", operation.peer), named("tag", operation.tag))});
  }
}

}  // namespace rdmasim::scenarios
