#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sim/hash.h"

namespace rdmasim::base {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;
using ByteSpan = std::span<std::uint8_t>;

// Simulated hosts are little-endian, which shows in the words that atomics work on.
using WordBytes = std::array<std::uint8_t, 8>;

constexpr WordBytes to_little_endian(std::uint64_t value) {
  return std::bit_cast<WordBytes>(boost::endian::native_to_little(value));
}

// Returns the end of the copy. From a constant source, g++ 12's std::ranges::copy moves one byte at a time.
inline std::uint8_t* copy_bytes(ByteView bytes, std::uint8_t* destination) {
  return std::copy_n(bytes.data(), bytes.size(), destination);
}

// `bytes` must hold at most eight bytes.
inline std::uint64_t from_little_endian(ByteView bytes) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return boost::endian::little_to_native(value);
}

// Describes a run of bytes without holding them: zeros, part of a generated pattern, or part of some stored
// bytes that never change.
struct Extent {
  std::uint64_t length = 0;
  std::uint64_t pattern = 0;  // which generated sequence; 0 for none
  std::uint64_t offset = 0;   // into the pattern or the stored bytes
  std::shared_ptr<const Bytes> stored;

  static Extent zeros(std::uint64_t length) { return {.length = length}; }
  static Extent generated(std::uint64_t pattern, std::uint64_t length) {
    return {.length = length, .pattern = pattern};
  }
  static Extent copy_of(ByteView bytes);

  bool is_zeros() const { return pattern == 0 && !stored; }

  Extent slice(std::uint64_t from, std::uint64_t count) const {
    return {count, pattern, is_zeros() ? 0 : offset + from, stored};
  }

  bool continues_with(const Extent& next) const {
    return pattern == next.pattern && stored == next.stored && (is_zeros() || offset + length == next.offset);
  }

  void copy_to(std::uint8_t* destination) const;
};

// The extents of a payload after its first. Few payloads have any, so the list lies outside, which keeps the
// hot part of a packet within three cache lines.
class FurtherExtents {
 public:
  FurtherExtents() = default;
  FurtherExtents(const FurtherExtents& other) { *this = other; }
  FurtherExtents(FurtherExtents&&) = default;
  FurtherExtents& operator=(const FurtherExtents& other) {
    if (other.empty()) {
      clear();
    } else if (&other != this) {
      edit() = *other.list_;
    }
    return *this;
  }
  FurtherExtents& operator=(FurtherExtents&&) = default;
  ~FurtherExtents() = default;

  bool empty() const { return !list_ || list_->empty(); }
  std::size_t size() const { return list_ ? list_->size() : 0; }
  const Extent& operator[](std::size_t index) const { return (*list_)[index]; }
  std::vector<Extent>& edit() { return *(list_ ? list_ : list_ = std::make_unique<std::vector<Extent>>()); }
  void clear() {
    if (list_) [[unlikely]]
      list_->clear();
  }

 private:
  std::unique_ptr<std::vector<Extent>> list_;
};

// What a packet or message carries. It is a value: later writes to its source do not change it.
class Payload {
 public:
  Payload() = default;
  explicit Payload(Extent extent) : size_(extent.length), first_(std::move(extent)) {}
  static Payload copy_of(ByteView bytes) { return Payload(Extent::copy_of(bytes)); }

  std::uint64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  std::size_t extent_count() const { return empty() ? 0 : 1 + rest_.size(); }
  const Extent& extent(std::size_t index) const { return index == 0 ? first_ : rest_[index - 1]; }

  void clear() {
    size_ = 0;
    rest_.clear();
  }
  void append(Extent extent);
  void append(const Payload& other) {
    if (!empty() && rest_.empty() && other.extent_count() == 1 && first_.continues_with(other.first_)) {
      first_.length = size_ += other.size_;
      return;
    }
    for (std::size_t i = 0; i < other.extent_count(); ++i) append(other.extent(i));
  }

  // The same as `*this = source.slice(from, count)`, at less cost.
  void assign_slice(const Payload& source, std::uint64_t from, std::uint64_t count) {
    if (!source.rest_.empty()) {
      *this = source.slice(from, count);
      return;
    }
    rest_.clear();
    size_ = first_.length = count;
    first_.pattern = source.first_.pattern;
    first_.offset = source.first_.is_zeros() ? 0 : source.first_.offset + from;
    first_.stored = source.first_.stored;
  }

  // These two cut the range short at the end of the payload.
  Payload slice(std::uint64_t from, std::uint64_t count) const;
  void copy_part(std::uint64_t from, ByteSpan out) const;
  // The rest of the payload keeps its extents, and is not turned into real bytes.
  void overwrite(std::uint64_t from, ByteView bytes);
  void copy_to(std::uint8_t* destination) const;
  Bytes bytes() const;

  // Hashes descriptions where it can, so it costs nothing per generated byte.
  void add_to(sim::Hash& hash) const;

 private:
  std::uint64_t size_ = 0;
  Extent first_;
  FurtherExtents rest_;
};

struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// Returns the ranges in which two payloads hold the same bytes, in order. It compares extent by extent, so
// one wrong byte leaves its whole stretch out.
std::vector<Range> agreeing_ranges(const Payload& a, const Payload& b);

bool same_bytes(const Payload& a, const Payload& b);

}  // namespace rdmasim::base
