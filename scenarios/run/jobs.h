#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "scenarios/run/world.h"
#include "sim/signal.h"

namespace rdmasim::scenarios {

// Follows the scenario's jobs, and says when one that waits for others has its turn. It acts on the zones'
// control queue.
//
// A job has parts: its flows, Poisson arrivals, storms, NVMe initiators and GOAL ranks. It succeeds when the
// last of them has, and fails with the first that fails.
class Jobs : sim::Pinned {
 public:
  // When the jobs that it waits for had all ended. It is empty if one of them failed, so that it is starved.
  using Turn = std::optional<sim::Time>;

  struct Span {
    sim::Time start = sim::kNever;
    sim::Time end = 0;
  };

  explicit Jobs(World& world);

  // The listener hears of each job that has an `after`, and must not call back.
  void on_turn(std::function<void(JobId, Turn)> listener) { listener_ = std::move(listener); }
  // For a job without an `after`, this is 0 at once.
  sim::Task<Turn> turn_of(JobId id);
  sim::Task<> end_of(JobId id);

  // The scenario's parts are counted from the beginning, and only drawn flows need to be added.
  void add_part(JobId id) { ++states_[id].parts_left; }
  void note_success(JobId id, Span span);
  void note_failure(JobId id);

  // Writes the outcomes into the result. Their starts count from `origin`.
  void close(sim::Time origin);

 private:
  using Outcome = RunResult::JobOutcome;

  struct State {
    std::string_view outcome = Outcome::kUnfinished;
    std::size_t parts_left = 0;
    std::size_t prerequisites_left = 0;
    sim::Time turn = 0;
    Span span;
    std::vector<JobId> waiters;

    bool has_ended() const { return outcome != Outcome::kUnfinished; }
    bool is_starved() const { return outcome == RunResult::FlowOutcome::kStarved; }
  };

  void end(JobId first, std::string_view outcome);
  void announce(JobId id, Turn turn);

  World& world_;
  std::vector<State> states_;
  std::function<void(JobId, Turn)> listener_;
  sim::KeyedSignal<JobId> news_;
};

}  // namespace rdmasim::scenarios
