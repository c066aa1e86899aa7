#pragma once

#include <cstdint>
#include <string_view>

#include "sim/hash.h"

namespace rdmasim::sim {

// A SplitMix64 stream that depends only on the seed, its owner's name and its purpose, so that adding or
// removing another owner leaves its draws alone.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view owner, std::string_view purpose);

  std::uint64_t next() { return mix(state_ += kGoldenGamma); }

  // Uniform in [0, bound); `bound` must not be 0.
  std::uint64_t below(std::uint64_t bound);

  bool chance(double probability);

 private:
  std::uint64_t state_;
};

}  // namespace rdmasim::sim
