#pragma once

#include <list>

#include "backends/verbs/device_run.h"
#include "backends/verbs/ledger_verifier.h"
#include "backends/verbs/real_cm.h"
#include "models/verbs/verbs.h"
#include "scenarios/backend.h"
#include "scenarios/run/stream_pairing.h"

namespace rdmasim::backends {

// Gives steps their applications and memory on a real device.
class DeviceBackend final : public scenarios::Backend, sim::Pinned {
 public:
  DeviceBackend(const scenarios::Scenario& scenario, const DeviceOptions& options);

  Site& site() { return site_; }
  // Polls the device once, and returns true if anything happened. `may_connect` holds connections back until
  // the other hosts are listening too.
  bool spin(bool may_connect);
  bool is_sending() const;
  bool has_seen_error() const;

  sim::Zones& zones() override { return zones_; }
  scenarios::Journal& journal(sim::ZoneId /*zone*/ = 0) override { return journal_; }
  bool is_local(fabric::NodeId host) const override { return only_host_.value_or(host) == host; }
  LedgerVerifier& verifier(sim::ZoneId /*zone*/ = 0) override { return verifier_; }
  bool numbers_qps_alike() const override { return false; }
  bool delivers_within_calls() const override { return true; }
  sim::Task<> start() override { co_return; }
  scenarios::Application new_application(fabric::NodeId host, scenarios::Owner owner) override;
  base::HostMemory& memory(fabric::NodeId /*host*/) override { return memory_; }
  const fabric::Directory& directory() override { return site_.directory; }
  std::uint32_t port_mtu(fabric::NodeId host) override { return site_.addresses[host].mtu; }

  // Scenarios that need these are refused before they start.
  scenarios::RawPorts& raw_ports(fabric::NodeId /*host*/) override { refused_earlier(); }
  scenarios::RawStreams& raw_streams(fabric::NodeId /*host*/) override { refused_earlier(); }
  void power_off(fabric::NodeId /*host*/) override { refused_earlier(); }
  sim::Task<> power_on(fabric::NodeId /*host*/) override { refused_earlier(); }

 private:
  struct Program {
    Program(Site& site, fabric::NodeId host, scenarios::Owner owner);

    RealProvider provider;
    verbs::Verbs verbs;
    RealCm cm;
    RealCm pairing_cm;
    std::unique_ptr<scenarios::Pairing> pairing;
  };

  [[noreturn]] static void refused_earlier() {
    throw std::logic_error("a real device was asked for what it cannot do");
  }

  sim::EventQueue queue_;
  sim::Zones zones_{queue_};
  std::optional<fabric::NodeId> only_host_;
  Site site_;
  base::HostMemory memory_;
  scenarios::Journal journal_;
  LedgerVerifier verifier_;
  std::list<Program> programs_;
  std::uint64_t news_ = 0;
};

}  // namespace rdmasim::backends
