#include "models/base/host_memory.h"

#include <algorithm>
#include <utility>

namespace rdmasim::base {
namespace {

std::uint64_t offset_of(std::uint64_t address) {
  return address % HostMemory::kLargestBuffer;
}

}  // namespace

Buffer* HostMemory::find(std::uint64_t address, std::uint64_t length) const {
  const std::uint64_t slot = address >> kSlotBits;
  Buffer* const buffer = slot < slots_.size() ? slots_[slot] : nullptr;
  return buffer != nullptr && buffer->holds(offset_of(address), length) ? buffer : nullptr;
}

bool HostMemory::append_to(Payload& out, std::uint64_t address, std::uint64_t length) const {
  const Buffer* const buffer = find(address, length);
  if (buffer == nullptr) return false;
  buffer->append_to(out, offset_of(address), length);
  return true;
}

bool HostMemory::place(std::uint64_t address, const Payload& data) {
  Buffer* const buffer = find(address, data.size());
  if (buffer == nullptr) return false;
  if (buffer->watcher_ != nullptr) buffer->watcher_->placing(offset_of(address), data);
  buffer->write(offset_of(address), data);
  return true;
}

bool HostMemory::load(std::uint64_t address, ByteSpan out) const {
  const Buffer* const buffer = find(address, out.size());
  if (buffer == nullptr) return false;
  if (!buffer->has_backing()) {
    buffer->read(offset_of(address), out.size()).copy_to(out.data());
  } else {
    std::ranges::copy(buffer->backing(offset_of(address), out.size()), out.data());
  }
  return true;
}

bool HostMemory::store(std::uint64_t address, ByteView bytes) {
  Buffer* const buffer = find(address, bytes.size());
  if (buffer == nullptr) return false;
  if (buffer->watcher_ != nullptr) buffer->watcher_->storing(offset_of(address), bytes);
  if (!buffer->has_backing()) {
    buffer->write(offset_of(address), Payload::copy_of(bytes));
  } else {
    copy_bytes(bytes, buffer->backing(offset_of(address), bytes.size()).data());
  }
  return true;
}

Buffer::Buffer(HostMemory& host, Memory memory, MemoryWatcher* watcher)
    : Memory(host.backing_ != nullptr ? Memory(host.backing_->take(memory.size())) : std::move(memory)),
      host_(host),
      watcher_(watcher),
      slot_(host.slots_.size()) {
  sim::invariant(size() <= HostMemory::kLargestBuffer, "a buffer is larger than its address slot");
  if (host_.free_slots_.empty()) {
    sim::invariant(slot_ >> (64 - HostMemory::kSlotBits) == 0, "a host ran out of addresses");
    host_.slots_.push_back(this);
    return;
  }
  slot_ = host_.free_slots_.back();
  host_.free_slots_.pop_back();
  host_.slots_[slot_] = this;
}

Buffer::~Buffer() {
  if (host_.backing_ != nullptr) host_.backing_->give_back(backing());
  host_.slots_[slot_] = nullptr;
  host_.free_slots_.push_back(slot_);
}

}  // namespace rdmasim::base
