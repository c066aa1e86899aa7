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

// Counting the packets of several hosts would tie their zones together. A packet that is held back is handed
// straight to the far end of its link, which has a clock of its own.
bool is_local_to_sender(const fabric::PacketFault& fault) {
  const bool holds_back = fault.action == fabric::PacketFault::Action::kDelay || fault.by > 0 || fault.until;
  return !holds_back && (fault.nth.empty() || fault.pattern.from);
}

}  // namespace

sim::Division division_for(const scenarios::Scenario& scenario) {
  std::size_t flows = scenario.flows.size();
  for (const scenarios::Arrivals& arrivals : scenario.arrivals) flows += arrivals.sources.size();
  for (const scenarios::StormShape& storm : scenario.storms) flows += storm.clients.size();
  // With `rules_only`, the search for hangs looks at the whole network at once.
  const bool can_be_divided = flows >= kFewestFlows && !scenario.rules_only &&
                              !scenario.network.runs_as_release_1 && !scenario.has_faults_after_packets() &&
                              std::ranges::all_of(scenario.hosts, only_carries_flows) &&
                              std::ranges::all_of(scenario.faults.packets, is_local_to_sender);
  return can_be_divided ? fabric::divide(scenario.network) : sim::Division();
}

}  // namespace rdmasim::backends
