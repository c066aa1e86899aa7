#pragma once

#include <cstdint>

#include "sim/time.h"

namespace rdmasim::congestion {

// What limits a QP's sending at one moment.
struct Reading {
  std::uint64_t rate = 0;    // in bits per second; the link's if nothing paces the QP
  std::uint64_t window = 0;  // in bytes; 0 if there is none
  sim::Time round_trip = 0;  // the latest that was measured; 0 if none was
};

}  // namespace rdmasim::congestion
