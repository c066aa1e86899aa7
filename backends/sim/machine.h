#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "backends/sim/referee.h"
#include "models/fabric/fabric.h"
#include "scenarios/backend.h"
#include "scenarios/run/journal.h"
#include "scenarios/scenario.h"
#include "traces/ladder.h"

namespace rdmasim::backends {

// What the hosts of a simulation share.
struct Surroundings {
  const scenarios::Scenario& scenario;
  std::uint64_t seed;
  sim::EventQueue& queue;
  fabric::Fabric& fabric;
  scenarios::Journal& journal;
  Referee& referee;
  traces::Ladder* ladder;
};

// A simulated host with an RDMA stack of any kind. It also writes what that does into the run's records.
class Machine : sim::Pinned {
 public:
  Machine(const Surroundings& around, fabric::NodeId id) : around_(around), id_(id) {}
  virtual ~Machine() = default;

  virtual sim::Task<> bring_up() = 0;
  virtual void power_off() = 0;
  virtual sim::Task<> power_on() = 0;
  virtual scenarios::Application new_application(scenarios::Owner owner) = 0;
  base::HostMemory& memory() { return memory_; }

  virtual void add_counters(scenarios::Metrics& metrics) = 0;
  virtual bool request_fault_has_hit(std::size_t index) const = 0;
  virtual bool resolution_fault_has_hit(std::size_t index) const = 0;

 protected:
  const Surroundings& around() const { return around_; }
  fabric::NodeId id() const { return id_; }
  const scenarios::Host& config() const { return around_.scenario.hosts[id_]; }
  traces::Judge& judge() { return around_.journal.judge(); }
  // Lives count boots.
  sim::Random random(std::string_view purpose, std::size_t life) const {
    return {around_.seed, around_.scenario.name_of(id_),
            std::string(purpose) + (life == 0 ? "" : " " + std::to_string(life))};
  }
  void note(std::string text) {
    if (around_.ladder != nullptr) around_.ladder->note(around_.queue.now(), id_, std::move(text));
  }
  bool shows(bool traces::Ladder::Options::*what) const {
    return around_.ladder != nullptr && around_.ladder->options().*what;
  }

 private:
  const Surroundings& around_;
  fabric::NodeId id_;
  base::HostMemory memory_;
};

}  // namespace rdmasim::backends
