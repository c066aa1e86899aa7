#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "backends/sim/machine.h"
#include "scenarios/run/execution.h"

namespace rdmasim::backends {

// The faults that strike at a set time: dead and slow links, failed devices and crashes. They wait outside
// the event queue, so that they do not prolong a run that is over.
class TimedFaults : sim::Pinned {
 public:
  TimedFaults(const scenarios::Scenario& scenario, sim::EventQueue& queue);

  void plan(fabric::Fabric& fabric, const std::vector<std::unique_ptr<Machine>>& hosts,
            scenarios::Execution& execution, const std::vector<traces::Timeline*>& timelines);
  bool empty() const { return waiting_.empty(); }
  // kNever if none is left.
  sim::Time next() const { return empty() ? sim::kNever : waiting_.begin()->first; }
  // Puts the next fault, if there is one, on the event queue.
  void arm_next();
  // Call this when the run is over.
  void note_missed(scenarios::RunResult& result) const;

 private:
  struct Fault {
    const scenarios::FaultPlace* where;  // null for what follows from a fault
    std::function<void()> strike;
  };

  void add(sim::Time time, const scenarios::FaultPlace* where, std::function<void()> strike);

  const scenarios::Scenario& scenario_;
  sim::EventQueue& queue_;
  std::multimap<sim::Time, Fault> waiting_;
  sim::Timer timer_;
};

}  // namespace rdmasim::backends
