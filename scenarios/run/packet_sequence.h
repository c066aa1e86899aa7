#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "models/fabric/pattern_index.h"
#include "models/fabric/tap.h"
#include "scenarios/result.h"
#include "scenarios/scenario.h"

namespace rdmasim::scenarios {

// Looks for `expect.packets`, in order, as the packets go by.
//
// Each entry takes the earliest packet that it can. That can be wrong only if the next entry has a `gap` with
// a maximum, since its packet may then come too late. Entries tied by such gaps form a chain, within which
// the search goes back and takes a later packet. Choices only ever move later, so none is tried twice.
class PacketSequence final : public fabric::Tap {
 public:
  explicit PacketSequence(const std::vector<Expectations::Packet>& expected);

  void sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) override {
    if (reached_ < expected_.size()) advance(sent);
  }
  // Adds a failure if the sequence did not come to its end.
  void judge(RunResult& result) const;

 private:
  struct Sighting {
    std::uint64_t frame = 0;
    sim::Time time = 0;
  };

  struct Entry {
    std::size_t pattern = 0;   // its number in `patterns_`
    sim::Time not_before = 0;  // an earlier packet would leave too long a gap to the next entry's
    Sighting chosen;
  };

  void advance(const fabric::SentPacket& sent);
  void begin_chain(std::size_t first, Sighting after);
  // False if no packet so far suits the entry that is sought.
  bool choose_next();
  void note_near_miss(const fabric::SentPacket& sent);

  const std::vector<Expectations::Packet>& expected_;

  // These describe the chain that is being matched.
  std::size_t chain_start_ = 0;
  Sighting before_chain_;
  std::vector<Entry> chain_;
  std::size_t sought_ = 0;
  sim::Time longest_span_ = 0;
  fabric::PatternIndex patterns_;
  std::vector<std::deque<Sighting>> sightings_;  // by pattern, as far back as the chain can reach

  // The most entries that have matched at once, and the packet that the last of them took.
  std::size_t reached_ = 0;
  Sighting reached_at_;
  std::string near_miss_;
};

}  // namespace rdmasim::scenarios
