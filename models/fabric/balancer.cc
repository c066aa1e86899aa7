#include "models/fabric/balancer.h"

#include <bit>

#include "models/fabric/switch.h"

namespace rdmasim::fabric {

bool Balancer::may_steer(const Frame& frame) {
  const wire::Packet& packet = frame.cargo->packet;
  return packet.route.is_tcp() || wire::service_of(packet.bth.opcode) == wire::Service::kRc;
}

std::uint32_t Balancer::choose(std::span<const std::uint32_t> choices, const Frame& frame, sim::Time now) {
  return config_.routing == Routing::kAdaptive ? least_loaded(choices, frame.lane)
                                               : of_flowlet(choices, frame.heading.flow_hash, now);
}

// Each of several equally good ports gets the same chance.
std::uint32_t Balancer::least_loaded(std::span<const std::uint32_t> choices, unsigned lane) {
  std::uint32_t best = choices.front();
  sim::Time shortest = sim::kNever;
  std::uint64_t equals = 0;
  for (const std::uint32_t index : choices) {
    const sim::Time wait = ports_[index]->wait_in(lane);
    if (wait > shortest) continue;
    equals = wait < shortest ? 1 : equals + 1;
    shortest = wait;
    if (equals == 1 || random_.below(equals) == 0) best = index;
  }
  return best;
}

std::uint32_t Balancer::of_flowlet(std::span<const std::uint32_t> choices, std::uint32_t flow_hash,
                                   sim::Time now) {
  constexpr std::size_t kEntriesPerPort = 256;
  if (flowlets_.empty()) flowlets_.resize(std::bit_ceil(kEntriesPerPort * ports_.size()));
  Flowlet& flowlet = flowlets_[flow_hash & (flowlets_.size() - 1)];
  if (now > flowlet.ends_at) flowlet.draw = random_.next() >> 1;
  flowlet.ends_at = now + config_.flowlet_gap;
  for (std::size_t skipped = 0; skipped < choices.size(); ++skipped) {
    const std::uint32_t index = choices[(flowlet.draw + skipped) % choices.size()];
    if (ports_[index]->is_up()) return index;
  }
  return choices.front();
}

}  // namespace rdmasim::fabric
