#pragma once

#include <array>
#include <set>
#include <vector>

#include "scenarios/run/region.h"

namespace rdmasim::scenarios {

class DataCheck;

// A simulated region, which tells the DataCheck of everything that a device puts in it.
class WatchedRegion final : private base::MemoryWatcher, public Region {
 public:
  WatchedRegion(DataCheck& check, fabric::NodeId host, base::HostMemory& memory, std::uint64_t size)
      : Region(memory, size, this), check_(check), host_(host) {}

  // Marks the region as the local buffer of a read, so data that no write explains may land in it.
  void note_taken_as_sink() { is_sink_ = true; }
  bool is_sink() const { return is_sink_; }
  // Marks the region as the local buffer of a send or a write. A device fetches such bytes when it sends
  // them, so whatever lands here before the request completes may go out with it.
  void begin_forwarding() { ++forwards_; }
  void end_forwarding() { --forwards_; }

  // A read may return whatever its bytes held at any time while it was outstanding. So during a read, the
  // region remembers what gets overwritten. A read takes its mark() when it begins.
  std::size_t mark() const { return overwritten_.size(); }
  void begin_read() { ++reads_; }
  bool could_have_held(std::uint64_t offset, const base::Payload& data, std::size_t mark) const;
  void end_read();

  // An atomic takes effect exactly once: each update of a word must be claimed by one completion.
  void begin_atomic() { ++atomics_unfinished_; }
  bool claim_update(std::uint64_t offset, std::uint64_t before, std::uint64_t after);

 private:
  struct Overwritten {
    std::uint64_t offset;
    base::Payload content;
  };

  void placing(std::uint64_t offset, const base::Payload& data) override;
  void storing(std::uint64_t offset, base::ByteView bytes) override;
  void remember(std::uint64_t offset, std::uint64_t length);

  DataCheck& check_;
  fabric::NodeId host_;
  std::size_t reads_ = 0;
  std::size_t forwards_ = 0;
  bool is_sink_ = false;
  std::vector<Overwritten> overwritten_;
  std::size_t atomics_unfinished_ = 0;
  std::multiset<std::array<std::uint64_t, 3>> unclaimed_updates_;  // offset, before, after
};

}  // namespace rdmasim::scenarios
