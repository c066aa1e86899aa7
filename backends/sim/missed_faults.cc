#include "backends/sim/missed_faults.h"

#include <fmt/core.h>

#include <utility>

#include "models/base/text.h"

namespace rdmasim::backends {
namespace {

// Explains a fault that matched a packet but changed nothing.
std::string_view why_without_effect(const fabric::PacketFault& fault) {
  using Action = fabric::PacketFault::Action;
  if (fault.until) return "no packet that matches its 'until' was sent afterwards";
  if (fault.action == Action::kRewrite)
    return "the packet lacked those fields, had those values, or was dropped";
  if (fault.action == Action::kSplit) return "the segment was too small to cut, or was dropped";
  if (fault.action == Action::kCorrupt) return "the packet was dropped, corrupted already, or too short";
  return "its delay is 0, or another fault dropped or delayed the packet";
}

// Empty if the fault has struck as often as it asks to.
std::string why_missed(const base::Nth& nth, base::Strikes strikes, std::string_view target,
                       std::string_view if_without_effect) {
  if (strikes.count >= std::max<std::size_t>(nth.size(), 1)) return {};
  if (strikes.occurrences == 0) return fmt::format("this fault hit no {}", target);
  if (!nth.empty() && nth.back() > strikes.occurrences)
    return fmt::format("this fault hit no {} at nth {}, since only {} matched", target,
                       *std::ranges::upper_bound(nth, strikes.occurrences), strikes.occurrences);
  const std::string share =
      strikes.count == 0 ? "nothing"
                         : fmt::format("only {} of {}", strikes.count, base::counted(nth.size(), target));
  return fmt::format("this fault changed {}: {}", share, if_without_effect);
}

}  // namespace

void note_missed_fault(const scenarios::Scenario& scenario, const scenarios::FaultPlace& place,
                       std::string why, scenarios::RunResult& result) {
  // Faults that a search has drawn have no place in a file, and are not reported.
  if (why.empty() || place.is_optional || !place.source) return;
  (scenario.rules_only ? result.warnings : result.unproved).push_back({place, std::move(why)});
}

void note_missed_faults(const scenarios::Scenario& scenario, const fabric::Fabric& fabric,
                        const std::vector<std::unique_ptr<Machine>>& hosts, scenarios::RunResult& result) {
  const auto judge = [&](const scenarios::FaultPlace& place, const base::Nth& nth, base::Strikes strikes,
                         std::string_view target, std::string_view if_without_effect) {
    if (place.source)
      note_missed_fault(scenario, place, why_missed(nth, strikes, target, if_without_effect), result);
  };
  for (std::size_t i = 0; i < scenario.faults.packets.size(); ++i) {
    const fabric::PacketFault& fault = scenario.faults.packets[i];
    if (fault.probability) continue;
    judge(scenario.packet_fault_places[i], fault.nth, fabric.strikes_of(i), "packet",
          why_without_effect(fault));
  }
  for (fabric::NodeId id = 0; id < hosts.size(); ++id) {
    const scenarios::Host& host = scenario.hosts[id];
    for (std::size_t i = 0; i < host.command_fault_places.size(); ++i) {
      judge(host.command_fault_places[i], host.device.command_faults[i].nth,
            hosts[id]->strikes_of_command_fault(i), "command", "it gives neither a status nor a delay");
    }
    for (std::size_t i = 0; i < host.request_fault_places.size(); ++i) {
      judge(host.request_fault_places[i], host.device.request_faults[i].nth,
            hosts[id]->strikes_of_request_fault(i), "work request",
            "the request's turn never came, or it ended in another way first");
    }
    for (std::size_t i = 0; i < host.resolution_fault_places.size(); ++i) {
      const verbs::ResolutionFault& fault = host.cm.resolution_faults[i];
      const std::uint64_t count = hosts[id]->most_resolutions(fault.stage);
      judge(host.resolution_fault_places[i], fault.nth,
            fault.delay > 0 ? base::strikes_among(fault.nth, count) : base::Strikes{count}, "resolution",
            "its delay is 0");
    }
  }
}

void note_missed_stalls(const scenarios::World& world, scenarios::RunResult& result) {
  for (const auto& [id, commands] : world.nvme_commands_served) {
    const scenarios::Host& host = world.scenario.hosts[id];
    for (std::size_t i = 0; i < host.nvme_stall_places.size(); ++i) {
      const base::Nth& nth = host.nvme_target->stalls[i].nth;
      note_missed_fault(world.scenario, host.nvme_stall_places[i],
                        why_missed(nth, base::strikes_among(nth, commands), "I/O command", {}), result);
    }
  }
}

}  // namespace rdmasim::backends
