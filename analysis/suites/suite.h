#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "models/base/names.h"
#include "scenarios/result.h"

namespace rdmasim::analysis {

struct SuiteOptions {
  bool update = false;
  unsigned threads = 1;
  // Asked now and then, from any thread.
  std::function<bool()> keep_going;
  // Told of each scenario as it ends, from any thread.
  std::function<void()> on_done;
};

struct CaseResult {
  enum class Outcome : std::uint8_t { kPass, kFail, kError, kSkipped };
  enum class Golden : std::uint8_t { kNone, kSame, kDiffers, kWritten };

  std::string file;
  Outcome outcome = Outcome::kSkipped;
  Golden golden = Golden::kNone;
  std::vector<scenarios::RunResult::Failure> failures;
  std::vector<scenarios::RunResult::Failure> warnings;
  double seconds = 0;  // of wall time
};

inline constexpr base::Named<CaseResult::Outcome> kCaseOutcomes[] = {
    {CaseResult::Outcome::kPass, "pass"},
    {CaseResult::Outcome::kFail, "fail"},
    {CaseResult::Outcome::kError, "error"},
    {CaseResult::Outcome::kSkipped, "skipped"}};
inline constexpr base::Named<CaseResult::Golden> kGoldenOutcomes[] = {
    {CaseResult::Golden::kNone, "none"},
    {CaseResult::Golden::kSame, "same"},
    {CaseResult::Golden::kDiffers, "differs"},
    {CaseResult::Golden::kWritten, "written"}};

// In order, and without the hidden ones. It opens none of them. Throws InputError if there is none.
std::vector<std::string> yaml_files_under(const std::string& folder);

// The files themselves, and the YAML files under the folders that are not profiles, each once and in order.
// Throws InputError.
std::vector<std::string> find_scenarios(const std::vector<std::string>& paths);

// In the order of the files, however many threads there are. Throws EnvironmentError.
std::vector<CaseResult> run_suite(const std::vector<std::string>& files, const SuiteOptions& options);

}  // namespace rdmasim::analysis
