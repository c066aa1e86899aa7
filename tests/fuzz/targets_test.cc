// Keeps the libFuzzer targets sound between searches.
#include "tests/fuzz/targets.h"

#include <gtest/gtest.h>

#include "sim/random.h"

namespace rdmasim::test {
namespace {

TEST(FuzzTargets, BearNoiseOfAnyLength) {
  for (const FuzzTarget& target : fuzz_targets()) {
    sim::Random random(1, target.name, "noise");
    for (base::Bytes noise; noise.size() < 300;) {
      EXPECT_NO_THROW(target.run(noise)) << target.name << ", " << noise.size() << " bytes";
      noise.resize(noise.size() + 1 + noise.size() / 4);
      for (std::uint8_t& byte : noise) byte = static_cast<std::uint8_t>(random.next());
    }
  }
}

}  // namespace
}  // namespace rdmasim::test
