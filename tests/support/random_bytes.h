#pragma once

#include <cstddef>
#include <cstdint>

#include "models/base/payload.h"
#include "sim/random.h"

namespace rdmasim::test {

inline base::Bytes random_bytes(sim::Random& random, std::size_t size) {
  base::Bytes bytes(size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.next());
  return bytes;
}

}  // namespace rdmasim::test
