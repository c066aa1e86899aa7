#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <utility>

#include "backends/sim/referee.h"
#include "models/driver/cm_channel.h"
#include "models/driver/mlx4_verbs.h"
#include "models/fabric/fabric.h"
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
  Referee& referee;
  traces::Ladder* ladder;
};

// A simulated machine: memory, device, driver and CM. It also writes what they do into the run's records.
class Host final : private hca::Monitor, private driver::Monitor, sim::Pinned {
 public:
  Host(const Surroundings& around, fabric::NodeId id);

  sim::Task<> bring_up() { return software().adapter.bring_up(); }
  void power_off();
  sim::Task<> power_on();

  scenarios::Application new_application(scenarios::Owner owner);
  base::HostMemory& memory() { return memory_; }
  hca::Device& device() { return device_; }
  std::size_t cm_id_count() const { return is_on_ ? lives_.back().cm.id_count() : 0; }
  bool resolution_fault_has_hit(std::size_t index) const;

 private:
  struct Program {
    Program(driver::CmService& service, scenarios::Owner its_owner)
        : owner(its_owner),
          verbs(service.adapter(), owner != scenarios::Owner::kBackground),
          cm(service, verbs) {}

    scenarios::Owner owner;

    driver::Mlx4Verbs verbs;
    driver::CmChannel cm;
  };

  // All that a crash destroys. It is only switched off, since flows may still be holding on to it.
  struct Software {
    Software(Host& host, std::size_t life);

    driver::Adapter adapter;
    driver::CmService cm;
    std::list<Program> programs;
  };

  void cqe_written(std::uint32_t cqn, const hca::Entry& entry) override;
  void eqe_written(const hca::Entry& entry) override;
  void command_done(const hca::Command& command, bool traced) override;
  void cqe_parsed(const hca::Entry& entry, std::uint32_t bytes_read) override;
  void mad_received() override { around_.referee.mad_received(id_); }
  void request_reported() override { judge().request_reported(); }
  void device_lost() override { judge().device_reset(id_); }

  Software& software() { return lives_.back(); }
  traces::Judge& judge() { return around_.journal.judge(); }
  driver::Platform platform() const;
  sim::Random random(std::string_view purpose, std::size_t life) const;
  void add_to_digest(const hca::Entry& entry);
  void record_failure(const hca::Entry& entry);
  void note(std::string text) {
    if (around_.ladder != nullptr) around_.ladder->note(around_.queue.now(), id_, std::move(text));
  }
  bool shows(bool traces::Ladder::Options::*what) const {
    return around_.ladder != nullptr && around_.ladder->options().*what;
  }

  const Surroundings& around_;
  fabric::NodeId id_;
  const scenarios::Host& config_;
  base::HostMemory memory_;
  hca::Device device_;
  std::list<Software> lives_;
  bool is_on_ = true;
};

}  // namespace rdmasim::backends
