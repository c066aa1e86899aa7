#pragma once

#include <chrono>
#include <string_view>

#include "backends/sim/simulation.h"
#include "cli/commands.h"

namespace rdmasim::cli {

// While it lives, Ctrl-C and the like are noted and do not end the process, so that a run can stop in good
// order.
class InterruptGuard : sim::Pinned {
 public:
  InterruptGuard();
  ~InterruptGuard();

  // The signal's number, or 0.
  static int caught();
};

Exit exit_by_signal();

// As many as asked for, or with 0 one for each core that the process may use.
unsigned thread_count(unsigned asked);

// A line on standard error, if that is a terminal and the run takes more than a moment.
class ProgressLine : sim::Pinned {
 public:
  ProgressLine();
  ~ProgressLine();

  void update(const backends::Progress& progress);
  void update(std::string_view text);

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace rdmasim::cli
