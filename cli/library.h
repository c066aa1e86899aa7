#pragma once

#include <filesystem>
#include <string>
#include <vector>

// The scenarios that come with the program.
namespace rdmasim::cli {

struct LibraryScenario {
  std::string name;  // its group and its own, as in cm/lost-rtu
  std::string path;

  std::string description() const;
};

// These throw EnvironmentError if the program's library cannot be found.
std::filesystem::path library_folder();
std::vector<LibraryScenario> library_scenarios();

// A file of that name takes precedence over the library. A library name may omit its group if no other group
// has that name. Throws InputError.
std::string path_of_scenario(const std::string& given);

// The same, but `given` may also be a group of the library, such as "conformance".
std::string path_of_group_or_scenario(const std::string& given);
// The same, but `given` may also be "library", for all of it.
std::string path_of_suite_or_scenario(const std::string& given);

bool is_library_folder(const std::filesystem::path& folder);

}  // namespace rdmasim::cli
