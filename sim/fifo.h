#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "sim/prefetch.h"

namespace rdmasim::sim {

// A growing ring. Unlike std::deque it allocates nothing while unused and takes three words, which counts
// when a run holds hundreds of thousands of queues.
template <class T>
class Fifo {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }

  T& operator[](std::size_t index) { return slots_[(head_ + index) & (capacity_ - 1)]; }
  const T& operator[](std::size_t index) const { return slots_[(head_ + index) & (capacity_ - 1)]; }
  T& front() { return slots_[head_]; }
  const T& front() const { return slots_[head_]; }
  T& back() { return (*this)[size_ - 1]; }

  // The index need not be that of an element.
  [[gnu::always_inline]] void prefetch_at(std::size_t index, std::size_t lines) const {
    if (capacity_ != 0) prefetch(&(*this)[index], lines);
  }

  // Appends an element and returns it. It still holds its slot's old value, so the caller must fill it.
  T& extend() {
    if (size_ == capacity_) [[unlikely]]
      grow();
    return (*this)[size_++];
  }

  void push(T value) { extend() = std::move(value); }

  T pop() {
    T value = std::move(slots_[head_]);
    // Starting over when empty keeps a short queue in the same few cache lines.
    head_ = --size_ == 0 ? 0 : (head_ + 1) & (capacity_ - 1);
    return value;
  }

  void insert(std::size_t index, T value) {
    push(std::move(value));
    for (std::size_t i = size_ - 1; i > index; --i) std::swap((*this)[i], (*this)[i - 1]);
  }

  void erase(std::size_t index) {
    for (std::size_t i = index + 1; i < size_; ++i) (*this)[i - 1] = std::move((*this)[i]);
    --size_;
  }

  void clear() { *this = Fifo(); }

 private:
  [[gnu::noinline]] void grow() {
    const std::uint32_t capacity = capacity_ == 0 ? 1 : 2 * capacity_;
    auto larger = std::make_unique<T[]>(capacity);
    for (std::size_t i = 0; i < size_; ++i) larger[i] = std::move((*this)[i]);
    slots_ = std::move(larger);
    capacity_ = capacity;
    head_ = 0;
  }

  std::unique_ptr<T[]> slots_;
  std::uint32_t capacity_ = 0;
  std::uint32_t head_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace rdmasim::sim
