#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "models/fabric/topology.h"
#include "scenarios/yaml/location.h"

namespace rdmasim::scenarios {

// A schedule in the GOAL language: for each rank, a graph of sends, receives and computations. All that one
// rank sends to another goes over one flow.
struct GoalSchedule {
  static constexpr std::uint32_t kAny = UINT32_MAX;  // as a receive's rank or tag
  // A larger send is made of several messages.
  static constexpr std::uint32_t kLargestPiece = 1U << 30;

  struct Operation {
    enum class Kind : std::uint8_t { kSend, kReceive, kCompute };

    Kind kind = Kind::kCompute;
    std::uint32_t line = 0;
    std::uint64_t amount = 0;  // in bytes or picoseconds
    std::uint32_t peer = 0;
    std::uint32_t tag = 0;
    std::uint32_t cpu = 0;
    std::uint32_t flow = 0;  // of a send to another rank, counted from the job's first
    std::uint32_t prerequisites = 0;
  };

  // Both are indices among the rank's operations.
  struct Dependency {
    std::uint32_t earlier = 0;
    std::uint32_t later = 0;
    bool needs_only_start = false;
  };

  struct Rank {
    fabric::NodeId host = 0;
    std::vector<Operation> operations;
    std::vector<Dependency> dependencies;  // sorted by `earlier`

    std::span<const Dependency> waiting_for(std::uint32_t operation) const {
      return {std::ranges::lower_bound(dependencies, operation, {}, &Dependency::earlier),
              std::ranges::upper_bound(dependencies, operation, {}, &Dependency::earlier)};
    }
  };

  // The ranks at the ends of a flow.
  struct Pair {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
  };

  Location where(const Operation& operation) const { return {file.source, operation.line, 1}; }

  Location file;
  std::vector<Rank> ranks;
  std::vector<Pair> pairs;  // by flow
};

}  // namespace rdmasim::scenarios
