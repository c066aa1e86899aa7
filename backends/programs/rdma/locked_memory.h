#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "models/verbs/result.h"
#include "models/verbs/work_requests.h"

namespace rdmasim::programs {

// The pages that a program has pinned, which Linux's ib_umem_get counts against RLIMIT_MEMLOCK.
class LockedMemory : sim::Pinned {
 public:
  // The pages count for as long as this lives.
  class Pin {
   public:
    Pin() = default;
    Pin(LockedMemory& all, std::uint64_t pages) : all_(&all), pages_(pages) { all.pages_ += pages; }
    Pin(Pin&& other) noexcept { *this = std::move(other); }
    Pin& operator=(Pin&& other) noexcept {
      std::swap(all_, other.all_);
      std::swap(pages_, other.pages_);
      return *this;
    }
    ~Pin() {
      if (all_ != nullptr) all_->pages_ -= pages_;
    }

   private:
    LockedMemory* all_ = nullptr;
    std::uint64_t pages_ = 0;
  };

  // An iWARP adapter's queues lie in the kernel's memory, as siw's do.
  LockedMemory(std::optional<std::uint64_t> limit, bool pins_queues)
      : limit_(limit), pins_queues_(pins_queues) {}

  verbs::Result<Pin> pin_region(std::uint64_t address, std::uint64_t length);
  // The queues' buffers have the sizes that libmlx5 gives them.
  verbs::Result<Pin> pin_cq(std::uint32_t entries);
  verbs::Result<Pin> pin_srq(std::uint32_t max_wr, std::uint32_t max_sge);
  verbs::Result<Pin> pin_qp(const verbs::QpInitAttr& init, std::uint32_t send_sges,
                            std::uint32_t receive_sges);

 private:
  verbs::Result<Pin> pin_queue(std::uint64_t bytes);

  std::optional<std::uint64_t> limit_;
  bool pins_queues_;
  std::uint64_t pages_ = 0;
};

}  // namespace rdmasim::programs
