#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/replay/observation.h"

namespace rdmasim::analysis {

// A run on a real device, with all that it takes to simulate the same again.
struct Recording {
  std::string scenario_text;
  std::vector<std::string> overrides;
  std::uint64_t seed = 0;
  std::optional<std::string> host;  // if only one ran there
  std::string device;
  std::string profile;
  std::string transport;
  std::uint32_t mtu = 0;
  Observation seen;
};

std::string write_recording(const Recording& recording);
// Throws InputError.
Recording read_recording(const std::string& path);

}  // namespace rdmasim::analysis
