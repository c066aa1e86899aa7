#pragma once

#include <chrono>

#include "backends/sim/simulation.h"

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

// A line on standard error, if that is a terminal and the run takes more than a moment.
class ProgressLine : sim::Pinned {
 public:
  ProgressLine();
  ~ProgressLine();

  void update(const backends::Progress& progress);

 private:
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace rdmasim::cli
