#pragma once

#include <cstdint>
#include <limits>

namespace rdmasim::sim {

// A point on the virtual clock, or a duration, in picoseconds. It spans 106 days.
using Time = std::int64_t;

inline constexpr Time kNanosecond = 1000;
inline constexpr Time kMicrosecond = 1000 * kNanosecond;
inline constexpr Time kMillisecond = 1000 * kMicrosecond;
inline constexpr Time kSecond = 1000 * kMillisecond;
inline constexpr Time kMinute = 60 * kSecond;
inline constexpr Time kNever = std::numeric_limits<Time>::max();

}  // namespace rdmasim::sim
