#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "scenarios/run/transfer.h"

namespace rdmasim::scenarios {

// An application's outstanding requests, by the wr_id that the driver sees. A scenario's own need not be
// unique. An ID is a serial number above the index of a slot, and the slot that was freed last is used first.
class RequestTable {
 public:
  std::pair<std::uint64_t, Transfer&> add() {
    if (free_.empty()) {
      free_.push_back(static_cast<std::uint32_t>(slots_.size()));
      slots_.push_back(std::make_unique<Slot>());
    }
    Slot& slot = *slots_[free_.back()];
    slot.id = ++serial_ << kIndexBits | free_.back();
    free_.pop_back();
    return {slot.id, slot.request.emplace()};
  }

  // Null if no such request is outstanding.
  const Transfer* find(std::uint64_t id) const {
    const Slot* const slot = index_of(id) < slots_.size() ? slots_[index_of(id)].get() : nullptr;
    return slot != nullptr && slot->id == id && slot->request ? &*slot->request : nullptr;
  }
  const Transfer& at(std::uint64_t id) const {
    const Transfer* const request = find(id);
    sim::invariant(request != nullptr, "a request was used after its end");
    return *request;
  }

  void erase(std::uint64_t id) {
    slots_[index_of(id)]->request.reset();
    free_.push_back(index_of(id));
  }

 private:
  static constexpr unsigned kIndexBits = 28;

  struct Slot {
    std::uint64_t id = 0;
    std::optional<Transfer> request;
  };

  static std::uint32_t index_of(std::uint64_t id) { return id % (1U << kIndexBits); }

  std::vector<std::unique_ptr<Slot>> slots_;
  std::vector<std::uint32_t> free_;
  std::uint64_t serial_ = 0;
};

}  // namespace rdmasim::scenarios
