#include "scenarios/run/slowdown.h"

#include "scenarios/run/flow_host.h"

namespace rdmasim::scenarios {
namespace {

void make_ideal_flows(World& world, LiveFlow& member) {
  // A line of flows starts at the one that follows none, and a ring at one that goes first.
  LiveFlow* start = &member;
  while (start->leader != nullptr && start->leader != &member) start = start->leader;
  while (start->leader != nullptr && !start->record.flow.goes_first) start = start->leader;
  const auto ideal = std::make_shared<IdealFlows>();
  for (LiveFlow* flow = start; flow != nullptr && !flow->ideal; flow = flow->follower) {
    flow->ideal = ideal;
    flow->ideal_index = ideal->add(flow->record.flow, {world, headers_from(world, flow->requester)},
                                   {world, headers_from(world, flow->responder)});
  }
}

sim::Time ideal_time_of(World& world, LiveFlow& flow) {
  if (flow.schedule != nullptr) return flow.schedule->ideal_time(flow);
  if (!flow.ideal) make_ideal_flows(world, flow);
  return std::exchange(flow.ideal, nullptr)->time_of(flow.ideal_index);
}

}  // namespace

FlowHeaders headers_from(World& world, const LiveFlow::End& end) {
  const LiveFlow::End& requester = end.flow->requester;
  const Pairing::Ports ports = requester.host->pairing().ports_of(requester.qp.qpn);
  return end.requests() ? headers_between(world, end.qp, end.peer().qp, ports.active, ports.passive)
                        : headers_between(world, end.qp, end.peer().qp, ports.passive, ports.active);
}

void measure_slowdown(World& world, LiveFlow& flow) {
  const sim::Time ideal = ideal_time_of(world, flow);
  if (ideal <= 0) return;
  __extension__ using Wide = __int128;
  flow.record.ideal_duration = ideal;
  flow.record.slowdown = static_cast<std::uint64_t>((1000 * Wide{flow.record.duration} + ideal / 2) / ideal);
}

}  // namespace rdmasim::scenarios
