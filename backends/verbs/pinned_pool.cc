#include "backends/verbs/pinned_pool.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "backends/verbs/memlock.h"
#include "models/base/environment_error.h"

namespace rdmasim::backends {
namespace {

constexpr std::uint64_t kPageSize = 4096;

std::uint64_t block_size_for(std::uint64_t size) {
  return (std::max<std::uint64_t>(size, 1) + kPageSize - 1) / kPageSize * kPageSize;
}

}  // namespace

PinnedPool::~PinnedPool() {
  for (auto& [address, block] : blocks_) {
    block.regions.clear();
    munmap(block.bytes.data(), block.bytes.size());
  }
}

base::ByteSpan PinnedPool::take(std::uint64_t size) {
  const std::uint64_t block_size = block_size_for(size);
  if (std::vector<base::ByteSpan>& unused = free_[block_size]; !unused.empty()) {
    const base::ByteSpan bytes = unused.back().first(size);
    unused.pop_back();
    std::fill(bytes.begin(), bytes.end(), 0);
    return bytes;
  }
  void* const start = mmap(nullptr, block_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    throw base::EnvironmentError(
        fmt::format("cannot get {} bytes of real memory; make the buffer smaller", size));
  const base::ByteSpan bytes(static_cast<std::uint8_t*>(start), block_size);
  blocks_[reinterpret_cast<std::uintptr_t>(start)].bytes = bytes;
  return bytes.first(size);
}

void PinnedPool::give_back(base::ByteSpan bytes) {
  const std::uint64_t block_size = block_size_for(bytes.size());
  free_[block_size].emplace_back(bytes.data(), block_size);
}

std::uint32_t PinnedPool::lkey_for(ibv_pd* pd, std::uint64_t address) {
  auto& [start, block] = *std::prev(blocks_.upper_bound(address));
  MrHandle& region = block.regions[pd];
  // On iWARP a Read Response is a tagged write, so a buffer that a Read may fill needs remote write.
  const bool is_iwarp = pd->context->device->transport_type == IBV_TRANSPORT_IWARP;
  const unsigned access = IBV_ACCESS_LOCAL_WRITE | (is_iwarp ? IBV_ACCESS_REMOTE_WRITE : 0);
  const verbs::Outcome outcome =
      region ? verbs::Outcome() : register_memory(region, pd, start, block.bytes.size(), access);
  if (!outcome.ok()) throw base::EnvironmentError("cannot register a buffer: " + outcome.why);
  return region->lkey;
}

void PinnedPool::forget(ibv_pd* pd) {
  for (auto& [address, block] : blocks_) block.regions.erase(pd);
}

}  // namespace rdmasim::backends
