#pragma once

#include <string_view>

#include "models/fabric/tap.h"
#include "sim/invariant.h"
#include "traces/reading/decoder.h"

namespace rdmasim::analysis {

// Shows a run's packets as they would be read from a capture at every sender.
class DecodingTap : public fabric::Tap, sim::Pinned {
 public:
  void sent(const fabric::SentPacket& sent, std::string_view fault_note) final {
    decoder_.take(sent, fault_note);
  }

 private:
  virtual void take(const traces::Captured& item) = 0;

  traces::Decoder decoder_{[this](const traces::Captured& item) { take(item); }};
};

}  // namespace rdmasim::analysis
