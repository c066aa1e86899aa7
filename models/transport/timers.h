#pragma once

#include <array>
#include <cstdint>

#include "sim/time.h"

namespace rdmasim::transport {

// InfiniBand gives timeouts as exponents: 4.096 us x 2^n.
constexpr sim::Time exponent_time(unsigned exponent) {
  return 4096 * sim::kNanosecond << exponent;
}

// The RNR retry count that sets no limit.
inline constexpr std::uint8_t kRnrRetryForEver = 7;

constexpr sim::Time rnr_wait(unsigned code) {
  constexpr std::array<std::int32_t, 32> kTensOfMicroseconds = {
      65536, 1,   2,   3,   4,    6,    8,    12,   16,   24,   32,   48,    64,    96,    128,   192,
      256,   384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152};
  return 10 * sim::kMicrosecond * kTensOfMicroseconds[code % 32];
}

}  // namespace rdmasim::transport
