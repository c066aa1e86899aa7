#pragma once

#include "cli/commands.h"
#include "sim/invariant.h"

namespace rdmasim::cli {

// While it lives, Ctrl-C and the like are noted and do not end the process, so that a run can stop in good
// order.
class InterruptGuard : sim::Pinned {
 public:
  InterruptGuard();
  ~InterruptGuard();

  static bool none_caught();
};

// The status for the signal that was caught.
Exit exit_by_signal();

}  // namespace rdmasim::cli
