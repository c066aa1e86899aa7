#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "backends/verbs/handles.h"
#include "models/base/host_memory.h"

namespace rdmasim::backends {

// Real buffers. User space has no key for all memory, so the buffers of requests are registered when they are
// first used, and then kept for the next request. None is unmapped while a device may still reach it.
class PinnedPool final : public base::Backing, sim::Pinned {
 public:
  ~PinnedPool() override;

  base::ByteSpan take(std::uint64_t size) override;
  void give_back(base::ByteSpan bytes) override;

  // Returns the L_Key of the block that holds the address.
  std::uint32_t lkey_for(ibv_pd* pd, std::uint64_t address);
  // Call this before the protection domain is destroyed.
  void forget(ibv_pd* pd);

 private:
  struct Block {
    base::ByteSpan bytes;
    std::map<ibv_pd*, MrHandle> regions;
  };

  std::map<std::uint64_t, Block> blocks_;                      // by address
  std::map<std::uint64_t, std::vector<base::ByteSpan>> free_;  // by size
};

}  // namespace rdmasim::backends
