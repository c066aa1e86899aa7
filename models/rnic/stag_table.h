#pragma once

#include <cstdint>
#include <unordered_map>

#include "models/iwarp/queue_owner.h"
#include "sim/random.h"

namespace rdmasim::rnic {

// An adapter's memory regions. An STag is an index above eight bits that vary, and tagged offsets are
// addresses.
class StagTable {
 public:
  // Reaches any local buffer, and nothing from afar.
  static constexpr std::uint32_t kLocalDmaKey = 0x100;

  struct Region {
    std::uint32_t pd = 0;
    std::uint64_t address = 0;
    std::uint64_t length = 0;
    std::uint32_t access = 0;
  };

  explicit StagTable(sim::Random random) : random_(random) {}

  std::uint32_t add(const Region& region);
  // Returns the region's new STag.
  std::uint32_t aim(std::uint32_t stag, std::uint64_t address, std::uint64_t length, std::uint32_t access);
  bool remove(std::uint32_t stag) { return entries_.erase(stag >> kVariantBits) > 0; }
  bool invalidate(std::uint32_t stag, std::uint32_t pd);

  // `use` has the PD that asks, and the access flags that it needs.
  iwarp::StagFault check(std::uint32_t stag, const Region& use) const;

 private:
  static constexpr unsigned kVariantBits = 8;

  struct Entry {
    Region region;
    std::uint32_t stag = 0;
    bool is_valid = true;
  };

  sim::Random random_;
  std::unordered_map<std::uint32_t, Entry> entries_;  // by index
};

}  // namespace rdmasim::rnic
