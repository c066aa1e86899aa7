#include "scenarios/run/ideal_flows.h"

#include <algorithm>
#include <utility>

namespace rdmasim::scenarios {

std::size_t IdealFlows::add(const Flow& flow, IdlePath out, IdlePath back) {
  const FlowShape& shape = *flow.shape;
  const bool fetches = shape.verb != PostStep::Verb::kWrite && shape.verb != PostStep::Verb::kSend;
  const std::uint32_t most_fetches = std::max<std::uint32_t>(shape.settings.values().max_rd_atomic, 1);
  has_all_paths_ = has_all_paths_ && out.is_known() && back.is_known();
  members_.push_back(
      {&flow, std::move(out), std::move(back), fetches ? std::min(shape.depth, most_fetches) : shape.depth});
  return members_.size() - 1;
}

void IdealFlows::play_request(Member& member, const Member& leader) const {
  const Flow& flow = *member.flow;
  const std::uint64_t lead = flow.goes_first ? 1 : 0;
  sim::Time post = flow.start;
  if (flow.follows && round_ >= lead) post = std::max(post, leader.arrivals[(round_ - lead) % 2]);
  if (member.completions.size() == member.window) post = std::max(post, member.completions.pop());
  if (round_ == 0) member.first_post = post;

  // iWARP's headers are the same on every segment, and IdlePath counts those.
  const auto header = [&member](std::size_t size) {
    return member.out.is_tcp() ? 0 : static_cast<std::uint32_t>(size);
  };
  const std::uint32_t size = flow.shape->size;
  sim::Time& arrival = member.arrivals[round_ % 2];
  if (flow.shape->verb == PostStep::Verb::kRead) {
    arrival = member.out.carry(post, 0, header(wire::Reth::kSize));
    member.last_completion = member.back.carry(arrival, size, header(wire::Aeth::kSize));
  } else if (flow.shape->verb == PostStep::Verb::kWrite || flow.shape->verb == PostStep::Verb::kSend) {
    arrival = member.out.carry(post, size,
                               flow.shape->verb == PostStep::Verb::kWrite ? header(wire::Reth::kSize) : 0);
    if (round_ == 0) member.ack_time = member.back.transit_time(header(wire::Aeth::kSize));
    member.last_completion = arrival + member.ack_time;
  } else {
    arrival = member.out.carry(post, 0, header(wire::AtomicEth::kSize));
    member.last_completion = member.back.carry(arrival, size, header(wire::Aeth::kSize));
  }
  member.completions.push(member.last_completion);
}

sim::Time IdealFlows::time_of(std::size_t index) {
  if (!has_all_paths_) return 0;
  for (; round_ < members_[index].flow->shape->count; ++round_) {
    const Member* leader = &members_.back();
    for (Member& member : members_) {
      if (round_ < member.flow->shape->count) play_request(member, *leader);
      leader = &member;
    }
  }
  return members_[index].last_completion - members_[index].first_post;
}

}  // namespace rdmasim::scenarios
