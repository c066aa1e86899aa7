#include "backends/programs/rdma/locked_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace rdmasim::programs {

namespace {

constexpr std::uint64_t kPinnedPageSize = 4096;
constexpr std::uint64_t kScatterEntrySize = 16;
constexpr std::uint64_t kQueueBlockSize = 64;  // a CQE, and the unit of a send queue

std::uint64_t receive_queue_size(std::uint64_t requests, std::uint64_t entries) {
  return requests == 0 ? 0 : std::bit_ceil(requests) * std::bit_ceil(entries) * kScatterEntrySize;
}

}  // namespace

verbs::Result<LockedMemory::Pin> LockedMemory::pin_region(std::uint64_t address, std::uint64_t length) {
  if (limit_ == 0U) return verbs::Outcome{EPERM, "the program may lock no memory"};
  const std::uint64_t pages = (address % kPinnedPageSize + length + kPinnedPageSize - 1) / kPinnedPageSize;
  if (limit_ && pages_ + pages > *limit_ / kPinnedPageSize) {
    return verbs::Outcome{
        ENOMEM, fmt::format("it would lock {} KiB beside {} KiB, and locked_memory is {} KiB",
                            pages * kPinnedPageSize / 1024, pages_ * kPinnedPageSize / 1024, *limit_ / 1024)};
  }
  return Pin(*this, pages);
}

verbs::Result<LockedMemory::Pin> LockedMemory::pin_queue(std::uint64_t bytes) {
  if (!pins_queues_) return Pin();
  return pin_region(0, bytes);
}

verbs::Result<LockedMemory::Pin> LockedMemory::pin_cq(std::uint32_t entries) {
  return pin_queue(std::bit_ceil(std::uint64_t{entries} + 1) * kQueueBlockSize);
}

// An SRQ has a spare request, and each request has a link to the next.
verbs::Result<LockedMemory::Pin> LockedMemory::pin_srq(std::uint32_t max_wr, std::uint32_t max_sge) {
  return pin_queue(receive_queue_size(std::uint64_t{max_wr} + 1, std::uint64_t{max_sge} + 1));
}

verbs::Result<LockedMemory::Pin> LockedMemory::pin_qp(const verbs::QpInitAttr& init, std::uint32_t send_sges,
                                                      std::uint32_t receive_sges) {
  // A request's own segments take about a block, and its scatter list or its inline data follows them.
  constexpr std::uint64_t kInlineHeaderSize = 4;
  const std::uint64_t data =
      std::max(send_sges * kScatterEntrySize, kInlineHeaderSize + init.max_inline_data.value_or(0));
  const std::uint64_t blocks = 1 + (data + kQueueBlockSize - 1) / kQueueBlockSize;
  // A QP that is this large is refused for its shape anyway, and the product must not overflow.
  const std::uint64_t send_blocks = std::min<std::uint64_t>(init.max_send_wr * blocks, UINT32_MAX);
  return pin_queue(std::bit_ceil(send_blocks) * kQueueBlockSize +
                   receive_queue_size(init.max_recv_wr, std::min<std::uint32_t>(receive_sges, UINT16_MAX)));
}

}  // namespace rdmasim::programs
