#pragma once

#include <cstdint>

#include "models/driver/cm_service.h"
#include "models/driver/mlx4_verbs.h"
#include "models/hca/device.h"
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
  traces::Ladder* ladder;
};

// A simulated machine: memory, device, driver and CM. It also writes what they do into the run's records.
class Host final : private hca::Monitor, private driver::Monitor, sim::Pinned {
 public:
  Host(const Surroundings& around, fabric::NodeId id);

  sim::Task<> bring_up() { return adapter_.bring_up(); }

  base::HostMemory& memory() { return memory_; }
  scenarios::Application application() { return {step_verbs_, cm_, step_verbs_}; }
  driver::Verbs& traffic_verbs() { return traffic_verbs_; }
  hca::Device& device() { return device_; }

 private:
  void cqe_written(std::uint32_t cqn, const hca::Entry& entry) override;
  void eqe_written(const hca::Entry& entry) override;
  void command_done(const hca::Command& command, bool traced) override;
  void cqe_parsed(const hca::Entry& entry, std::uint32_t bytes_read) override;

  driver::Platform platform() const;
  void add_to_digest(const hca::Entry& entry);
  void record_failure(const hca::Entry& entry);
  void note(std::string text) { around_.ladder->note(around_.queue.now(), id_, std::move(text)); }
  bool shows(bool traces::Ladder::Options::*what) const {
    return around_.ladder != nullptr && around_.ladder->options().*what;
  }

  const Surroundings& around_;
  fabric::NodeId id_;
  const scenarios::Host& config_;
  base::HostMemory memory_;
  hca::Device device_;
  driver::Adapter adapter_;
  driver::Mlx4Verbs step_verbs_;
  driver::Mlx4Verbs traffic_verbs_;
  driver::CmService cm_;
};

}  // namespace rdmasim::backends
