#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace rdmasim::cli {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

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
