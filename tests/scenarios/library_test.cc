#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "analysis/suites/suite.h"
#include "tests/support/run.h"

namespace rdmasim::scenarios {
namespace {

// The two groups of large runs would take minutes under the sanitizers. The release build's tests run them.
analysis::SuiteFiles library_in(CommandFiles& files) {
  std::vector<std::string> groups;
  for (const auto& group : std::filesystem::directory_iterator(RDMASIM_SOURCE_DIR "/scenarios/library")) {
    if (group.path().filename() != "papers" && group.path().filename() != "clusters")
      groups.push_back(group.path());
  }
  std::ranges::sort(groups);
  return analysis::find_suite_files(files, groups);
}

// The statuses that its steps poll for, and the events that they wait for.
std::set<std::string_view> outcomes_expected_by(const Scenario& scenario) {
  std::set<std::string_view> names;
  for (const Host& host : scenario.hosts) {
    if (!host.steps) continue;
    for_each_step(*host.steps, [&names](const Step& step) {
      if (const auto* const poll = std::get_if<PollStep>(&step.action)) names.insert(poll->expect.name);
      if (const auto* const wait = std::get_if<WaitStep>(&step.action)) names.insert(wait->event.name);
    });
  }
  return names;
}

TEST(Library, EveryScenarioPassesWithoutWarningsAndKeepsToItsGoldenTrace) {
  CommandFiles files;
  for (const analysis::CaseResult& result :
       analysis::run_suite(files, library_in(files), {.keep_going = [] { return true; }})) {
    SCOPED_TRACE(result.file);
    for (const auto& failure : result.failures) ADD_FAILURE() << failure.message;
    EXPECT_EQ(result.outcome, analysis::CaseResult::Outcome::kPass);
    EXPECT_EQ(result.golden, analysis::CaseResult::Golden::kSame);
    EXPECT_TRUE(result.warnings.empty());
    EXPECT_TRUE(files.read(result.file).find("description: ") != std::string::npos);
  }
}

TEST(Library, EveryCompletionStatusAndAsyncEventIsExpectedByAStepAndComesInItsRun) {
  std::set<std::string_view> unshown;
  for (const auto& status : verbs::kWcStatuses) unshown.insert(status.name);
  for (const auto& event : verbs::kAsyncEvents) unshown.insert(event.name);
  CommandFiles files;
  for (const std::string& path : library_in(files).scenarios) {
    if (unshown.empty()) break;
    const Scenario scenario = load_scenario(files, path);
    const std::set<std::string_view> expected = outcomes_expected_by(scenario);
    // Only a scenario that may show something new is worth its run.
    if (std::ranges::none_of(expected, [&](std::string_view name) { return unshown.contains(name); }))
      continue;
    const RunResult result = backends::simulate(scenario, scenario.seed);
    EXPECT_EQ(test::complaints(result), "") << path;
    const auto note = [&](std::string_view name) {
      if (expected.contains(name)) unshown.erase(name);
    };
    for (const auto& each : result.completions) note(base::name_of(verbs::kWcStatuses, each.fields.status));
    for (const auto& event : result.events) note(event.name);
  }
  EXPECT_THAT(unshown, testing::IsEmpty());
}

}  // namespace
}  // namespace rdmasim::scenarios
