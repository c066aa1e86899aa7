#include "models/hca/memory_table.h"

#include <algorithm>

namespace rdmasim::hca {
namespace {

constexpr Mpt kAllOfMemory{.local_write = true, .physical = true, .length = UINT64_MAX};

bool allows(const Mpt& region, Use use) {
  switch (use) {
    case Use::kLocalRead: return region.local_read;
    case Use::kLocalWrite: return region.local_write;
    case Use::kRemoteRead: return region.remote_read;
    case Use::kRemoteWrite: return region.remote_write;
    case Use::kRemoteAtomic: return region.atomic;
  }
  return false;
}

bool is_valid_for(const Mpt& region, std::uint32_t key, std::uint32_t pd) {
  return region.key == mpt_key_field(key) && region.pd == pd && region.status != Mpt::kFree;
}

}  // namespace

void MemoryTable::write_mtt(std::uint64_t index, std::uint64_t entry) {
  if (index >= mtt_.size()) mtt_.resize(index + 1);
  mtt_[index] = entry;
}

std::optional<std::uint64_t> MemoryTable::translate(std::uint64_t mtt_address, unsigned log_page_size,
                                                    std::uint64_t offset) const {
  const std::uint64_t index = mtt_address / kMttEntrySize + (offset >> log_page_size);
  if (index >= mtt_.size() || (mtt_[index] & 1) == 0) return std::nullopt;
  return mtt_[index] - 1 + offset % (std::uint64_t{1} << log_page_size);
}

const Mpt* MemoryTable::region_for(const Credentials& who, std::uint64_t address,
                                   std::uint64_t length) const {
  const Mpt* region = &kAllOfMemory;
  if (who.key != kCaps.reserved_lkey || !who.may_use_reserved_lkey) {
    const auto found = regions_.find(mpt_index_of(who.key));
    if (found == regions_.end() || !is_valid_for(found->second, who.key, who.pd)) return nullptr;
    region = &found->second;
  }
  const bool inside = address >= region->start && length <= region->length &&
                      address - region->start <= region->length - length;
  return inside && allows(*region, who.use) ? region : nullptr;
}

// Calls visit(bus address, offset in the range, length) for each stretch that lies in one page.
template <class Visit>
bool MemoryTable::for_each_page(const Credentials& who, std::uint64_t address, std::uint64_t length,
                                Visit visit) const {
  const Mpt* const region = region_for(who, address, length);
  if (region == nullptr) return false;
  if (region->physical) return visit(address, 0, length);
  const std::uint64_t page_size = std::uint64_t{1} << region->log_page_size;
  const std::uint64_t first_page = region->start & ~(page_size - 1);
  for (std::uint64_t done = 0; done < length;) {
    const std::uint64_t offset = address + done - first_page;
    const std::uint64_t count = std::min(length - done, page_size - (offset & (page_size - 1)));
    const std::optional<std::uint64_t> bus_address =
        translate(region->mtt_address, region->log_page_size, offset);
    if (!bus_address || !visit(*bus_address, done, count)) return false;
    done += count;
  }
  return true;
}

bool MemoryTable::permits(const Credentials& who, std::uint64_t address, std::uint64_t length) const {
  return region_for(who, address, length) != nullptr;
}

bool MemoryTable::read(const Credentials& who, std::uint64_t address, std::uint64_t length,
                       base::Payload& out) const {
  return for_each_page(who, address, length,
                       [&](std::uint64_t bus, std::uint64_t /*done*/, std::uint64_t count) {
                         return memory_.append_to(out, bus, count);
                       });
}

bool MemoryTable::write(const Credentials& who, std::uint64_t address, const base::Payload& data) {
  return for_each_page(
      who, address, data.size(), [&](std::uint64_t bus, std::uint64_t done, std::uint64_t count) {
        return count == data.size() ? memory_.place(bus, data) : memory_.place(bus, data.slice(done, count));
      });
}

std::optional<std::uint64_t> MemoryTable::locate_word(const Credentials& who, std::uint64_t address) const {
  std::optional<std::uint64_t> word;
  for_each_page(who, address, 8, [&word](std::uint64_t bus, std::uint64_t /*done*/, std::uint64_t /*count*/) {
    word = bus;
    return true;
  });
  return word;
}

bool MemoryTable::invalidate(std::uint32_t key, std::uint32_t pd) {
  const auto found = regions_.find(mpt_index_of(key));
  if (found == regions_.end() || !is_valid_for(found->second, key, pd)) return false;
  found->second.status = Mpt::kFree;
  return true;
}

}  // namespace rdmasim::hca
