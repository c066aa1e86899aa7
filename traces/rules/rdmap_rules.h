#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "models/wire/ddp.h"
#include "sim/fifo.h"
#include "traces/rules/finding.h"

namespace rdmasim::traces {

// The ddp.* and rdmap.* rules, for one end of a stream.
class RdmapRules {
 public:
  explicit RdmapRules(const Findings& report) : report_(&report) {}

  void peer_started(const wire::StartFrame& start, std::uint64_t frame);
  void sent(const Sighting& sighting, const wire::DdpSegment& segment);
  void received(const Sighting& sighting, const wire::DdpSegment& segment);
  // This end has received something that the rules have not seen.
  void lose_track() { has_seen_all_ = false; }

 private:
  struct Queue {
    std::uint32_t next_msn = 1;
    std::uint64_t bytes = 0;  // of the open message
    std::uint64_t frame = 0;  // of the latest segment
  };
  struct OwedRead {
    wire::ReadRequest request;
    std::uint64_t frame = 0;
    sim::Time time = 0;
  };

  void blame(const Sighting& sighting, Rule rule, std::string message, Frames earlier = {}) const;
  bool judge_header(const Sighting& sighting, const wire::DdpSegment& segment) const;
  void judge_untagged(const Sighting& sighting, const wire::DdpSegment& segment);
  void judge_read_request(const Sighting& sighting, const wire::DdpSegment& segment);
  void judge_response(const Sighting& sighting, const wire::DdpSegment& segment);
  void judge_terminate(const Sighting& sighting, const base::Payload& payload) const;

  const Findings* report_;
  bool has_seen_all_ = true;
  std::optional<wire::EnhancedWord> peer_;
  std::uint64_t peer_start_frame_ = 0;  // these three are frame numbers, or 0
  std::uint64_t empty_tagged_frame_ = 0;
  std::uint64_t terminate_frame_ = 0;
  wire::TaggedPlace empty_tagged_place_;
  std::array<Queue, wire::kDdpQueues> queues_;
  std::uint32_t reads_outstanding_ = 0;
  sim::Fifo<OwedRead> reads_owed_;
  std::uint64_t response_bytes_ = 0;
  bool response_strays_ = false;
};

}  // namespace rdmasim::traces
