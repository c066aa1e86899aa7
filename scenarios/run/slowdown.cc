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
    const QpEnd& from = flow->requester.qp;
    const QpEnd& to = flow->responder.qp;
    const Pairing::Ports ports = flow->requester.host->pairing().ports_of(from.qpn);
    flow->ideal = ideal;
    flow->ideal_index =
        ideal->add(flow->record.flow, {world, headers_between(world, from, to, ports.active, ports.passive)},
                   {world, headers_between(world, to, from, ports.passive, ports.active)});
  }
}

}  // namespace

std::uint64_t slowdown_of(World& world, LiveFlow& flow) {
  if (!flow.ideal) make_ideal_flows(world, flow);
  const sim::Time ideal = std::exchange(flow.ideal, nullptr)->time_of(flow.ideal_index);
  __extension__ using Wide = __int128;
  return ideal > 0 ? static_cast<std::uint64_t>((1000 * Wide{flow.record.duration} + ideal / 2) / ideal) : 0;
}

}  // namespace rdmasim::scenarios
