#pragma once

#include <cstdint>
#include <vector>

#include "models/fabric/fabric.h"
#include "scenarios/run/journal.h"
#include "scenarios/scenario.h"

namespace rdmasim::backends {

// Records the watched ports from the first post on. It pauses the queue to read them and schedules nothing,
// so it does not change the run. When the series is full, neighbouring samples merge and the interval
// doubles.
class Sampler {
 public:
  // `has_posted` tells whether any host has posted a request.
  Sampler(const scenarios::Watch& watch, sim::Zones& zones, fabric::Fabric& fabric,
          scenarios::RunResult::Series& series, std::function<bool()> has_posted);

  // Works like EventQueue::run.
  std::uint64_t run(sim::Time limit, std::uint64_t budget);

 private:
  using Series = scenarios::RunResult::Series;

  // Parallel links count as one.
  struct Watched {
    std::vector<fabric::Port*> ports;
    fabric::Reading at_last_sample;
    std::uint64_t deepest = 0;
  };

  static fabric::Reading read(const Watched& watched);
  void begin();
  void look();
  void merge_neighbours();

  sim::Time duration_;
  sim::Zones& zones_;
  std::function<bool()> has_posted_;
  Series& series_;
  std::vector<Watched> watched_;
  bool has_begun_ = false;
  sim::Time next_look_ = sim::kNever;
  unsigned looks_ = 0;
};

}  // namespace rdmasim::backends
