#include "models/rnic/stag_table.h"

namespace rdmasim::rnic {

using iwarp::StagFault;

// Drawn at random, as RFC 5042 advises, so that a peer cannot guess one.
std::uint32_t StagTable::add(const Region& region) {
  for (;;) {
    const auto stag = static_cast<std::uint32_t>(random_.next());
    const std::uint32_t index = stag >> kVariantBits;
    if (index > kLocalDmaKey >> kVariantBits && entries_.try_emplace(index, Entry{region, stag}).second)
      return stag;
  }
}

std::uint32_t StagTable::aim(std::uint32_t stag, std::uint64_t address, std::uint64_t length,
                             std::uint32_t access) {
  const std::uint32_t index = stag >> kVariantBits;
  const std::uint32_t next = index << kVariantBits | static_cast<std::uint8_t>(stag + 1);
  if (const auto entry = entries_.find(index); entry != entries_.end())
    entry->second = {{entry->second.region.pd, address, length, access}, next};
  return next;
}

bool StagTable::invalidate(std::uint32_t stag, std::uint32_t pd) {
  const auto entry = entries_.find(stag >> kVariantBits);
  if (entry == entries_.end() || entry->second.stag != stag || entry->second.region.pd != pd) return false;
  entry->second.is_valid = false;
  return true;
}

StagFault StagTable::check(std::uint32_t stag, const Region& use) const {
  const auto entry = entries_.find(stag >> kVariantBits);
  if (entry == entries_.end() || entry->second.stag != stag || !entry->second.is_valid)
    return StagFault::kInvalid;
  const Region& region = entry->second.region;
  if (region.pd != use.pd) return StagFault::kOtherDomain;
  if ((use.access & ~region.access) != 0) return StagFault::kNotAllowed;
  if (use.address + use.length < use.address) return StagFault::kWraps;
  const bool is_inside =
      use.address >= region.address && use.address + use.length <= region.address + region.length;
  return is_inside ? StagFault::kNone : StagFault::kOutOfBounds;
}

}  // namespace rdmasim::rnic
