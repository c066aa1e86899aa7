// What an application saw of a run, in a form that two runs can be compared in.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/result.h"
#include "scenarios/scenario.h"

namespace rdmasim::analysis {

struct Item {
  std::string text;
  std::uint64_t time_ns = 0;  // 0 if it has no time
  // Only the text decides whether two items agree.
  std::string cause = {};  // of a failed step, such as the call that failed
  std::optional<std::uint8_t> vendor_err = {};
};

// Items are grouped by queue, such as "client: QP 1 send", and order matters only within a queue. QPs and IDs
// are numbered in the order their host made them.
using Observation = std::map<std::string, std::vector<Item>>;

Observation observe(const scenarios::Scenario& scenario, const scenarios::RunResult& result);

}  // namespace rdmasim::analysis
