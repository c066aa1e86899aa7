#include "models/base/payload.h"

#include <algorithm>
#include <array>
#include <utility>

namespace rdmasim::base {
namespace {

void generate(std::uint64_t pattern, std::uint64_t offset, ByteSpan out) {
  const std::uint64_t key = sim::mix(pattern);
  for (std::uint64_t index = offset / 8, skipped = offset % 8; !out.empty(); ++index, skipped = 0) {
    const WordBytes word = to_little_endian(sim::mix(key + index * sim::kGoldenGamma));
    if (skipped == 0 && out.size() >= word.size()) {
      // A copy of a known size is one instruction.
      std::memcpy(out.data(), word.data(), word.size());
      out = out.subspan(word.size());
    } else {
      const std::size_t count = std::min(word.size() - skipped, out.size());
      std::memcpy(out.data(), word.data() + skipped, count);
      out = out.subspan(count);
    }
  }
}

// The two extents must be equally long.
bool same_content(const Extent& a, const Extent& b) {
  if (a.pattern == b.pattern && a.stored == b.stored && a.offset == b.offset) return true;
  constexpr std::uint64_t kChunk = 256;
  std::array<std::uint8_t, kChunk> left{};
  std::array<std::uint8_t, kChunk> right{};
  for (std::uint64_t at = 0; at < a.length; at += kChunk) {
    const std::uint64_t count = std::min(kChunk, a.length - at);
    a.slice(at, count).copy_to(left.data());
    b.slice(at, count).copy_to(right.data());
    if (left != right) return false;
  }
  return true;
}

// Calls visit(offset, a's extent, b's extent) for each stretch that lies in one extent of both.
template <class Visit>
void for_each_aligned(const Payload& a, const Payload& b, Visit visit) {
  std::size_t index_a = 0;
  std::size_t index_b = 0;
  std::uint64_t start_a = 0;
  std::uint64_t start_b = 0;
  for (std::uint64_t at = 0; at < std::min(a.size(), b.size());) {
    const Extent& left = a.extent(index_a);
    const Extent& right = b.extent(index_b);
    const std::uint64_t end = std::min(start_a + left.length, start_b + right.length);
    visit(at, left.slice(at - start_a, end - at), right.slice(at - start_b, end - at));
    at = end;
    if (end == start_a + left.length) {
      ++index_a;
      start_a = end;
    }
    if (end == start_b + right.length) {
      ++index_b;
      start_b = end;
    }
  }
}

}  // namespace

Extent Extent::copy_of(ByteView bytes) {
  return {.length = bytes.size(), .stored = std::make_shared<const Bytes>(bytes.begin(), bytes.end())};
}

void Extent::copy_to(std::uint8_t* destination) const {
  if (stored) {
    std::copy_n(stored->data() + offset, length, destination);
  } else if (pattern != 0) {
    generate(pattern, offset, {destination, length});
  } else {
    std::fill_n(destination, length, 0);
  }
}

void Payload::append(Extent extent) {
  if (extent.length == 0) return;
  const bool was_empty = empty();
  size_ += extent.length;
  Extent& last = rest_.empty() ? first_ : rest_.edit().back();
  if (was_empty) {
    first_ = std::move(extent);
  } else if (last.continues_with(extent)) {
    last.length += extent.length;
  } else {
    rest_.edit().push_back(std::move(extent));
  }
}

Payload Payload::slice(std::uint64_t from, std::uint64_t count) const {
  Payload part;
  for (std::size_t i = 0; i < extent_count() && part.size() < count; ++i) {
    const Extent& source = extent(i);
    if (from >= source.length) {
      from -= source.length;
      continue;
    }
    part.append(source.slice(from, std::min(source.length - from, count - part.size())));
    from = 0;
  }
  return part;
}

void Payload::copy_part(std::uint64_t from, ByteSpan out) const {
  for (std::size_t i = 0; i < extent_count() && !out.empty(); ++i) {
    const Extent& source = extent(i);
    if (from >= source.length) {
      from -= source.length;
      continue;
    }
    const std::uint64_t count = std::min<std::uint64_t>(source.length - from, out.size());
    source.slice(std::exchange(from, 0), count).copy_to(out.data());
    out = out.subspan(count);
  }
}

void Payload::overwrite(std::uint64_t from, ByteView bytes) {
  Payload changed = slice(0, from);
  changed.append(Extent::copy_of(bytes));
  changed.append(slice(changed.size(), size_));
  *this = std::move(changed);
}

void Payload::copy_to(std::uint8_t* destination) const {
  for (std::size_t i = 0; i < extent_count(); ++i) {
    extent(i).copy_to(destination);
    destination += extent(i).length;
  }
}

Bytes Payload::bytes() const {
  Bytes out(size_);
  copy_to(out.data());
  return out;
}

void Payload::add_to(sim::Hash& hash) const {
  for (std::size_t i = 0; i < extent_count(); ++i) {
    const Extent& part = extent(i);
    if (part.stored) {
      hash.add(ByteView(*part.stored).subspan(part.offset, part.length));
    } else {
      hash.add(part.pattern);
      hash.add(part.offset);
      hash.add(part.length);
    }
  }
}

std::vector<Range> agreeing_ranges(const Payload& a, const Payload& b) {
  std::vector<Range> ranges;
  for_each_aligned(a, b, [&](std::uint64_t at, const Extent& left, const Extent& right) {
    if (same_content(left, right)) ranges.push_back({at, at + left.length});
  });
  return ranges;
}

bool same_bytes(const Payload& a, const Payload& b) {
  bool same = a.size() == b.size();
  for_each_aligned(a, b, [&](std::uint64_t /*at*/, const Extent& left, const Extent& right) {
    same = same && same_content(left, right);
  });
  return same;
}

}  // namespace rdmasim::base
