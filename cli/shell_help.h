#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

// What the shell and man know of the program, from the same description as --help.
namespace rdmasim::cli {

// Empty unless its value is one of a few words. CLI11 names the type of such an option TEXT:{a,b}.
inline std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t open = type.find('{');
  if (open == std::string::npos) return {};
  return CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
}

std::string man_page(const CLI::App& program);
std::string bash_completion(const CLI::App& program);

}  // namespace rdmasim::cli
