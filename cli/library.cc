#include "cli/library.h"

#include <fmt/core.h>

#include <optional>

#include "analysis/suites/suite_files.h"
#include "models/base/environment_error.h"
#include "models/base/text.h"
#include "scenarios/yaml/document.h"

namespace rdmasim::cli {
namespace {

// Returns where an installed program keeps its library, and where a build does. Both are relative to the
// program, so it can be moved.
std::vector<std::filesystem::path> library_places() {
  std::error_code unknown;
  const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path();
  return {home / "share/rdmasim/library", (home / RDMASIM_DATA_FROM_PROGRAM / "library").lexically_normal()};
}

std::optional<std::filesystem::path> find_library() {
  for (const std::filesystem::path& place : library_places()) {
    std::error_code missing;
    if (std::filesystem::is_directory(place, missing)) return place;
  }
  return std::nullopt;
}

bool is_written_as_path(const std::string& given) {
  return given.empty() || given.starts_with('/') || given.starts_with('.') || given.ends_with(".yaml") ||
         given.ends_with(".yml") || given.ends_with(".json");
}

}  // namespace

std::string LibraryScenario::description() const {
  scenarios::CommandFiles files;
  const scenarios::NodePtr line = scenarios::parse_yaml(files.read(path), path)->find("description");
  return line ? line->text : "";
}

std::filesystem::path library_folder() {
  if (const auto folder = find_library()) return *folder;
  throw base::EnvironmentError(
      fmt::format("the library of scenarios is not installed in {}", library_places().back().string()));
}

std::vector<LibraryScenario> library_scenarios() {
  const std::filesystem::path folder = library_folder();
  std::vector<LibraryScenario> all;
  for (const std::string& path : analysis::yaml_files_under(folder))
    all.push_back({std::filesystem::path(path).lexically_relative(folder).replace_extension(), path});
  return all;
}

std::string path_of_scenario(const std::string& given) {
  std::error_code missing;
  // A folder with a scenario's name, such as that of its campaign, does not hide the scenario.
  const bool is_folder = std::filesystem::is_directory(given, missing);
  const bool is_file = !is_folder && std::filesystem::exists(given, missing);
  if (is_file || is_written_as_path(given) || !find_library()) return given;

  const bool has_group = given.find('/') != std::string::npos;
  std::vector<std::string> known;
  std::vector<std::string> matches;
  std::string path;
  for (const LibraryScenario& scenario : library_scenarios()) {
    known.push_back(has_group ? scenario.name : std::filesystem::path(scenario.name).filename().string());
    if (known.back() != given) continue;
    matches.push_back(scenario.name);
    path = scenario.path;
  }
  if (matches.size() == 1) return path;
  if (is_folder) return given;
  throw scenarios::InputError(
      scenarios::Location::whole(given),
      matches.empty() ? "there is no such file: " + scenarios::unknown_name("library scenario", given, known)
                      : "the library has several of that name; write " + base::join_words(matches, "or"));
}

std::string path_of_group_or_scenario(const std::string& given) {
  std::error_code missing;
  const std::optional<std::filesystem::path> library = find_library();
  const bool is_group =
      library && !is_written_as_path(given) && std::filesystem::is_directory(*library / given, missing);
  return is_group ? (*library / given).string() : path_of_scenario(given);
}

std::string path_of_suite_or_scenario(const std::string& given) {
  return given == "library" ? library_folder().string() : path_of_group_or_scenario(given);
}

bool is_library_folder(const std::filesystem::path& folder) {
  return find_library() == folder;
}

}  // namespace rdmasim::cli
