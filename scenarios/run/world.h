#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "scenarios/backend.h"
#include "scenarios/run/disk.h"
#include "scenarios/run/journal.h"
#include "scenarios/run/transport_traits.h"
#include "scenarios/run/verifier.h"
#include "scenarios/scenario.h"
#include "sim/random.h"

namespace rdmasim::scenarios {

// What all steps and flows of a run share.
struct World {
  World(const Scenario& loaded, Backend& on, std::uint64_t run_seed)
      : scenario(loaded),
        backend(on),
        journal(on.journal(0)),
        zones(on.zones()),
        queue(zones.control()),
        seed(run_seed),
        transport(traits_of(loaded.network)),
        verifier(on.verifier(0)) {}
  // The world as the hosts of one zone see it.
  World(const World& whole, sim::ZoneId zone)
      : scenario(whole.scenario),
        backend(whole.backend),
        journal(backend.journal(zone)),
        zones(whole.zones),
        queue(zones.queue(zone)),
        seed(whole.seed),
        transport(whole.transport),
        verifier(backend.verifier(zone)) {}

  const Scenario& scenario;
  Backend& backend;
  Journal& journal;
  sim::Zones& zones;
  sim::EventQueue& queue;
  std::uint64_t seed;
  const TransportTraits& transport;
  Verifier& verifier;
  // This is set once a CQ has overrun, or raw commands have bypassed a driver.
  bool requests_may_vanish = false;
  std::map<fabric::NodeId, Disk> disks;
  std::map<fabric::NodeId, std::uint64_t> nvme_commands_served;  // on I/O queues, by target

  sim::Random random(fabric::NodeId host, std::string_view purpose) const {
    return {seed, scenario.name_of(host), purpose};
  }

  // Null if the host is no NVMe target.
  Disk* disk_of(fabric::NodeId host) {
    const std::optional<nvme::TargetConfig>& target = scenario.hosts[host].nvme_target;
    if (!target) return nullptr;
    const fabric::NodeId first = target->shares_subsystem_with.value_or(host);
    return &disks.try_emplace(first, target->namespace_size, scenario.hosts[host].is_foreign).first->second;
  }
};

// Something that is not done when a run ends.
struct Waiting {
  Location where;
  std::string what;
};

}  // namespace rdmasim::scenarios
