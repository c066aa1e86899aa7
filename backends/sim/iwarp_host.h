#pragma once

#include <cstdint>
#include <list>

#include "backends/sim/machine.h"
#include "backends/sim/shortcut.h"
#include "models/rnic/rnic_cm.h"
#include "models/verbs/verbs.h"
#include "scenarios/run/stream_pairing.h"

namespace rdmasim::backends {

// An iWARP host: TCP, and an adapter on top of it.
class IwarpHost final : public Machine, private rnic::Monitor {
 public:
  IwarpHost(const Surroundings& around, fabric::NodeId id, Shortcut& shortcut);

  sim::Task<> bring_up() override { co_return; }
  void fail_device() override;
  void power_off() override;
  sim::Task<> power_on() override;
  scenarios::Application new_application(scenarios::Owner owner) override;

  void add_counters(scenarios::Metrics& metrics) override;
  std::uint64_t retransmits_of(std::uint32_t qpn) const override;
  base::Strikes strikes_of_request_fault(std::size_t index) const override {
    return request_faults_.strikes_of(index);
  }
  std::uint64_t most_resolutions(verbs::ResolutionStage stage) const override;

 private:
  // Adds what only a simulated adapter can do.
  class Pairing final : public scenarios::StreamPairing {
   public:
    Pairing(sim::EventQueue& queue, verbs::Verbs& verbs, rnic::RnicCm& cm, scenarios::Owner owner)
        : StreamPairing(queue, verbs, cm, owner), rnic_cm_(cm) {}

    void set_instant(bool is_instant) override {
      rnic_cm_.set_instant(is_instant);
      if (!is_instant) give_up_joining();
    }
    bool is_idle(std::uint32_t qpn) const override { return rnic_cm_.is_idle(id_of(qpn)); }

   private:
    rnic::RnicCm& rnic_cm_;
  };

  struct Program {
    Program(rnic::Device& device, scenarios::Owner owner)
        : provider(device),
          verbs(provider, device.queue),
          cm(device, provider),
          pairing_cm(device, provider),
          pairing(device.queue, verbs, pairing_cm, owner) {}

    rnic::RnicProvider provider;
    verbs::Verbs verbs;
    rnic::RnicCm cm;
    rnic::RnicCm pairing_cm;
    Pairing pairing;
  };

  // Everything that a crash destroys. It is switched off but not freed, since flows may still point to it.
  struct Life {
    Life(IwarpHost& host, std::size_t number);

    rnic::Device device;
    std::list<Program> programs;
  };

  void completed(const verbs::WorkCompletion& completion) override;
  void qp_failed() override { ++qp_errors_; }
  void qp_changed(std::uint32_t qpn, verbs::QpState state) override {
    if (shows(traces::Inside::kState)) note_state(qpn, state);
  }
  void stream_opened(std::uint32_t qpn, std::uint16_t local_port) override {
    judge().stream_opened({id(), qpn}, local_port);
  }

  rnic::TcpHost tcp_;
  transport::RequestFaults request_faults_;
  std::list<Life> lives_;
  std::uint64_t qp_errors_ = 0;
};

}  // namespace rdmasim::backends
