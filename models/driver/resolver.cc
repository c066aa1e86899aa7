#include "models/driver/resolver.h"

#include "sim/signal.h"

namespace rdmasim::driver {

sim::Time Resolver::next_answer_time(ResolutionStage stage) {
  const bool is_address = stage == ResolutionStage::kAddress;
  const sim::Time usual = is_address || infiniband_ ? round_trip_ : 0;
  sim::Time time = (is_address ? config_.address_time : config_.route_time).value_or(usual);
  const std::uint64_t count = ++resolutions_[static_cast<std::size_t>(stage)];
  for (const ResolutionFault& fault : config_.resolution_faults) {
    if (fault.stage != stage || !base::selects(fault.nth, count)) continue;
    return fault.delay == sim::kNever ? sim::kNever : time + fault.delay;
  }
  return time;
}

bool Resolver::fault_has_hit(std::size_t index) const {
  const ResolutionFault& fault = config_.resolution_faults[index];
  return base::has_selected(fault.nth, resolutions_[static_cast<std::size_t>(fault.stage)]);
}

sim::Task<> Resolver::resolve(ResolveParam param, Listener tell) {
  const fabric::PortAddress* const peer = directory_.find(param.address);
  for (const ResolutionStage stage : {ResolutionStage::kAddress, ResolutionStage::kRoute}) {
    const bool is_address = stage == ResolutionStage::kAddress;
    const sim::Time time = next_answer_time(stage);
    const bool answered = peer != nullptr && time <= param.timeout;
    const sim::Time wait = answered ? time : param.timeout;
    co_await sim::Sleep(queue_, wait);
    if (!answered) {
      tell({.type = is_address ? CmEventType::kAddrError : CmEventType::kRouteError, .status = -ETIMEDOUT},
           nullptr);
      co_return;
    }
    tell({.type = is_address ? CmEventType::kAddrResolved : CmEventType::kRouteResolved}, peer);
  }
}

}  // namespace rdmasim::driver
