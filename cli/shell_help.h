#pragma once

#include <CLI/CLI.hpp>
#include <string>

// What the shell and man know of the program, from the same description as --help.
namespace rdmasim::cli {

std::string man_page(const CLI::App& program);
std::string bash_completion(const CLI::App& program);

}  // namespace rdmasim::cli
