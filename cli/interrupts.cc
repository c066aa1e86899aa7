#include "cli/interrupts.h"

#include <atomic>
#include <csignal>

namespace rdmasim::cli {
namespace {

constexpr int kStopSignals[] = {SIGINT, SIGTERM, SIGHUP};

std::atomic<int> caught_signal = 0;

void note_signal(int number) {
  caught_signal = number;
}

}  // namespace

InterruptGuard::InterruptGuard() {
  for (const int number : kStopSignals) {
    // nohup asks that hang-ups be ignored.
    if (std::signal(number, note_signal) == SIG_IGN && number == SIGHUP) std::signal(number, SIG_IGN);
  }
}

InterruptGuard::~InterruptGuard() {
  for (const int number : kStopSignals) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

bool InterruptGuard::none_caught() {
  return caught_signal == 0;
}

Exit exit_by_signal() {
  return static_cast<Exit>(static_cast<int>(Exit::kSignalled) + caught_signal);
}

}  // namespace rdmasim::cli
