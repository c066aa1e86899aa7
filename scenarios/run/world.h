#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "scenarios/backend.h"
#include "scenarios/run/byte_ledger.h"
#include "scenarios/run/data_check.h"
#include "scenarios/run/disk.h"
#include "scenarios/run/journal.h"
#include "scenarios/scenario.h"
#include "sim/random.h"

namespace rdmasim::scenarios {

// What all steps and flows of a run share.
struct World {
  World(const Scenario& loaded, Backend& on, Journal& into, std::uint64_t run_seed)
      : scenario(loaded),
        backend(on),
        journal(into),
        queue(on.queue()),
        seed(run_seed),
        data_check(into,
                   std::any_of(loaded.hosts.begin(), loaded.hosts.end(),
                               [](const Host& host) { return host.is_outsider(); }),
                   loaded.network.iwarp) {
    if (on.has_real_memory()) ledger.emplace(into);
    // Changed bytes can leave an iWARP receiver waiting for ever, with all of them acknowledged.
    for (const fabric::PacketFault& fault : loaded.faults.packets) {
      if (loaded.network.iwarp && (fault.past_tcp || fault.action == fabric::PacketFault::Action::kRewrite))
        data_check.note_lost_completions();
    }
  }

  const Scenario& scenario;
  Backend& backend;
  Journal& journal;
  sim::EventQueue& queue;
  std::uint64_t seed;
  DataCheck data_check;
  std::optional<ByteLedger> ledger;  // takes its place where memory is real
  // A CQ has overrun, or raw commands have acted behind a driver's back.
  bool requests_may_vanish = false;
  std::deque<Region> regions;
  std::map<fabric::NodeId, Disk> disks;

  bool is_on_device() const { return ledger.has_value(); }

  sim::Random random(fabric::NodeId host, std::string_view purpose) const {
    return {seed, scenario.name_of(host), purpose};
  }

  Region& add_region(fabric::NodeId host, std::uint64_t size) {
    return regions.emplace_back(data_check, host, backend.memory(host), size);
  }
  // Null if the host is no NVMe target.
  Disk* disk_of(fabric::NodeId host) {
    const std::optional<nvme::TargetConfig>& target = scenario.hosts[host].nvme_target;
    return target ? &disks.try_emplace(host, target->namespace_size, scenario.hosts[host].is_foreign)
                         .first->second
                  : nullptr;
  }
};

// Something that is not done when a run ends.
struct Waiting {
  Location where;
  std::string what;
};

}  // namespace rdmasim::scenarios
