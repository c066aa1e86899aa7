#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/base/host_memory.h"
#include "models/hca/contexts.h"
#include "models/transport/work_request.h"
#include "sim/flat_lookup.h"

namespace rdmasim::hca {

enum class Use : std::uint8_t { kLocalRead, kLocalWrite, kRemoteRead, kRemoteWrite, kRemoteAtomic };

// A key, and on whose behalf it is used.
struct Credentials {
  std::uint32_t key = 0;
  Use use = Use::kLocalRead;
  std::uint32_t pd = 0;
  std::uint32_t qpn = 0;
  bool may_use_reserved_lkey = false;
};

// Gives an entry its range and its rights.
void open_to(Mpt& entry, const transport::Registration& memory);

// The protection (MPT) and translation (MTT) tables: all the device's data passes through here.
class MemoryTable {
 public:
  explicit MemoryTable(base::HostMemory& memory) : memory_(memory) {}

  void write_mtt(std::uint64_t index, std::uint64_t entry);
  // The bus address of a byte in a list of pages, if its page is present.
  std::optional<std::uint64_t> translate(std::uint64_t mtt_address, unsigned log_page_size,
                                         std::uint64_t offset) const;

  sim::FlatLookup<std::uint32_t, Mpt>& regions() { return regions_; }

  // Prefetches what an access to that address will touch.
  void anticipate(std::uint32_t key, std::uint64_t address) const;

  // These return false if the key does not allow the access.
  bool permits(const Credentials& who, std::uint64_t address, std::uint64_t length) const;
  bool read(const Credentials& who, std::uint64_t address, std::uint64_t length, base::Payload& out) const;
  bool write(const Credentials& who, std::uint64_t address, const base::Payload& data);
  bool invalidate(const Credentials& who);
  // Whether a command has registered it, and not a work request.
  bool is_ordinary_region(std::uint32_t key) const;
  // Carries out a bind, a fast registration or a local invalidation.
  bool change_key(const transport::SendRequest& request, const Credentials& who);
  // Frees the entry. If it is a bound window, its region is released too.
  void unbind(Mpt& entry);

  // The bus address of an aligned word.
  std::optional<std::uint64_t> locate_word(const Credentials& who, std::uint64_t address) const;

 private:
  const Mpt* region_for(const Credentials& who, std::uint64_t address, std::uint64_t length) const;

  bool bind(Mpt& window, const transport::Registration& range, const Credentials& who);
  template <class Visit>
  bool for_each_page(const Credentials& who, std::uint64_t address, std::uint64_t length, Visit visit) const;

  base::HostMemory& memory_;
  std::vector<std::uint64_t> mtt_;
  sim::FlatLookup<std::uint32_t, Mpt> regions_;
};

}  // namespace rdmasim::hca
