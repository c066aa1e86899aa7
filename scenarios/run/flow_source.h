#pragma once

#include <cstdint>
#include <optional>
#include <queue>
#include <vector>

#include "scenarios/scenario.h"
#include "sim/random.h"

namespace rdmasim::scenarios {

// Hands out a scenario's flows, and draws its Poisson arrivals only as they are asked for.
class FlowSource {
 public:
  // The scenario's listed flows count from 0, and the drawn ones follow in the order of their starts.
  struct Numbered {
    std::size_t number = 0;
    Flow flow;
  };

  FlowSource(const Scenario& scenario, std::uint64_t seed);

  // Call this first. It takes the flows numbered below `count`, and those that wait for one another.
  std::vector<Numbered> take_first(std::size_t count);
  // These give the other flows in the order of their starts. The time is kNever if none is left.
  sim::Time next_start() const;
  Numbered take_next();
  // Takes the listed flows that are left, and draws no more.
  std::vector<Numbered> take_listed();

 private:
  // One host's arrivals from one entry of `traffic`.
  struct Stream {
    const Arrivals* arrivals = nullptr;
    Arrivals::Source source;
    sim::Random random;
    sim::Time elapsed = 0;
  };
  using NextStart = std::pair<sim::Time, std::size_t>;  // of a stream, with its index

  void draw_next_start(std::size_t index);
  Numbered draw_flow();

  const std::vector<Flow>& listed_;
  std::vector<std::size_t> listed_left_;  // the one that starts first is last
  std::vector<Stream> streams_;
  std::priority_queue<NextStart, std::vector<NextStart>, std::greater<>> next_starts_;
  std::size_t next_number_;
};

}  // namespace rdmasim::scenarios
