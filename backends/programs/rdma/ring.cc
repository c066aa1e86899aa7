#include "backends/programs/rdma/ring.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <algorithm>
#include <bit>

#include "backends/programs/control/errors.h"

namespace rdmasim::programs {

RingFile::RingFile() : file_(memfd_create("rdmasim-rings", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  // A program that cut the file short would crash the supervisor.
  if (!file_.is_open() || fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0)
    fail_for_lack_of("memfd_create", errno, kLimitCure);
}

std::uint64_t RingFile::allocate(std::uint64_t size) {
  if (size > UINT32_MAX || ftruncate(file_.get(), static_cast<off_t>(size_ + size)) != 0) throw Errno{ENOMEM};
  return std::exchange(size_, size_ + size);
}

void RingFile::release(std::uint64_t offset, std::uint64_t size) const {
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

Ring::Ring(std::shared_ptr<RingFile> file, std::uint32_t depth, std::size_t entry_size)
    : file_(std::move(file)),
      mask_(std::bit_ceil(depth + 1) - 1),
      entry_size_(std::bit_ceil(entry_size)),
      size_((sizeof(rxe_queue_buf) + (mask_ + std::size_t{1}) * entry_size_ + 4095) / 4096 * 4096),
      offset_(file_->allocate(size_)),
      memory_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_->descriptor(),
                   static_cast<off_t>(offset_))) {
  if (memory_ == MAP_FAILED) throw Errno{ENOMEM};
  header().log2_elem_size = static_cast<std::uint32_t>(std::countr_zero(entry_size_));
  header().index_mask = mask_;
}

Ring::~Ring() {
  munmap(memory_, size_);
  file_->release(offset_, size_);
}

base::ByteSpan Ring::entry(std::uint32_t index) const {
  return {static_cast<std::uint8_t*>(memory_) + sizeof(rxe_queue_buf) + (index & mask_) * entry_size_,
          entry_size_};
}

base::ByteView Ring::take() {
  return ((header().producer_index - next_) & mask_) == 0 ? base::ByteView() : entry(next_++);
}

// The provider takes the ring for full when the consumer's index is just ahead of the producer's.
void Ring::allow(std::uint32_t room) {
  header().consumer_index = (next_ + room + 1) & mask_;
}

void Ring::put(base::ByteView entry) {
  base::copy_bytes(entry, this->entry(next_++).data());
  header().producer_index = next_ & mask_;
}

void Ring::move_entries_to(Ring& other) {
  for (std::uint32_t left = size(); left > 0; --left) other.put(entry(next_ - left));
}

}  // namespace rdmasim::programs
