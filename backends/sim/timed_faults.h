#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "backends/sim/machine.h"
#include "scenarios/run/execution.h"

namespace rdmasim::backends {

// The faults that strike at a set time or after a packet: dead and slow links, failed devices and crashes.
// They wait outside the event queue, so that they do not prolong a run that is over.
class TimedFaults final : sim::Pinned, private fabric::Tap {
 public:
  TimedFaults(const scenarios::Scenario& scenario, sim::EventQueue& queue);

  void plan(fabric::Fabric& fabric, const std::vector<std::unique_ptr<Machine>>& hosts,
            scenarios::Execution& execution, const std::vector<traces::Timeline*>& timelines);
  // These two leave out the faults whose packet has not come.
  bool empty() const { return waiting_.empty(); }
  // kNever if none is left.
  sim::Time next() const { return empty() ? sim::kNever : waiting_.begin()->first; }
  // A packet can make next() earlier, as when it cuts a link that must then come back, but never earlier
  // than this.
  sim::Time horizon();
  // Puts the next fault, if there is one, on the event queue.
  void arm_next();
  // Call this when the run is over.
  void note_missed(scenarios::RunResult& result) const;

 private:
  using Action = std::function<void()>;

  struct Fault {
    const scenarios::FaultPlace* where;  // null for what follows from a fault
    Action strike;
  };

  // What follows from a fault, and how long after it.
  using Sequels = std::vector<std::pair<sim::Time, Action>>;

  struct Triggered {
    Triggered(TimedFaults& owner, const fabric::Trigger& after, Fault its_fault, Sequels its_sequels);

    const fabric::Trigger& trigger;
    Fault fault;
    Sequels sequels;
    fabric::NodeId victim = fabric::kNoNode;  // the host that it stops, if any
    std::uint64_t matches = 0;
    bool has_struck = false;
    sim::Timer timer;
  };

  void plan_outage(fabric::Fabric& fabric, const fabric::LinkOutage& outage,
                   const scenarios::FaultPlace& where, const std::vector<traces::Timeline*>& timelines);
  void plan_on_host(const scenarios::TimedFault& fault, fabric::NodeId host, Action strike);
  void add_sequels(sim::Time start, const Sequels& sequels);

  void sent(const fabric::SentPacket& sent, std::string_view fault_note) override;
  bool follows_arrivals() const override { return true; }
  void arrived(const fabric::Cargo& cargo, fabric::NodeId node, sim::Time time) override;
  void lost(std::uint64_t serial, const fabric::Loss& loss) override;
  void strike_after(std::uint64_t serial, sim::Time time);

  const scenarios::Scenario& scenario_;
  sim::EventQueue& queue_;
  std::multimap<sim::Time, Fault> waiting_;
  sim::Timer timer_;
  std::deque<Triggered> triggered_;
  std::vector<Triggered*> counting_;
  std::multimap<std::uint64_t, Triggered*> in_flight_;  // by the serial number of their packet
  std::multiset<sim::Time> delays_of_sequels_;          // of those that have not struck
};

}  // namespace rdmasim::backends
