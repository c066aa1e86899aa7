#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace rdmasim::analysis {

// Calls work(0) to work(count - 1), each once, on up to `threads` threads. The first exception stops new
// work, and is thrown again here.
inline void run_in_parallel(std::size_t count, unsigned threads,
                            const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::once_flag failed;
  std::exception_ptr failure;
  const auto serve = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      std::call_once(failed, [&failure] { failure = std::current_exception(); });
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < std::min<std::size_t>(threads, count); ++i) {
      try {
        helpers.emplace_back(serve);
      } catch (const std::system_error&) {
        // The system grants no more threads, and fewer give the same results.
        break;
      }
    }
    serve();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace rdmasim::analysis
