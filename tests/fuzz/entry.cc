// libFuzzer's way in. RDMASIM_FUZZ_TARGET names the target; without one, it lists them.
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/targets.h"

namespace {

const rdmasim::test::FuzzTarget& chosen_target() {
  const char* const name = std::getenv("RDMASIM_FUZZ_TARGET");
  for (const auto& target : rdmasim::test::fuzz_targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  for (const auto& target : rdmasim::test::fuzz_targets()) std::puts(target.name.data());
  std::fflush(stdout);
  std::_Exit(name == nullptr ? 0 : 2);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const rdmasim::test::FuzzTarget& target = chosen_target();
  target.run({data, size});
  return 0;
}
