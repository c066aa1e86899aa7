#include "analysis/suites/suite.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>

#include "analysis/outline/outliner.h"
#include "analysis/parallel.h"
#include "analysis/suites/golden.h"
#include "backends/sim/simulation.h"
#include "scenarios/language/loader.h"
#include "scenarios/language/profile_keys.h"
#include "traces/output_file.h"

namespace rdmasim::analysis {
namespace {

namespace fs = std::filesystem;
using scenarios::InputError;
using scenarios::Location;

std::string golden_path_of(const std::string& scenario) {
  return fs::path(scenario).replace_extension(".golden");
}

std::vector<std::string> scenarios_under(const std::string& folder) {
  std::vector<std::string> files = yaml_files_under(folder);
  std::erase_if(files, [](const std::string& file) {
    // A pipe can be read only once.
    std::error_code unreadable;
    return fs::is_regular_file(file, unreadable) && scenarios::is_profile_file(file);
  });
  if (files.empty()) throw InputError(Location::whole(folder), "it has profiles, but no scenario");
  return files;
}

std::optional<std::string> read_golden(const std::string& path) {
  std::error_code unreadable;
  if (!fs::exists(path, unreadable) && !unreadable) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  if (!file || fs::is_directory(path, unreadable)) throw base::EnvironmentError("cannot read " + path);
  return std::string(std::istreambuf_iterator<char>(file), {});
}

void judge_golden(const std::optional<std::string>& stored, const std::string& fresh, bool update,
                  CaseResult& result) {
  const std::string path = golden_path_of(result.file);
  if (update) {
    // What a failing run does is nothing to hold later ones to.
    if (!result.failures.empty()) return;
    result.golden = stored == fresh ? CaseResult::Golden::kSame : CaseResult::Golden::kWritten;
    if (stored != fresh) traces::write_file(path, fresh);
    return;
  }
  const std::optional<GoldenDifference> difference = compare_golden(*stored, path, fresh);
  result.golden = difference ? CaseResult::Golden::kDiffers : CaseResult::Golden::kSame;
  if (!difference) return;
  Location where = Location::whole(path);
  where.line = static_cast<std::uint32_t>(difference->line);
  where.column = 1;
  result.failures.push_back({where, difference->message});
}

void run_case(const SuiteOptions& options, CaseResult& result) {
  const scenarios::Scenario scenario = scenarios::load_scenario(result.file);
  const std::optional<std::string> stored = read_golden(golden_path_of(result.file));
  RunOutliner outliner;
  backends::Observers observers;
  if (stored || options.update) observers.taps.push_back(&outliner);
  observers.keep_going = [&options](const backends::Progress& /*now*/) { return options.keep_going(); };
  const scenarios::RunResult run = backends::simulate(scenario, scenario.seed, observers);
  if (run.interrupted) return;

  for (const scenarios::RunResult::Violation& violation : run.violations) {
    if (!violation.expected)
      result.failures.push_back(
          {Location::whole(result.file), violation.accusation(scenario.name_of(violation.by))});
  }
  result.failures.insert(result.failures.end(), run.failures.begin(), run.failures.end());
  result.warnings = run.warnings;
  if (stored || options.update)
    judge_golden(stored, golden_text(outliner.finish(scenario.host_names()), run), options.update, result);
  result.outcome = result.failures.empty() ? CaseResult::Outcome::kPass : CaseResult::Outcome::kFail;
}

}  // namespace

std::vector<std::string> yaml_files_under(const std::string& folder) {
  std::vector<std::string> files;
  try {
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
      const fs::path& path = entry->path();
      if (path.filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if ((path.extension() == ".yaml" || path.extension() == ".yml") && !entry->is_directory()) {
        files.push_back(path);
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw base::EnvironmentError(
        fmt::format("cannot read the folder {}: {}", folder, error.code().message()));
  }
  if (files.empty()) throw InputError(Location::whole(folder), "there is no .yaml or .yml file in it");
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> find_scenarios(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::map<fs::path, fs::path> by_golden;
  for (const std::string& path : paths) {
    std::error_code missing;
    if (!fs::exists(path, missing))
      throw InputError(Location::whole(path), "there is no such file or folder");
    for (const std::string& file :
         fs::is_directory(path, missing) ? scenarios_under(path) : std::vector{path}) {
      if (fs::path(file).extension() == ".golden")
        throw InputError(Location::whole(file), "this is a golden trace; name its scenario");
      const fs::path absolute = fs::absolute(file).lexically_normal();
      const auto [other, is_new] = by_golden.try_emplace(golden_path_of(absolute), absolute);
      if (is_new) files.push_back(file);
      if (other->second != absolute)
        throw InputError(Location::whole(file), fmt::format("it would share its golden trace with {}",
                                                            other->second.filename().string()));
    }
  }
  return files;
}

std::vector<CaseResult> run_suite(const std::vector<std::string>& files, const SuiteOptions& options) {
  std::vector<CaseResult> results(files.size());
  run_in_parallel(files.size(), options.threads, [&](std::size_t index) {
    CaseResult& result = results[index];
    result.file = files[index];
    if (!options.keep_going()) return;
    const auto start = std::chrono::steady_clock::now();
    try {
      run_case(options, result);
    } catch (const InputError& error) {
      result.outcome = CaseResult::Outcome::kError;
      result.failures.push_back({error.where(), error.what()});
    }
    result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (options.on_done) options.on_done();
  });
  return results;
}

}  // namespace rdmasim::analysis
