#include "backends/sim/timed_faults.h"

#include <algorithm>

#include "backends/sim/link_notes.h"
#include "backends/sim/missed_faults.h"

namespace rdmasim::backends {

TimedFaults::TimedFaults(const scenarios::Scenario& scenario, sim::EventQueue& queue)
    : scenario_(scenario),
      queue_(queue),
      timer_(queue, [this] { waiting_.extract(waiting_.begin()).mapped().strike(); }) {}

void TimedFaults::plan(fabric::Fabric& fabric, const std::vector<std::unique_ptr<Machine>>& hosts,
                       scenarios::Execution& execution, const std::vector<traces::Timeline*>& timelines) {
  for (std::size_t i = 0; i < scenario_.faults.outages.size(); ++i) {
    const fabric::LinkOutage& outage = scenario_.faults.outages[i];
    const auto change = [&](sim::Time time, const scenarios::FaultPlace* where, bool up) {
      add(time, where, [this, &fabric, &timelines, &outage, up] {
        tell_of_links(scenario_, outage, up, queue_.now(), timelines);
        fabric.change_links(outage, up);
      });
      const std::optional<sim::Time>& repair = scenario_.network.reroute_after;
      if (!repair || outage.rate != 0) return;
      add(time + *repair, nullptr, [&fabric, &outage, up] { fabric.repair_routes(outage, up); });
    };
    change(outage.at, &scenario_.outage_places[i], false);
    if (outage.duration != sim::kNever) change(outage.at + outage.duration, nullptr, true);
  }
  for (fabric::NodeId id = 0; id < hosts.size(); ++id) {
    for (const scenarios::TimedFault& fault : scenario_.hosts[id].catastrophes)
      add(fault.at, &fault.where, [&hosts, id] { hosts[id]->fail_device(); });
    for (const scenarios::TimedFault& fault : scenario_.hosts[id].crashes)
      add(fault.at, &fault.where, [&execution, id, &fault] { execution.crash(id, fault.duration); });
  }
}

void TimedFaults::add(sim::Time time, const scenarios::FaultPlace* where, std::function<void()> strike) {
  waiting_.emplace(time, Fault{where, std::move(strike)});
}

void TimedFaults::arm_next() {
  if (!empty()) timer_.set(std::max(queue_.now(), next()));
}

void TimedFaults::note_missed(scenarios::RunResult& result) const {
  for (const auto& [time, fault] : waiting_) {
    if (fault.where != nullptr)
      note_missed_fault(scenario_, *fault.where, "the run was over before this fault's time", result);
  }
}

}  // namespace rdmasim::backends
