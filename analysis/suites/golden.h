#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/outline/outline.h"
#include "scenarios/result.h"

// A golden trace is a run's outline, completions and events as text, a line each.
namespace rdmasim::analysis {

std::string golden_text(const Outline& outline, const scenarios::RunResult& result);

struct GoldenDifference {
  std::size_t line = 0;  // in the stored trace; 0 if that has nothing there
  std::string message;
};

// Lines are compared in order within each lane, so that a change of timing alone is no difference. Throws
// InputError if the stored text is no golden trace.
std::optional<GoldenDifference> compare_golden(std::string_view stored, const std::string& path,
                                               std::string_view fresh);

}  // namespace rdmasim::analysis
