#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "scenarios/result.h"

namespace rdmasim::backends {

// The judges of a divided run know frames by their zones' numbers. This finds the numbers that those frames
// have in a capture. Keeping them all would cost every run, so a run that breaks a rule is played again.
class FrameNumbers {
 public:
  explicit FrameNumbers(std::vector<scenarios::RunResult::Violation>& violations);

  bool are_all_known() const { return unknown_ == 0; }
  void note(std::uint64_t in_zone, std::uint64_t in_run);
  // Rewrites the violations. A frame whose number is still unknown gets 0.
  void apply();

 private:
  std::vector<scenarios::RunResult::Violation>& violations_;
  std::map<std::uint64_t, std::uint64_t> numbers_;
  std::size_t unknown_ = 0;
};

}  // namespace rdmasim::backends
