#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <queue>
#include <utility>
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

  // Call this first. It takes the flows numbered below `count`, and those that follow one another, but never
  // a part of a scheduled job. Of the rest, it holds back the listed flows that are marked as `waiting`, and
  // the arrivals of jobs that wait for others.
  std::vector<Numbered> take_first(std::size_t count, const std::vector<bool>& waiting);
  // These give the other flows in the order of their starts. The time is kNever if none is left.
  sim::Time next_start() const;
  Numbered take_next();
  // Takes the listed flows that are left, and draws no more.
  std::vector<Numbered> take_listed();

  // These let go of what is held back, with a new start, or give it up.
  bool holds_any() const { return held_count_ > 0 || !held_streams_.empty(); }
  void release(std::size_t number, sim::Time start);
  void drop(std::size_t number);
  void release_arrivals(JobId job, const std::function<sim::Time(sim::Time start)>& new_start);
  void drop_arrivals(JobId job) { held_streams_.erase(job); }
  // Returns the job of each of the scenario's Arrivals whose last flow has been taken since the last call.
  std::vector<JobId> take_exhausted() { return std::exchange(exhausted_, {}); }

 private:
  // One host's arrivals from one entry of `traffic`.
  struct Stream {
    const Arrivals* arrivals = nullptr;
    Arrivals::Source source;
    sim::Random random;
    sim::Time start = 0;
    sim::Time elapsed = 0;
  };
  using NextStart = std::pair<sim::Time, std::size_t>;  // with a stream's index or a flow's number
  using Starts = std::priority_queue<NextStart, std::vector<NextStart>, std::greater<>>;

  void draw_next_start(std::size_t index);
  Numbered draw_flow();
  bool is_in_first(std::size_t number, std::size_t count) const;
  NextStart next_listed() const;

  const Scenario& scenario_;
  const std::vector<Flow>& listed_;
  std::vector<std::size_t> listed_left_;  // the one that starts first is last
  std::vector<Stream> streams_;
  Starts next_starts_;
  std::vector<std::size_t> open_streams_;  // how many each of the Arrivals has
  std::vector<JobId> exhausted_;
  std::vector<bool> is_held_;  // by number
  std::size_t held_count_ = 0;
  Starts released_;
  std::map<JobId, std::vector<std::size_t>> held_streams_;
  std::size_t next_number_;
};

}  // namespace rdmasim::scenarios
