#include "models/verbs/resolver.h"

#include "sim/signal.h"

namespace rdmasim::verbs {

sim::Time Resolver::next_answer_time(ResolutionStage stage, bool has_query) {
  const bool is_address = stage == ResolutionStage::kAddress;
  const sim::Time usual = is_address || (infiniband_ && !has_query) ? round_trip_ : 0;
  const sim::Time time = (is_address ? config_.address_time : config_.route_time).value_or(usual);
  const std::vector<std::size_t>& faults = resolutions_[static_cast<std::size_t>(stage)].count_one();
  const sim::Time delay = faults.empty() ? 0 : config_.resolution_faults[faults.front()].delay;
  return delay == sim::kNever ? sim::kNever : time + delay;
}

sim::Task<> Resolver::resolve(ResolveParam param, ResolutionStage first, Listener tell, RouteQuery query) {
  const fabric::PortAddress* const peer = directory_.find(param.address);
  for (const ResolutionStage stage : {ResolutionStage::kAddress, ResolutionStage::kRoute}) {
    const bool is_address = stage == ResolutionStage::kAddress;
    if (stage < first || (stage > first && !param.goes_on_to_route)) continue;
    const sim::Time time = next_answer_time(stage, query != nullptr);
    const bool answered = peer != nullptr && time <= param.timeout;
    const sim::Time wait = answered ? time : param.timeout;
    co_await sim::Sleep(queue_, wait);
    int error = answered ? 0 : ETIMEDOUT;
    if (answered && !is_address && query) {
      const Outcome outcome = co_await query(*peer, param.timeout);
      error = outcome.error;
    }
    if (error != 0) {
      tell({.type = is_address ? CmEventType::kAddrError : CmEventType::kRouteError, .status = -error},
           nullptr);
      co_return;
    }
    tell({.type = is_address ? CmEventType::kAddrResolved : CmEventType::kRouteResolved}, peer);
  }
}

}  // namespace rdmasim::verbs
