#include "backends/sim/timed_faults.h"

#include <algorithm>

#include "backends/sim/link_notes.h"
#include "backends/sim/missed_faults.h"

namespace rdmasim::backends {

TimedFaults::TimedFaults(const scenarios::Scenario& scenario, sim::EventQueue& queue)
    : scenario_(scenario),
      queue_(queue),
      timer_(queue, [this] { waiting_.extract(waiting_.begin()).mapped().strike(); }) {}

TimedFaults::Triggered::Triggered(TimedFaults& owner, const fabric::Trigger& after, Fault its_fault,
                                  Sequels its_sequels)
    : trigger(after),
      fault(std::move(its_fault)),
      sequels(std::move(its_sequels)),
      timer(owner.queue_, [this, &owner] {
        has_struck = true;
        for (const auto& [delay, action] : sequels) owner.delays_of_sequels_.extract(delay);
        owner.add_sequels(owner.queue_.now(), sequels);
        fault.strike();
      }) {
  owner.counting_.push_back(this);
  for (const auto& [delay, action] : sequels) owner.delays_of_sequels_.insert(delay);
}

void TimedFaults::plan(fabric::Fabric& fabric, const std::vector<std::unique_ptr<Machine>>& hosts,
                       scenarios::Execution& execution, const std::vector<traces::Timeline*>& timelines) {
  for (std::size_t i = 0; i < scenario_.faults.outages.size(); ++i)
    plan_outage(fabric, scenario_.faults.outages[i], scenario_.outage_places[i], timelines);
  for (fabric::NodeId id = 0; id < hosts.size(); ++id) {
    for (const scenarios::TimedFault& fault : scenario_.hosts[id].catastrophes)
      plan_on_host(fault, id, [&hosts, id] { hosts[id]->fail_device(); });
    for (const scenarios::TimedFault& fault : scenario_.hosts[id].crashes)
      plan_on_host(fault, id, [&execution, id, &fault] { execution.crash(id, fault.duration); });
  }
  if (!triggered_.empty()) fabric.add_tap(*this);
}

void TimedFaults::plan_outage(fabric::Fabric& fabric, const fabric::LinkOutage& outage,
                              const scenarios::FaultPlace& where,
                              const std::vector<traces::Timeline*>& timelines) {
  const auto change = [&](bool up) -> Action {
    return [this, &fabric, &timelines, &outage, up] {
      tell_of_links(scenario_, outage, up, queue_.now(), timelines);
      fabric.change_links(outage, up);
    };
  };
  Sequels sequels;
  const auto repair_routes = [&](sim::Time changed, bool up) {
    const std::optional<sim::Time>& delay = scenario_.network.reroute_after;
    if (!delay || outage.rate != 0) return;
    sequels.emplace_back(changed + *delay, [&fabric, &outage, up] { fabric.repair_routes(outage, up); });
  };
  repair_routes(0, false);
  if (outage.duration != sim::kNever) {
    sequels.emplace_back(outage.duration, change(true));
    repair_routes(outage.duration, true);
  }
  Fault fault{&where, change(false)};
  if (outage.after) {
    triggered_.emplace_back(*this, *outage.after, std::move(fault), std::move(sequels));
  } else {
    waiting_.emplace(outage.at, std::move(fault));
    add_sequels(outage.at, sequels);
  }
}

void TimedFaults::plan_on_host(const scenarios::TimedFault& fault, fabric::NodeId host, Action strike) {
  Fault planned{&fault.where, std::move(strike)};
  if (fault.after) {
    triggered_.emplace_back(*this, *fault.after, std::move(planned), Sequels()).victim = host;
  } else {
    waiting_.emplace(fault.at, std::move(planned));
  }
}

void TimedFaults::add_sequels(sim::Time start, const Sequels& sequels) {
  for (const auto& [delay, action] : sequels) waiting_.emplace(start + delay, Fault{nullptr, action});
}

// A host stops as soon as it has sent its own packet. Any other fault lets the packet end its journey first.
void TimedFaults::sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) {
  std::erase_if(counting_, [this, &sent](Triggered* waiter) {
    if (!waiter->trigger.pattern.matches(sent) || ++waiter->matches < waiter->trigger.nth) return false;
    if (waiter->victim == sent.from) {
      waiter->timer.set(std::max(queue_.now(), sent.time));
    } else {
      in_flight_.emplace(sent.serial, waiter);
    }
    return true;
  });
}

void TimedFaults::arrived(const fabric::Cargo& cargo, fabric::NodeId /*node*/, sim::Time time) {
  strike_after(cargo.serial, time);
}

void TimedFaults::lost(std::uint64_t serial, const fabric::Loss& /*loss*/) {
  strike_after(serial, queue_.now());
}

void TimedFaults::strike_after(std::uint64_t serial, sim::Time time) {
  const auto [first, end] = in_flight_.equal_range(serial);
  for (auto entry = first; entry != end; ++entry) entry->second->timer.set(std::max(queue_.now(), time));
  in_flight_.erase(first, end);
}

sim::Time TimedFaults::horizon() {
  if (delays_of_sequels_.empty()) return sim::kNever;
  const sim::Time earliest_strike = std::max(queue_.now(), queue_.next_due());
  return earliest_strike + std::min(*delays_of_sequels_.begin(), sim::kNever - earliest_strike);
}

void TimedFaults::arm_next() {
  if (!empty()) timer_.set(std::max(queue_.now(), next()));
}

void TimedFaults::note_missed(scenarios::RunResult& result) const {
  for (const auto& [time, fault] : waiting_) {
    if (fault.where != nullptr)
      note_missed_fault(scenario_, *fault.where, "the run was over before this fault's time", result);
  }
  for (const Triggered& waiter : triggered_) {
    if (waiter.has_struck) continue;
    std::string why = "the packet that this fault comes after was still on its way when the run was over";
    if (waiter.matches == 0) {
      why = "this fault never struck, since no packet matched its 'after'";
    } else if (waiter.matches < waiter.trigger.nth) {
      why = fmt::format("this fault never struck, since its 'after' has nth {} and only {} matched",
                        waiter.trigger.nth, waiter.matches);
    }
    note_missed_fault(scenario_, *waiter.fault.where, std::move(why), result);
  }
}

}  // namespace rdmasim::backends
