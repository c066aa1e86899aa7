#include "scenarios/run/ideal_collective.h"

#include <algorithm>
#include <array>

#include "scenarios/run/slowdown.h"

namespace rdmasim::scenarios {
namespace {

// One connection of the collective that is being played. Its QPs share its path.
struct IdealConnection {
  struct Qp {
    sim::Time first_post = sim::kNever;
    sim::Fifo<sim::Time> completions;
  };

  void send(sim::Time ready, std::uint64_t index, std::uint32_t size, const FlowShape& shape) {
    const bool has_reth = shape.verb == PostStep::Verb::kWrite && !out.is_tcp();
    for (std::size_t i = 0; i < qps.size(); ++i) {
      Qp& qp = qps[i];
      const sim::Time post =
          qp.completions.size() == shape.depth ? std::max(ready, qp.completions.pop()) : ready;
      qp.first_post = std::min(qp.first_post, post);
      const auto part = static_cast<std::uint32_t>(even_part(size, qps.size(), i));
      arrival_of(index) = out.carry(post, part, has_reth ? std::uint32_t{wire::Reth::kSize} : 0);
      qp.completions.push(arrival_of(index) + ack_time);
    }
  }
  // No slice waits for one that is more than two before it.
  sim::Time& arrival_of(std::uint64_t index) { return arrivals[index % arrivals.size()]; }

  IdlePath out;
  sim::Time ack_time = 0;
  std::uint64_t slices = 0;  // in an iteration
  std::vector<Qp> qps;
  std::array<sim::Time, 4> arrivals{};
};

}  // namespace

std::vector<sim::Time> ideal_times_of(World& world, const Collective& plan,
                                      const std::vector<const LiveFlow*>& flows) {
  std::vector<sim::Time> times(flows.size() * plan.qps);
  std::vector<IdealConnection> played;
  played.reserve(flows.size());
  for (const LiveFlow* flow : flows) {
    if (!flow->requester.set_up.ok() || !flow->responder.set_up.ok()) return times;
    IdlePath out(world, headers_from(world, flow->requester));
    const IdlePath back(world, headers_from(world, flow->responder));
    if (!out.is_known() || !back.is_known()) return times;
    played.push_back({std::move(out), back.transit_time(back.is_tcp() ? 0 : std::uint32_t{wire::Aeth::kSize}),
                      plan.slice_count(plan.connections[played.size()]),
                      std::vector<IdealConnection::Qp>(plan.qps)});
  }

  const std::uint64_t most_slices = std::ranges::max_element(played, {}, &IdealConnection::slices)->slices;
  std::vector<sim::Time> iteration_start(plan.ranks);
  for (std::uint64_t iteration = 0; iteration < plan.iterations; ++iteration) {
    for (std::uint64_t index = 0; index < most_slices; ++index) {
      for (std::size_t i = 0; i < played.size(); ++i) {
        if (index >= played[i].slices) continue;
        const Collective::Connection& connection = plan.connections[i];
        const std::uint64_t needed = plan.slices_needed(connection, index);
        sim::Time ready = iteration_start[connection.from];
        for (const std::uint32_t feeder : connection.feeders) {
          if (feeder != Collective::kNoFeeder && needed > 0)
            ready = std::max(ready, played[feeder].arrival_of(needed - 1));
        }
        played[i].send(ready, index, plan.slice_size(connection, index), flows[i]->shape());
      }
    }
    for (std::size_t i = 0; i < played.size(); ++i) {
      sim::Time& start = iteration_start[plan.connections[i].to];
      start = std::max(start, played[i].arrival_of(played[i].slices - 1));
    }
  }
  for (std::size_t flow = 0; flow < times.size(); ++flow) {
    IdealConnection::Qp& qp = played[flow / plan.qps].qps[flow % plan.qps];
    times[flow] = qp.completions.back() - qp.first_post;
  }
  return times;
}

}  // namespace rdmasim::scenarios
