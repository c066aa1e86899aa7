#pragma once

#include <cstdint>
#include <list>

#include "backends/sim/machine.h"
#include "models/driver/cm_channel.h"
#include "models/driver/mlx4_provider.h"
#include "models/hca/device.h"
#include "scenarios/run/pairing.h"

namespace rdmasim::backends {

// A RoCE or InfiniBand host: device, driver and CM.
class Host final : public Machine, private hca::Monitor, private driver::Monitor {
 public:
  Host(const Surroundings& around, fabric::NodeId id);

  sim::Task<> bring_up() override { return software().adapter.bring_up(); }
  void power_off() override;
  sim::Task<> power_on() override;
  scenarios::Application new_application(scenarios::Owner owner) override;
  void set_instant_commands(bool are_instant) override { software().adapter.set_instant(are_instant); }
  void fail_device() override;
  void administrator_restarted() override {
    if (is_on_) software().cm.subnet()->administrator_restarted();
  }

  void add_counters(scenarios::Metrics& metrics) override;
  void audit_leaks(bool had_raw_commands) override;
  bool may_wait_for_ever(std::uint32_t qpn) const override;
  std::uint64_t retransmits_of(std::uint32_t qpn) const override { return device_.retransmits_of(qpn); }
  std::optional<congestion::Reading> read_qp_towards(fabric::NodeId peer) const override {
    return device_.read_qp_towards(peer, around().fabric.directory());
  }
  base::Strikes strikes_of_command_fault(std::size_t index) const override {
    return device_.strikes_of_command_fault(index);
  }
  base::Strikes strikes_of_request_fault(std::size_t index) const override {
    return device_.board().request_faults.strikes_of(index);
  }
  std::uint64_t most_resolutions(verbs::ResolutionStage stage) const override;

 private:
  struct Program {
    Program(driver::CmService& service, scenarios::Owner its_owner)
        : owner(its_owner),
          provider(service.adapter(), owner != scenarios::Owner::kBackground),
          verbs(provider, service.queue()),
          cm(service, verbs),
          pairing(verbs) {}

    scenarios::Owner owner;

    driver::Mlx4Provider provider;
    verbs::Verbs verbs;
    driver::CmChannel cm;
    scenarios::DirectPairing pairing;
  };

  // Everything that a crash destroys. It is switched off but not freed, since flows may still point to it.
  struct Software {
    Software(Host& host, std::size_t life);

    driver::Adapter adapter;
    driver::CmService cm;
    std::list<Program> programs;
  };

  void cqe_written(const hca::Entry& entry) override;
  void eqe_written(const hca::Entry& entry) override;
  void command_done(const hca::Command& command, bool traced) override;
  void instant_command_done(const hca::Command& command) override { tell_judge(command); }
  void cqe_parsed(const hca::Entry& entry, std::uint32_t bytes_read) override;
  void mad_received() override { around().referee.mad_received(id()); }
  void request_reported() override { judge().cm().request_reported(); }
  void device_lost() override { note_device_reset(); }

  Software& software() { return lives_.back(); }

  driver::Platform platform() const;

  void add_to_digest(const hca::Entry& entry);
  void record_failure(const hca::Entry& entry);
  void watch_cm();
  void tell_judge(const hca::Command& command);
  void tell_of_ready_qp(std::uint32_t qpn);
  void watch_qp(std::uint32_t qpn);

  hca::Device device_;
  std::list<Software> lives_;
  bool is_on_ = true;
};

}  // namespace rdmasim::backends
