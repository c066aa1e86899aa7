#pragma once

#include <memory>
#include <vector>

#include "backends/sim/machine.h"
#include "backends/sim/referee.h"
#include "scenarios/run/data_check.h"

namespace rdmasim::backends {

// What records and judges the hosts of one zone. The run's result is that of the first zone's journal, into
// which the others are merged at the end.
struct Zone : sim::Pinned {
  Zone(const scenarios::Scenario& scenario, std::uint64_t seed, sim::Zones& zones, sim::ZoneId id,
       fabric::Fabric& fabric, const std::vector<std::unique_ptr<Zone>>& all,
       const std::vector<scenarios::DataCheck*>& data_checks, Probe* probe)
      : journal(zones.queue(id)),
        data_check(scenario, journal, {&zones, id, &data_checks}),
        referee(zones.queue(id), journal),
        around{scenario, seed, zones.queue(id), fabric, journal, referee, timelines, probe, id} {
    fabric.add_tap(referee, id);
    if (!zones.is_divided()) return;
    journal.judge().note_frames_unordered();
    around.tell_other_zones_of_reset = [&zones, &all, id](fabric::NodeId host) {
      for (sim::ZoneId other = 0; other < zones.count(); ++other) {
        traces::CmRules& rules = all[other]->journal.judge().cm();
        zones.tell(id, other, [&rules, host] { rules.note_reset_elsewhere(host); });
      }
    };
  }

  scenarios::Journal journal;
  scenarios::DataCheck data_check;
  Referee referee;
  std::vector<traces::Timeline*> timelines;
  Surroundings around;
  std::vector<fabric::NodeId> hosts;
};

}  // namespace rdmasim::backends
