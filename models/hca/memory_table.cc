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

// A window serves only the QP that bound it.
bool is_valid_for(const Mpt& entry, const Credentials& who) {
  return entry.key == mpt_key_field(who.key) && entry.pd == who.pd && entry.status != Mpt::kFree &&
         (entry.is_region || entry.qpn == who.qpn);
}

}  // namespace

void open_to(Mpt& entry, const transport::Registration& memory) {
  namespace access = transport::access;
  const auto has = [&memory](std::uint32_t flag) { return (memory.access & flag) != 0; };
  entry.allows_binding = has(access::kWindowBind);
  entry.atomic = has(access::kRemoteAtomic);
  entry.remote_write = has(access::kRemoteWrite);
  entry.remote_read = has(access::kRemoteRead);
  entry.local_write = entry.is_region && has(access::kLocalWrite);
  entry.local_read = entry.is_region;
  entry.start = memory.address;
  entry.length = memory.length;
}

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
    if (found == regions_.end() || !is_valid_for(found->second, who)) return nullptr;
    region = &found->second;
  }
  const bool inside = address >= region->start && length <= region->length &&
                      address - region->start <= region->length - length;
  if (!inside || !allows(*region, who.use)) return nullptr;
  return region->is_region ? region : &regions_.at(mpt_index_of(region->region_key));
}

// Calls visit(bus address, offset in the range, length) for each part of the range that lies in one page.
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

void MemoryTable::anticipate(std::uint32_t key, std::uint64_t address) const {
  const auto found = regions_.find(mpt_index_of(key));
  if (found == regions_.end()) return;
  const std::uint64_t page = found->second.mtt_address / kMttEntrySize;
  if (page < mtt_.size()) sim::prefetch(&mtt_[page], 1);
  // Unless a program has chosen it, the address is the bus address.
  memory_.anticipate(address);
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

bool MemoryTable::invalidate(const Credentials& who) {
  const auto found = regions_.find(mpt_index_of(who.key));
  if (found == regions_.end() || !is_valid_for(found->second, who) || found->second.window_count > 0)
    return false;
  unbind(found.value());
  return true;
}

bool MemoryTable::is_ordinary_region(std::uint32_t key) const {
  const auto found = regions_.find(mpt_index_of(key));
  return found != regions_.end() && found->second.is_region && !found->second.physical;
}

void MemoryTable::unbind(Mpt& entry) {
  if (!entry.is_region && entry.status != Mpt::kFree)
    --regions_.at(mpt_index_of(entry.region_key)).window_count;
  entry.status = Mpt::kFree;
}

bool MemoryTable::bind(Mpt& window, const transport::Registration& range, const Credentials& who) {
  namespace access = transport::access;
  const auto found = regions_.find(mpt_index_of(range.region_key));
  if (found == regions_.end() || !is_valid_for(found->second, {.key = range.region_key, .pd = who.pd}))
    return false;
  Mpt& region = found.value();
  const std::uint32_t rights =
      (region.allows_binding ? access::kWindowBind : 0) | (region.local_write ? access::kLocalWrite : 0);
  if (!region.is_region || !transport::may_bind(range, {region.start, region.length, rights})) return false;
  ++region.window_count;
  window.region_key = range.region_key;
  window.qpn = who.qpn;
  return true;
}

bool MemoryTable::change_key(const transport::SendRequest& request, const Credentials& who) {
  using transport::SendOpcode;
  const auto found = regions_.find(mpt_index_of(who.key));
  if (found == regions_.end() || found->second.pd != who.pd) return false;
  Mpt& entry = found.value();
  // A region that a command has registered can be changed only by a command.
  if (entry.is_region && !entry.physical) return false;
  if (request.opcode == SendOpcode::kLocalInvalidate)
    return entry.status == Mpt::kFree ? entry.key == mpt_key_field(who.key) : invalidate(who);

  const bool binds = request.opcode == SendOpcode::kBindWindow;
  if (entry.status != Mpt::kFree || entry.is_region == binds) return false;
  if (binds && !bind(entry, *request.registration, who)) return false;
  open_to(entry, *request.registration);
  entry.key = mpt_key_field(who.key);
  entry.status = 0;
  return true;
}

}  // namespace rdmasim::hca
