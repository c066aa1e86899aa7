#include "cli/files.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "cli/console.h"
#include "cli/flag_values.h"
#include "scenarios/yaml/location.h"

namespace rdmasim::cli {

using scenarios::InputError;
using scenarios::Location;

namespace {

bool is_open_as(const std::string& path, int descriptor) {
  struct stat named {};
  struct stat open {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &open) == 0 && named.st_dev == open.st_dev &&
         named.st_ino == open.st_ino && !S_ISCHR(named.st_mode);
}

bool is_same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (b == "-") return is_open_as(a, STDIN_FILENO);
  if (fs::is_character_file(a, missing)) return false;
  return fs::equivalent(a, b, missing) ||
         fs::absolute(a, missing).lexically_normal() == fs::absolute(b, missing).lexically_normal();
}

}  // namespace

void check_output_path(const std::string& flag, const std::string& output,
                       const std::vector<std::string>& others) {
  for (const std::string& other : others) {
    if (!other.empty() && is_same_file(output, other))
      refuse_flag(flag, fmt::format("it would overwrite {}", capture_name(other)));
  }
  if (is_open_as(output, STDOUT_FILENO)) refuse_flag(flag, "it would mix with standard output");
}

std::string capture_name(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

traces::CaptureReader open_capture(const std::string& path) {
  try {
    return traces::CaptureReader(traces::open_source(path));
  } catch (const traces::BadCapture& error) {
    throw InputError(Location::whole(capture_name(path)), error.what());
  }
}

std::vector<std::string> warn_about(const std::string& path, const traces::CaptureReader& reader,
                                    const traces::Tally& tally) {
  std::vector<std::string> warnings;
  if (!reader.warning().empty()) warnings.push_back(reader.warning());
  for (const unsigned link : tally.unknown_links)
    warnings.push_back(fmt::format("frames of link type {} cannot be read, and count as unrelated", link));
  for (const std::string& warning : warnings)
    print_diagnostic(located(Location::whole(capture_name(path)), "warning: " + warning));
  return warnings;
}

std::string address_in(const std::string& flag, const std::string& text) {
  const std::optional<std::string> address = traces::normal_address(text);
  if (!address) refuse_flag(flag, scenarios::quoted(text) + " is neither an IP address nor a LID");
  return *address;
}

}  // namespace rdmasim::cli
