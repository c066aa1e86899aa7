#include "backends/sim/division.h"

#include <algorithm>

#include "models/fabric/division.h"

namespace rdmasim::backends {
namespace {

// With fewer flows, most zones would be idle in most windows.
constexpr std::size_t kFewestFlows = 32;

// Steps read their peers' state with no delay, and a crash restarts them.
bool only_carries_flows(const scenarios::Host& host) {
  return !host.steps && !host.nvme_target && !host.is_outsider() && host.crashes.empty();
}

// Counting the packets of several hosts, or holding one back, would tie their zones together.
bool is_local_to_sender(const fabric::PacketFault& fault) {
  using Action = fabric::PacketFault::Action;
  return (fault.action == Action::kDrop || fault.action == Action::kCorrupt) &&
         (fault.nth.empty() || fault.pattern.from);
}

}  // namespace

sim::Division division_for(const scenarios::Scenario& scenario) {
  std::size_t flows = scenario.flows.size();
  for (const scenarios::Arrivals& arrivals : scenario.arrivals) flows += arrivals.sources.size();
  // The rules of the CM and the search for hangs look at both ends of a connection at once.
  const bool has_shared_judge = !scenario.storms.empty() || scenario.rules_only;
  const bool can_be_divided = flows >= kFewestFlows && !has_shared_judge &&
                              !scenario.network.runs_as_release_1 &&
                              std::ranges::all_of(scenario.hosts, only_carries_flows) &&
                              std::ranges::all_of(scenario.faults.packets, is_local_to_sender);
  return can_be_divided ? fabric::divide(scenario.network) : sim::Division();
}

}  // namespace rdmasim::backends
