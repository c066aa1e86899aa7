#pragma once

#include <cstdint>
#include <vector>

#include "models/base/memory.h"
#include "sim/invariant.h"
#include "sim/prefetch.h"

namespace rdmasim::base {

// A watcher is told of a device's writes to a buffer, before they take effect.
class MemoryWatcher {
 public:
  virtual ~MemoryWatcher() = default;
  // Payload from the network.
  virtual void placing(std::uint64_t /*offset*/, const Payload& /*data*/) {}
  // Bytes that the device made itself: a queue entry, a mailbox, the result of an atomic.
  virtual void storing(std::uint64_t /*offset*/, ByteView /*bytes*/) {}
};

// Real memory, for a real device to reach.
class Backing {
 public:
  virtual ~Backing() = default;
  // Returns zeroed memory. Each call gets a distinct address, even for a size of 0.
  virtual ByteSpan take(std::uint64_t size) = 0;
  virtual void give_back(ByteSpan bytes) = 0;
};

class Buffer;

// A host's address space as its adapter sees it. An accessor fails unless a single buffer holds the whole
// range.
class HostMemory : sim::Pinned {
 public:
  static constexpr unsigned kSlotBits = 40;
  static constexpr std::uint64_t kLargestBuffer = std::uint64_t{1} << kSlotBits;

  // Buffers made after this call are real bytes at their real addresses. The accessors below cannot reach
  // them.
  void back_with(Backing& backing) { backing_ = &backing; }

  // Prefetches the buffer with that address, and what lies beside it, such as its watcher.
  [[gnu::always_inline]] void anticipate(std::uint64_t address) const {
    if (address >> kSlotBits < slots_.size()) sim::prefetch(slots_[address >> kSlotBits], 5);
  }
  bool holds(std::uint64_t address, std::uint64_t length) const { return find(address, length) != nullptr; }
  bool append_to(Payload& out, std::uint64_t address, std::uint64_t length) const;
  bool place(std::uint64_t address, const Payload& data);
  bool load(std::uint64_t address, ByteSpan out) const;
  bool store(std::uint64_t address, ByteView bytes);

 private:
  friend class Buffer;

  Buffer* find(std::uint64_t address, std::uint64_t length) const;

  // The high bits of an address select the buffer. Slot 0 stays empty, so that address 0 is invalid.
  std::vector<Buffer*> slots_{nullptr};
  std::vector<std::uint64_t> free_slots_;
  Backing* backing_ = nullptr;
};

// Memory that has an address for as long as it lives.
class Buffer : public Memory, sim::Pinned {
 public:
  Buffer(HostMemory& host, Memory memory, MemoryWatcher* watcher = nullptr);
  ~Buffer();

  std::uint64_t address() const {
    return host_.backing_ != nullptr ? reinterpret_cast<std::uintptr_t>(backing().data())
                                     : slot_ << HostMemory::kSlotBits;
  }

 private:
  friend class HostMemory;

  HostMemory& host_;
  MemoryWatcher* watcher_;
  std::uint64_t slot_;
};

}  // namespace rdmasim::base
