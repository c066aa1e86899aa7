#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>

#include "sim/lookup.h"
#include "traces/finding.h"
#include "traces/stream_watcher.h"

namespace rdmasim::traces {

// The mpa.*, ddp.* and rdmap.* rules. Each end is judged by what it sends, given what it has received.
class IwarpRules {
 public:
  // Hears of each frame as a packet of its own, for the rules of the layers above.
  using FrameListener = std::function<void(const Sighting&, bool was_sent)>;

  IwarpRules(const Findings& report, FrameListener on_frame)
      : report_(report), on_frame_(std::move(on_frame)) {}

  void sent(const Sighting& sighting);
  void received(const Sighting& sighting);
  void forget(fabric::NodeId host) { erase_host(ends_, host); }

 private:
  // A host, its port, the peer and the peer's port.
  using Key = std::tuple<fabric::NodeId, std::uint16_t, fabric::NodeId, std::uint16_t>;

  struct End {
    StreamWatcher stream;
    std::uint64_t peer_start_frame = 0;  // these three are frame numbers, or 0
    std::uint64_t empty_tagged_frame = 0;
    std::uint64_t terminate_frame = 0;
    wire::TaggedPlace empty_tagged_place;
    bool has_sent_fpdu = false;
    bool has_received_fpdu = false;
    std::array<std::uint32_t, wire::kDdpQueues> next_msn{1, 1, 1};
    std::uint32_t reads_outstanding = 0;
  };

  void blame(const Sighting& sighting, Rule rule, std::string message) const;
  void pass_up(const Sighting& sighting, const iwarp::ParsedFrame& frame, bool was_sent) const;
  void judge_frame(End& end, const Sighting& sighting, const iwarp::ParsedFrame& frame);
  void judge_reply(const End& end, const Sighting& sighting) const;
  void judge_first_fpdu(const End& end, const Sighting& sighting, const wire::DdpSegment& segment) const;
  void judge_untagged(End& end, const Sighting& sighting, const wire::DdpSegment& segment);
  void judge_terminate(const End& end, const Sighting& sighting, const base::Payload& payload) const;

  const Findings& report_;
  FrameListener on_frame_;
  sim::Lookup<Key, End> ends_;
};

}  // namespace rdmasim::traces
