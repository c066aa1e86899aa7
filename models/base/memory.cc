#include "models/base/memory.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "sim/invariant.h"

namespace rdmasim::base {

void Memory::append_to(Payload& out, std::uint64_t offset, std::uint64_t length) const {
  sim::invariant(holds(offset, length), "a read ran past the end of a buffer");
  if (kind_ == Kind::kForeign) {
    auto bytes = std::make_shared<Bytes>(length);
    foreign_->read(offset, *bytes);
    return out.append({.length = length, .stored = std::move(bytes)});
  }
  if (has_backing()) {
    out.append(Extent::copy_of(backing(offset, length)));
    return;
  }
  const std::uint64_t end = offset + length;
  const auto take_from = [&](const Piece& piece) {
    if (piece.start > offset) {
      out.append(Extent::zeros(piece.start - offset));
      offset = piece.start;
    }
    const std::uint64_t count = std::min(end, piece.end()) - offset;
    out.append(piece.extent.slice(offset - piece.start, count));
    offset += count;
  };
  if (only_piece_.start < end && only_piece_.end() > offset) take_from(only_piece_);
  auto piece = pieces_.lower_bound(offset);
  if (piece != pieces_.begin() && std::prev(piece)->end() > offset) --piece;
  for (; piece != pieces_.end() && piece->start < end; ++piece) take_from(*piece);
  if (offset < end) out.append(Extent::zeros(end - offset));
}

void Memory::grow_until(std::uint64_t end) const {
  constexpr std::uint64_t kLeast = 64;
  owned_.resize(std::min(std::max({end, 2 * owned_.size(), kLeast}), size_), filler_);
  backing_ = owned_;
}

Payload Memory::read(std::uint64_t offset, std::uint64_t length) const {
  Payload out;
  append_to(out, offset, length);
  return out;
}

void Memory::write(std::uint64_t offset, const Payload& data) {
  sim::invariant(holds(offset, data.size()), "a write ran past the end of a buffer");
  if (kind_ == Kind::kForeign) return foreign_->write(offset, data.bytes());
  if (has_backing()) {
    data.copy_to(backing(offset, data.size()).data());
    return;
  }
  for (std::size_t i = 0; i < data.extent_count(); ++i) {
    write(offset, data.extent(i));
    offset += data.extent(i).length;
  }
}

// Returns false if the buffer now needs more pieces than one.
bool Memory::write_only_piece(std::uint64_t offset, const Extent& extent) {
  Piece& piece = only_piece_;
  if (piece.extent.length == 0 || (offset <= piece.start && offset + extent.length >= piece.end())) {
    piece = {offset, extent};
  } else if (piece.end() == offset && piece.extent.continues_with(extent)) {
    piece.extent.length += extent.length;
  } else {
    pieces_.insert(std::exchange(piece, {}));
    return false;
  }
  return true;
}

void Memory::write(std::uint64_t offset, const Extent& extent) {
  if (pieces_.empty() && write_only_piece(offset, extent)) return;
  const std::uint64_t end = offset + extent.length;
  const auto tail_of = [end](const Piece& piece) {
    return Piece{end, piece.extent.slice(end - piece.start, piece.end() - end)};
  };

  auto next = pieces_.lower_bound(offset);
  const Piece* before = next == pieces_.begin() ? nullptr : &*std::prev(next);
  if (before != nullptr && before->end() > offset) {
    if (before->end() > end) next = pieces_.insert(next, tail_of(*before));
    before->extent.length = offset - before->start;
  }
  while (next != pieces_.end() && next->end() <= end) next = pieces_.erase(next);
  if (next != pieces_.end() && next->start < end) {
    next->extent = tail_of(*next).extent;
    next->start = end;
  }

  if (before != nullptr && before->end() == offset && before->extent.continues_with(extent)) {
    before->extent.length += extent.length;
  } else {
    pieces_.insert(next, Piece{offset, extent});
  }
}

}  // namespace rdmasim::base
