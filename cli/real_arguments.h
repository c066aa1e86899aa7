// From the command line to the options of the verbs and wire backends. These throw InputError and
// EnvironmentError.
#pragma once

#include <string>
#include <vector>

#include "backends/verbs/device_run.h"
#include "backends/wire/wire_run.h"
#include "cli/commands.h"
#include "scenarios/language/included_files.h"

namespace rdmasim::cli {

// Throws at a flag that is for another backend, or if a flag that this backend needs is missing.
void check_backend_flags(const RunArguments& arguments);

// Finds the device and the port that the flags name.
backends::DeviceOptions open_device(const RunArguments& arguments);

struct DeviceJob {
  std::string text;
  std::vector<scenarios::IncludedFile> included;
  scenarios::Scenario scenario;
  std::uint64_t seed = 0;
  backends::DeviceOptions options;
};

DeviceJob prepare_device_job(scenarios::CommandFiles& files, const RunArguments& arguments);
backends::WireOptions wire_options(const RunArguments& arguments, const scenarios::Scenario& scenario);

}  // namespace rdmasim::cli
