#include "scenarios/percentiles.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace rdmasim::scenarios {
namespace {

// Rounded to 9 significant bits, all 64-bit values together give fewer distinct values than this.
constexpr std::size_t kMostDistinct = 16'384;

}  // namespace

std::uint64_t Percentiles::rounded(std::uint64_t value) const {
  const auto width = static_cast<unsigned>(std::bit_width(value));
  const unsigned dropped = width - std::min(width, significant_bits_);
  return value >> dropped << dropped;
}

void Percentiles::keep_bits(unsigned bits) {
  significant_bits_ = bits;
  for (const auto& [old, count] : std::exchange(counts_, {})) counts_[rounded(old)] += count;
}

void Percentiles::add(std::uint64_t value, std::uint64_t count) {
  sorted_.clear();
  total_ += count;
  sum_ += Sum{value} * count;
  largest_ = std::max(largest_, value);
  counts_[rounded(value)] += count;
  while (counts_.size() > kMostDistinct)
    keep_bits(std::min(significant_bits_, static_cast<unsigned>(std::bit_width(largest_))) - 1);
}

void Percentiles::merge(const Percentiles& other) {
  if (other.significant_bits_ < significant_bits_) keep_bits(other.significant_bits_);
  // The other's values may have been rounded, but its sum is exact.
  const Sum sum = sum_ + other.sum_;
  for (const auto& [value, count] : other.sorted()) add(value, count);
  sum_ = sum;
}

std::uint64_t Percentiles::mean() const {
  return total_ == 0 ? 0 : static_cast<std::uint64_t>((sum_ + total_ / 2) / total_);
}

const Percentiles::Counts& Percentiles::sorted() const {
  if (sorted_.empty()) {
    sorted_.assign(counts_.begin(), counts_.end());
    std::ranges::sort(sorted_);
  }
  return sorted_;
}

std::uint64_t Percentiles::at_per_mille(unsigned per_mille) const {
  const std::uint64_t rank = (total_ * per_mille + 999) / 1000;
  std::uint64_t seen = 0;
  for (const auto& [value, count] : sorted()) {
    seen += count;
    if (seen >= rank) return value;
  }
  return 0;
}

}  // namespace rdmasim::scenarios
