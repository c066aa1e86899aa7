#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/wire/stream_frame.h"

namespace rdmasim::traces {

// Picks FPDUs out of one direction of a stream that cannot be followed: its start, or some of its bytes, are
// not in the capture. It goes by what headers look like, so what it finds is shown and never judged.
class FpduSkimmer {
 public:
  // Whether a segment without markers is, beyond reasonable chance, made of FPDUs.
  static bool is_convincing(const base::Payload& data, std::uint64_t captured);

  // With markers, their place follows from where the first FPDU began.
  void expect_markers(std::uint32_t first_sequence) { first_marker_sequence_ = first_sequence; }
  // The FPDUs that start in the segment. What lies beyond it reads as zeros.
  std::vector<wire::StreamFrame> skim(std::uint32_t sequence, const base::Payload& data,
                                      std::uint64_t captured);

 private:
  std::optional<std::uint32_t> first_marker_sequence_;
  std::optional<std::uint32_t> next_fpdu_;
  bool is_within_message_ = false;
};

}  // namespace rdmasim::traces
