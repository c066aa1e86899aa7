#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

namespace rdmasim::scenarios {

// Matches one rank's receives with its messages as MPI does: each takes the oldest of the other kind that
// fits. A receive's sender or tag may be GoalSchedule::kAny.
class TagMatcher {
 public:
  struct Envelope {
    std::uint32_t sender = 0;
    std::uint32_t tag = 0;
  };

  // Returns whether a message that has arrived already fits. If none does, the receive waits.
  bool post(Envelope wanted, std::uint32_t receive);
  // Returns the waiting receive that gets the message. If there is none, the message is kept.
  std::optional<std::uint32_t> deliver(Envelope message);
  std::optional<std::uint32_t> oldest_waiting() const;

 private:
  // A sender, a tag, and the order of coming.
  using Key = std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>;

  std::map<Key, std::uint32_t> receives_;
  std::map<Key, Envelope> messages_;  // each under every envelope that a receive for it could have
  std::uint64_t next_order_ = 0;
};

}  // namespace rdmasim::scenarios
