#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "scenarios/yaml/document.h"
#include "tests/support/run.h"

namespace rdmasim::scenarios {
namespace {

std::vector<std::string> library_files() {
  std::vector<std::string> paths;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(RDMASIM_SOURCE_DIR "/scenarios/library")) {
    if (entry.path().extension() == ".yaml") paths.push_back(entry.path().string());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

// As a whole name: PATH_MIG_ERR does not stand for PATH_MIG.
bool library_says(const std::string& phrase) {
  std::string text;
  for (const std::string& path : library_files()) text += read_file(path) + "\n";
  for (std::size_t at = text.find(phrase); at != std::string::npos; at = text.find(phrase, at + 1)) {
    const auto next = static_cast<unsigned char>(text[at + phrase.size()]);
    if (next != '_' && std::isalnum(next) == 0) return true;
  }
  return false;
}

TEST(Library, EveryScenarioPassesWithoutWarnings) {
  const std::vector<std::string> paths = library_files();
  ASSERT_FALSE(paths.empty());
  for (const std::string& path : paths) {
    SCOPED_TRACE(path);
    const Scenario scenario = load_scenario(path);
    EXPECT_NE(scenario.description, "");
    const RunResult result = backends::simulate(scenario, scenario.seed);
    EXPECT_EQ(test::complaints(result), "");
    EXPECT_TRUE(result.warnings.empty());
  }
}

TEST(Library, ShowsEveryCompletionStatus) {
  for (const auto& status : driver::kWcStatuses) {
    EXPECT_TRUE(library_says("status: " + std::string(status.name))) << status.name;
  }
}

TEST(Library, ShowsEveryAsyncEvent) {
  for (const auto& event : driver::kAsyncEvents) {
    EXPECT_TRUE(library_says("wait: " + std::string(event.name))) << event.name;
  }
}

}  // namespace
}  // namespace rdmasim::scenarios
