#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "sim/invariant.h"

namespace rdmasim::sim {

// Threads that work through the same few items, in thousands of short rounds. Each thread starts with items
// of its own, which thus stay in its cache, and then helps the others.
//
// A round waits for its items and not for its threads, so more threads than cores do little harm.
class Team : Pinned {
 public:
  using Work = std::function<void(std::size_t item)>;

  // The thread that calls run() counts as one of `threads`.
  Team(unsigned threads, std::size_t items);
  ~Team();

  // Calls `work` once for each item. If any call throws, this throws what the first such item threw.
  void run(const Work& work);

 private:
  struct alignas(64) Item {
    std::atomic<std::uint32_t> last_round = 0;  // in which some thread has claimed it
    std::exception_ptr failure;
  };

  void serve(unsigned member);
  void take_part(unsigned member, std::uint32_t round);
  bool try_item(std::size_t index, std::uint32_t round);

  unsigned threads_;
  std::vector<Item> items_;
  const Work* work_ = nullptr;
  std::atomic<bool> is_dismissed_ = false;
  std::atomic<bool> has_failed_ = false;
  alignas(64) std::atomic<std::uint32_t> round_ = 0;
  alignas(64) std::atomic<std::uint32_t> items_left_ = 0;
  std::vector<std::thread> helpers_;
};

}  // namespace rdmasim::sim
