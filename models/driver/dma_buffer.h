#pragma once

#include <cstddef>
#include <cstdint>

#include "models/base/host_memory.h"

namespace rdmasim::driver {

// Real bytes that driver and device share: a mailbox, a ring or a doorbell record.
class DmaBuffer {
 public:
  DmaBuffer(base::HostMemory& memory, std::size_t size, std::uint8_t fill = 0,
            base::MemoryWatcher* watcher = nullptr)
      : bytes_(size, fill), mapping_(memory, base::Memory(bytes_), watcher) {}

  base::ByteSpan bytes() { return bytes_; }
  std::uint64_t address() const { return mapping_.address(); }
  std::size_t size() const { return bytes_.size(); }

 private:
  base::Bytes bytes_;
  base::Buffer mapping_;
};

}  // namespace rdmasim::driver
