// Every input that has ever made a target fail is in found/, under the target's name.
#include <gtest/gtest.h>

#include <filesystem>

#include "scenarios/yaml/document.h"
#include "tests/fuzz/targets.h"

namespace rdmasim::test {
namespace {

TEST(FuzzFinds, StayMended) {
  std::size_t count = 0;
  for (const FuzzTarget& target : fuzz_targets()) {
    std::error_code has_none;
    const std::string folder = RDMASIM_SOURCE_DIR "/tests/fuzz/found/" + std::string(target.name);
    for (const auto& entry : std::filesystem::directory_iterator(folder, has_none)) {
      const std::string text = scenarios::read_file(entry.path());
      EXPECT_NO_THROW(target.run(base::Bytes(text.begin(), text.end()))) << entry.path();
      ++count;
    }
  }
  EXPECT_GT(count, 0U);
}

}  // namespace
}  // namespace rdmasim::test
