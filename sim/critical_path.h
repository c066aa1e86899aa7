#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace rdmasim::sim {

// Counts how far the windows of a divided run could be shared among threads. Events stand for time.
struct CriticalPath {
  static constexpr std::array<unsigned, 3> kThreads = {2, 16, 64};

  std::uint64_t windows = 0;
  std::uint64_t events = 0;
  // For each number of threads, the events of each window's busiest thread, summed.
  std::array<std::uint64_t, kThreads.size()> lengths{};

  // As in a real run, each zone goes to the thread that is free first.
  void add_window(std::span<const std::uint64_t> events_of_zones) {
    ++windows;
    for (const std::uint64_t count : events_of_zones) events += count;
    for (std::size_t i = 0; i < kThreads.size(); ++i) {
      std::array<std::uint64_t, kThreads.back()> all_loads{};
      const std::span loads(all_loads.data(), std::min<std::size_t>(kThreads[i], events_of_zones.size()));
      for (const std::uint64_t count : events_of_zones) *std::ranges::min_element(loads) += count;
      if (!loads.empty()) lengths[i] += std::ranges::max(loads);
    }
  }
};

}  // namespace rdmasim::sim
