#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "backends/sim/machine.h"
#include "models/fabric/fabric.h"
#include "scenarios/result.h"
#include "scenarios/scenario.h"

namespace rdmasim::backends {

// Records the watched ports and flows, from the end of the warm-up on. It schedules nothing, so it does not
// change the run. When the series is full, neighbouring samples merge, and readings are taken half as often
// and count twice as much.
//
// An undivided run is paused for each reading. A divided one is read only between its windows: within a
// window, totals are interpolated, and queues and QPs count as they are at its end.
class Sampler : sim::Pinned {
 public:
  // `has_posted` tells whether any host has posted a request.
  Sampler(const scenarios::Scenario& scenario, sim::Zones& zones, fabric::Fabric& fabric,
          const std::vector<std::unique_ptr<Machine>>& hosts, std::function<bool()> has_posted);

  // Works like EventQueue::run.
  std::uint64_t run(sim::Time limit, std::uint64_t budget);
  // Puts what was recorded into the result. Call it once, at the end.
  void finish(scenarios::RunResult& result);

 private:
  using Series = scenarios::Series;

  // Parallel links count as one port.
  struct PortTally {
    std::vector<fabric::Port*> links;
    fabric::Reading now;
    fabric::Reading before_window;
    fabric::Reading at_start;
    fabric::Reading at_last_sample;
    fabric::Reading at_end_of_span;
    Series::PortSample sample;  // the one in progress
    Series::PortSample whole;

    fabric::Reading read() const;
  };

  void note_first_post(sim::Time time);
  void before_window(sim::Time start, sim::Time end);
  void look_within_window();
  void read_ports();
  void begin();
  void look();
  void look_at_port(std::size_t index, bool is_in_span, bool ends_sample);
  void look_at_flow(std::size_t index, bool is_in_span, bool ends_sample);
  void merge_neighbours();
  std::uint64_t weight() const;

  const scenarios::Scenario& scenario_;
  sim::Zones& zones_;
  const std::vector<std::unique_ptr<Machine>>& hosts_;
  std::function<bool()> has_posted_;
  Series series_;
  std::vector<PortTally> ports_;
  std::vector<Series::FlowSample> flow_samples_;  // those in progress
  sim::Time window_start_ = 0;                    // of the latest window
  sim::Time window_end_ = 0;
  bool has_seen_post_ = false;
  bool has_begun_ = false;
  sim::Time next_look_ = sim::kNever;
  unsigned looks_ = 0;
  std::size_t samples_ = 0;
};

}  // namespace rdmasim::backends
