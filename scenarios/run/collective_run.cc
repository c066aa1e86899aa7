#include "scenarios/run/collective_run.h"

#include <algorithm>
#include <span>

#include "scenarios/run/flow_host.h"
#include "scenarios/run/ideal_collective.h"

namespace rdmasim::scenarios {

CollectiveRun::CollectiveRun(World& world, const Job& job)
    : world_(world),
      plan_(*job.collective),
      first_flow_(job.first_flow),
      ranks_(plan_.ranks),
      messages_arrived_(job.flow_count),
      slices_arrived_(plan_.connections.size()) {
  for (std::uint32_t index = 0; index < plan_.connections.size(); ++index) {
    ranks_[plan_.connections[index].from].outgoing.push_back(index);
    ++ranks_[plan_.connections[index].to].incoming;
  }
}

void CollectiveRun::add(LiveFlow& flow) {
  if (posting_.size() % plan_.qps == 0) first_qps_.push_back(&flow);
  posting_.push_back(&flow);
}

sim::Time CollectiveRun::ideal_time(const LiveFlow& flow) {
  if (ideal_times_.empty()) ideal_times_ = ideal_times_of(world_, plan_, std::exchange(first_qps_, {}));
  return ideal_times_[flow.number - first_flow_];
}

std::optional<std::uint32_t> CollectiveRun::take_message(const LiveFlow& flow, std::uint64_t posted) {
  const std::size_t place = flow.number - first_flow_;
  const Collective::Connection& connection = plan_.connections[place / plan_.qps];
  const std::uint64_t index = posted % plan_.slice_count(connection);
  const Rank& rank = ranks_[connection.from];
  if (rank.incoming > 0 && rank.iterations_received < posted / plan_.slice_count(connection))
    return std::nullopt;
  // A feeder has as many slices in an iteration as the connection itself.
  const std::uint64_t needed = posted - index + plan_.slices_needed(connection, index);
  for (const std::uint32_t feeder : connection.feeders) {
    if (feeder != Collective::kNoFeeder && slices_arrived_[feeder] < needed) return std::nullopt;
  }
  if (posted + 1 == flow.shape().count) posting_[place] = nullptr;
  return static_cast<std::uint32_t>(
      even_part(plan_.slice_size(connection, index), plan_.qps, place % plan_.qps));
}

void CollectiveRun::note_arrival(const LiveFlow& flow) {
  const std::size_t place = flow.number - first_flow_;
  const auto index = static_cast<std::uint32_t>(place / plan_.qps);
  ++messages_arrived_[place];
  const std::uint64_t whole =
      std::ranges::min(std::span(messages_arrived_).subspan(place - place % plan_.qps, plan_.qps));
  if (whole == slices_arrived_[index]) return;
  slices_arrived_[index] = whole;

  const Collective::Connection& connection = plan_.connections[index];
  Rank& rank = ranks_[connection.to];
  const std::uint64_t slices = plan_.slice_count(connection);
  const bool ends_iteration = whole % slices == 0 && note_delivery(rank, whole / slices - 1);
  // In an all-to-all, a rank has many connections and none of them has a feeder.
  if (!ends_iteration && plan_.algorithm == Collective::Algorithm::kDirect) return;
  for (const std::uint32_t next : rank.outgoing) {
    if (ends_iteration || std::ranges::count(plan_.connections[next].feeders, index) > 0) wake(next);
  }
}

bool CollectiveRun::note_delivery(Rank& rank, std::uint64_t iteration) {
  const std::uint64_t ahead = iteration - rank.iterations_received;
  if (ahead == rank.deliveries.size()) rank.deliveries.push(0);
  if (++rank.deliveries[ahead] < rank.incoming) return false;
  rank.deliveries.pop();
  ++rank.iterations_received;
  return true;
}

void CollectiveRun::wake(std::uint32_t connection) const {
  for (const LiveFlow* flow : std::span(posting_).subspan(std::size_t{connection} * plan_.qps, plan_.qps)) {
    if (flow != nullptr) flow->requester.host->wake(*flow);
  }
}

}  // namespace rdmasim::scenarios
