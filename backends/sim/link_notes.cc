#include "backends/sim/link_notes.h"

#include <fmt/core.h>

#include <utility>

namespace rdmasim::backends {
namespace {

std::string change_text(const fabric::LinkOutage& outage, bool is_over) {
  if (outage.rate == 0) return is_over ? "comes back" : "goes down";
  if (is_over) return "has its full rate again";
  return fmt::format("slows to {:g} Gb/s", static_cast<double>(outage.rate) / 1e9);
}

}  // namespace

void tell_of_links(const scenarios::Scenario& scenario, const fabric::LinkOutage& outage, bool is_over,
                   sim::Time now, const std::vector<traces::Timeline*>& timelines) {
  const fabric::Topology& topology = scenario.network.topology;
  for (const std::size_t index : outage.links) {
    // Hosts have the lower numbers, so the row goes to a host's lane if the link has one.
    auto [near, far, cable] = topology.links()[index];
    if (outage.from ? far.node == *outage.from : far.node < near.node) std::swap(near, far);
    const std::string port = near.port > 1 && topology.is_host(near.node) ? " from its second port" : "";
    const std::string text =
        fmt::format("its link{} to {} {}", port, topology.name(far.node), change_text(outage, is_over));
    for (traces::Timeline* timeline : timelines)
      timeline->note(now, near.node, traces::Inside::kIncident, text);
  }
}

}  // namespace rdmasim::backends
