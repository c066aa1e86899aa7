#pragma once

#include <cstdint>
#include <string>

#include "models/fabric/tap.h"

namespace rdmasim::traces {

// Kinds of things that happen inside a node. The first three are always shown.
enum class Inside : std::uint8_t {
  kIncident,  // a crash, a dead link, a timeout, or the recovery from one
  kFailure,   // a QP's first error, of which one cause can bring thousands
  kProgram,   // a program's start or good end
  kFirmware,
  kCompletion,
  kEvent,
  kState,
  kCall,
};

// Merges what happens inside hosts with the packets, in order of time.
class Timeline : public fabric::Tap {
 public:
  virtual bool shows(Inside what) const = 0;
  virtual void note(sim::Time time, fabric::NodeId host, Inside what, const std::string& text) = 0;
};

}  // namespace rdmasim::traces
