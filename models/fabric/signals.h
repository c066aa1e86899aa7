#pragma once

#include <cstdint>

#include "models/fabric/config.h"
#include "models/fabric/frame.h"
#include "sim/random.h"

// The ways in which a switch changes a packet to tell its ends of congestion.
namespace rdmasim::fabric {

// Marks a packet that leaves with so many bytes behind it, by chance. Returns whether the mark is new.
bool consider_marking(const Frame& frame, const Marking& marking, std::uint64_t behind, sim::Random& random);

// What a port reports of itself as a frame leaves.
struct PortLoad {
  LinkEnd place;
  sim::Time now = 0;
  sim::Time busy = 0;   // since the run began
  sim::Time queue = 0;  // how long what waits will take
};
// Adds a record if the packet has a place for telemetry.
void add_telemetry(const Frame& frame, const PortLoad& load);

// Returns the frame with its payload cut off, in the control lane; or nothing if it cannot be trimmed.
std::optional<Frame> trimmed(Frame frame, bool is_last_hop);

}  // namespace rdmasim::fabric
