#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "sim/flat_lookup.h"

namespace rdmasim::scenarios {

// Percentiles in bounded memory. They are exact up to 16,384 distinct values; beyond that, values lose low
// bits, and stay within 0.4% of the truth.
class Percentiles {
 public:
  void add(std::uint64_t value, std::uint64_t count = 1);
  void merge(const Percentiles& other);

  // Uses the nearest-rank method. Returns 0 if nothing was added.
  std::uint64_t at(unsigned percent) const { return at_per_mille(10 * percent); }
  std::uint64_t at_per_mille(unsigned per_mille) const;
  std::uint64_t count() const { return total_; }
  // It is exact but for rounding to the nearest whole number. Returns 0 if nothing was added.
  std::uint64_t mean() const;

 private:
  using Counts = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

  __extension__ using Sum = unsigned __int128;

  std::uint64_t rounded(std::uint64_t value) const;

  void keep_bits(unsigned bits);
  const Counts& sorted() const;

  sim::FlatLookup<std::uint64_t, std::uint64_t> counts_;
  mutable Counts sorted_;  // the same, once they are asked for
  Sum sum_ = 0;
  std::uint64_t largest_ = 0;
  std::uint64_t total_ = 0;
  unsigned significant_bits_ = 64;
};

}  // namespace rdmasim::scenarios
