#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "scenarios/run/idle_path.h"
#include "sim/fifo.h"

namespace rdmasim::scenarios {

// Computes how long flows would take between ideal cards on idle paths, which is the baseline for slowdown. A
// request still waits for room among the flow's outstanding requests, and for the message of the flow that it
// follows.
class IdealFlows {
 public:
  // Each flow follows the one added before it, if it follows any. In a ring the first follows the last, and
  // must be one that goes first. Returns the flow's index.
  std::size_t add(const Flow& flow, IdlePath out, IdlePath back);

  // Returns the time from the flow's first post to its last completion, or 0 if a path is not known.
  sim::Time time_of(std::size_t index);

 private:
  struct Member {
    const Flow* flow = nullptr;
    IdlePath out;
    IdlePath back;
    std::uint32_t window = 1;  // the requests that may be outstanding
    sim::Fifo<sim::Time> completions;
    std::array<sim::Time, 2> arrivals{};  // of the latest even and the latest odd message
    sim::Time ack_time = 0;               // of a send or a write
    sim::Time first_post = 0;
    sim::Time last_completion = 0;
  };

  void play_request(Member& member, const Member& leader) const;

  std::vector<Member> members_;
  std::uint64_t round_ = 0;  // how many requests each member has made, unless it has fewer in all
  bool has_all_paths_ = true;
};

}  // namespace rdmasim::scenarios
