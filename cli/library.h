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

// These throw EnvironmentError if the program has been parted from its library.
std::filesystem::path library_folder();
std::vector<LibraryScenario> library_scenarios();

// A file of that name comes first. A name from the library may lack its group if no other group has it.
// Throws InputError.
std::string path_of_scenario(const std::string& given);

}  // namespace rdmasim::cli
