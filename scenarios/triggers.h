#pragma once

#include <cstdint>
#include <vector>

namespace rdmasim::scenarios {

// Flows that start one another, as in htsim. A flow fires triggers when it is done, and a trigger starts each
// of its flows once it has been fired often enough. Flows are counted from their job's first.
struct Triggers {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Waiter {
    std::uint32_t flow = 0;
    std::uint32_t firings = 1;  // that it needs
  };

  struct Trigger {
    std::vector<Waiter> waiters;  // sorted by `firings`
    std::uint32_t sources = 0;    // how often it is fired if all flows succeed
  };

  struct Role {
    bool waits = false;
    std::uint32_t on_completion = kNone;
    std::uint32_t on_arrival = kNone;
  };

  std::vector<Trigger> triggers;
  std::vector<Role> roles;  // by flow
};

// Follows the triggers through a run. Each call returns the flows whose fate it has decided.
class TriggerState {
 public:
  enum class Moment : std::uint8_t { kCompletion, kArrival };

  explicit TriggerState(const Triggers& plan);

  // The flow has reached that moment, and the returned flows may start.
  std::vector<std::uint32_t> note_reached(std::uint32_t flow, Moment moment);
  // The flow has failed, and the returned flows can never start.
  std::vector<std::uint32_t> note_failed(std::uint32_t flow);

 private:
  // The waiters from `first` up to `end` are undecided.
  struct Progress {
    std::uint32_t fired = 0;
    std::uint32_t possible = 0;
    std::size_t first = 0;
    std::size_t end = 0;
  };

  // Returns the trigger only the first time that it is asked for, and kNone after that.
  std::uint32_t take_trigger(std::uint32_t flow, Moment moment);

  const Triggers& plan_;
  std::vector<Triggers::Role> roles_;
  std::vector<Progress> progress_;
};

}  // namespace rdmasim::scenarios
