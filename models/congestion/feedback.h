#pragma once

#include <cstdint>

#include "models/wire/own_headers.h"
#include "sim/time.h"

namespace rdmasim::congestion {

// What a requester has learned of its packets. Bytes are those of payload.
struct Feedback {
  // kLost means that a timer has given up on the packet.
  enum class Kind : std::uint8_t { kAcknowledged, kTrimmed, kLost };

  Kind kind = Kind::kAcknowledged;
  std::uint64_t bytes = 0;      // that this is news of
  std::uint64_t in_flight = 0;  // without those
  // These count packets from the start of the connection. A round trip is over once `acknowledged` passes
  // the value that `sent` had when it began.
  std::uint64_t acknowledged = 0;
  std::uint64_t sent = 0;
  bool is_marked = false;
  const wire::Telemetry* telemetry = nullptr;

  // Only selective ACKs tell these three.
  sim::Time round_trip = 0;   // 0 if it is not known
  std::uint16_t entropy = 0;  // the packet's UDP source port; 0 if it is not known
  bool was_at_last_hop = false;
};

}  // namespace rdmasim::congestion
