#pragma once

#include <cstdint>
#include <string>

#include "scenarios/language/included_files.h"

// Tells the files of other simulators apart, so that one given under the wrong key gets a useful answer.
namespace rdmasim::scenarios {

enum class FileFormat : std::uint8_t {
  kUnknown,
  kCsv,
  kSizes,
  kHpccFlows,
  kHpccTopology,
  kHpccConfig,
  kHpccResults,
  kConweaveFlows,
  kSimaiTopology,
  kSimaiWorkload,
  kHtsimMatrix,
  kHtsimTopology,
  kGoal,
};

// Throws InputError, naming the format, if the file's first lines look like one that is not `expected`.
void refuse_other_format(const IncludedFile& file, FileFormat expected);
// The same for the formats that are not text, whichever is expected.
void refuse_binary_format(const std::string& bytes, const std::string& name);

// Returns read(). If that finds bad input in a file that looks like another format, the error says so
// instead.
template <class Read>
auto read_as(FileFormat expected, const IncludedFile& file, const Read& read) {
  try {
    return read();
  } catch (const InputError&) {
    refuse_other_format(file, expected);
    throw;
  }
}

}  // namespace rdmasim::scenarios
