#include "sim/random.h"

namespace rdmasim::sim {
namespace {

std::uint64_t initial_state(std::uint64_t seed, std::string_view owner, std::string_view purpose) {
  Hash hash;
  hash.add(mix(seed));
  hash.add(owner);
  hash.add(purpose);
  return hash.value();
}

}  // namespace

Random::Random(std::uint64_t seed, std::string_view owner, std::string_view purpose)
    : state_(initial_state(seed, owner, purpose)) {}

std::uint64_t Random::below(std::uint64_t bound) {
  // Draws under 2^64 mod bound would favour small results.
  const std::uint64_t biased = (0 - bound) % bound;
  std::uint64_t draw = next();
  while (draw < biased) draw = next();
  return draw % bound;
}

bool Random::chance(double probability) {
  // Both sides are exact in a double, so every compiler agrees.
  return static_cast<double>(next() >> 11) < probability * 0x1p53;
}

}  // namespace rdmasim::sim
