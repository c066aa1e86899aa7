#include "cli/progress.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>

namespace rdmasim::cli {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr int kStopSignals[] = {SIGINT, SIGTERM, SIGHUP};
constexpr const char* kClearLine = "\r\x1b[K";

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

int InterruptGuard::caught() {
  return caught_signal;
}

Exit exit_by_signal() {
  return static_cast<Exit>(static_cast<int>(Exit::kSignalled) + InterruptGuard::caught());
}

unsigned thread_count(unsigned asked) {
  cpu_set_t cores;
  if (asked > 0) return asked;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

ProgressLine::ProgressLine()
    : on_terminal_(isatty(STDERR_FILENO) != 0), next_(steady_clock::now() + milliseconds(500)) {}

ProgressLine::~ProgressLine() {
  if (shown_) std::fputs(kClearLine, stderr);
}

void ProgressLine::update(const backends::Progress& progress) {
  if (!on_terminal_) return;
  update(fmt::format("{:.6f} s simulated, {} packets, {:.1f} MB delivered",
                     static_cast<double>(progress.now) / sim::kSecond, progress.packets_sent,
                     static_cast<double>(progress.bytes_delivered) / 1e6));
}

void ProgressLine::update(std::string_view text) {
  if (!on_terminal_ || steady_clock::now() < next_) return;
  next_ = steady_clock::now() + milliseconds(200);
  shown_ = true;
  std::fputs(fmt::format("{}{}", kClearLine, text).c_str(), stderr);
}

}  // namespace rdmasim::cli
