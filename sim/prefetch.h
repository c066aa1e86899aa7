#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace rdmasim::sim {

// Starts loading cache lines from an address, which may be null or lead past its object.
// g++ drops calls to a function that only prefetches, so this and any wrapper must be inlined.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t lines) {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t line = 0; line < lines; ++line) {
    __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(start) + line * kCacheLine));
  }
}

}  // namespace rdmasim::sim
