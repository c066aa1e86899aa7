#pragma once

#include <cstdint>
#include <set>

#include "models/base/payload.h"

namespace rdmasim::base {

// Bytes that lie outside the simulator, such as those of another process.
class ForeignBytes {
 public:
  virtual ~ForeignBytes() = default;
  virtual void read(std::uint64_t offset, ByteSpan out) = 0;
  virtual void write(std::uint64_t offset, ByteView bytes) = 0;
};

// A buffer of any size. It describes its content as extents, so gigabytes cost a few words, unless it sits
// on bytes that the caller owns.
class Memory {
 public:
  explicit Memory(std::uint64_t size) : size_(size) {}  // starts zeroed
  explicit Memory(ByteSpan backing)
      : size_(backing.size()),
        backing_(backing),
        kind_(backing.empty() ? Kind::kDescribed : Kind::kBorrowed) {}
  Memory(std::uint64_t size, ForeignBytes& bytes) : size_(size), foreign_(&bytes), kind_(Kind::kForeign) {}
  Memory(Memory&&) = default;
  Memory& operator=(Memory&&) = default;

  // Makes memory that owns real bytes, all set to `filler`. They are allocated only as far as they are
  // accessed, because most of a ring never is. A view of them is valid until the next call.
  Memory(std::uint64_t size, std::uint8_t filler) : size_(size), kind_(Kind::kOwned), filler_(filler) {}

  std::uint64_t size() const { return size_; }
  bool holds(std::uint64_t offset, std::uint64_t length) const {
    return offset <= size_ && length <= size_ - offset;
  }

  // The result is empty unless the memory has a backing, which is real bytes of the simulator's.
  ByteSpan backing() const { return has_backing() ? backing(0, size_) : ByteSpan(); }
  bool has_backing() const { return kind_ == Kind::kBorrowed || kind_ == Kind::kOwned; }
  ByteSpan backing(std::uint64_t offset, std::uint64_t length) const {
    if (offset + length > backing_.size()) grow_until(offset + length);
    return backing_.subspan(offset, length);
  }

  void append_to(Payload& out, std::uint64_t offset, std::uint64_t length) const;
  Payload read(std::uint64_t offset, std::uint64_t length) const;
  void write(std::uint64_t offset, const Payload& data);

  std::size_t piece_count() const { return pieces_.size() + (only_piece_.extent.length > 0 ? 1 : 0); }

 private:
  enum class Kind : std::uint8_t { kDescribed, kBorrowed, kOwned, kForeign };

  // Pieces never overlap, so trimming one in place keeps the set's order. Gaps read as zeros.
  struct Piece {
    mutable std::uint64_t start;
    mutable Extent extent;

    std::uint64_t end() const { return start + extent.length; }
    friend bool operator<(const Piece& a, const Piece& b) { return a.start < b.start; }
    friend bool operator<(const Piece& piece, std::uint64_t offset) { return piece.start < offset; }
  };

  void write(std::uint64_t offset, const Extent& extent);
  bool write_only_piece(std::uint64_t offset, const Extent& extent);
  void grow_until(std::uint64_t end) const;

  std::uint64_t size_;
  mutable ByteSpan backing_;
  mutable Bytes owned_;
  ForeignBytes* foreign_ = nullptr;
  Kind kind_ = Kind::kDescribed;
  std::uint8_t filler_ = 0;
  // Most buffers hold one message, which then needs no node of the set. At most one of these two has content.
  Piece only_piece_{};
  std::set<Piece, std::less<>> pieces_;
};

}  // namespace rdmasim::base
