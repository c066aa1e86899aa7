#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/wire/stream_frame.h"
#include "models/wire/terminate.h"

namespace rdmasim::iwarp {

struct ParsedFrame : wire::StreamFrame {
  std::optional<wire::TerminateCause> defect;
  std::string_view what_is_wrong;  // with a start frame
  // A frame without a defect has one of these, unless its ULPDU is too short for a DDP header.
  std::optional<wire::StartFrame> start;
  std::optional<wire::DdpSegment> segment;
};

// Finds the frames of one direction in its bytes, wherever those were cut. It stops at the first defect.
class MpaParser {
 public:
  // The stream starts with that key.
  explicit MpaParser(const wire::MpaKey& key) : key_(key) {}

  void push(const base::Payload& bytes) {
    if (!has_failed_) pending_.append(bytes);
  }
  // What follows the start frame waits for this.
  void begin_fpdus(wire::FpduFormat format) { format_ = format; }
  std::optional<ParsedFrame> next();

  bool is_between_frames() const { return pending_.empty(); }

 private:
  std::optional<ParsedFrame> next_start_frame();
  std::optional<ParsedFrame> next_fpdu();
  base::Payload take(std::uint64_t size);

  wire::MpaKey key_;
  base::Payload pending_;
  bool has_started_ = false;
  bool has_failed_ = false;
  std::optional<wire::FpduFormat> format_;
  std::uint64_t offset_ = 0;  // from the first FPDU
  bool is_within_message_ = false;
};

}  // namespace rdmasim::iwarp
