#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/replay/observation.h"
#include "backends/verbs/devices.h"
#include "models/base/names.h"
#include "scenarios/language/included_files.h"

namespace rdmasim::analysis {

// A run on a real device, with all that it takes to simulate the same again.
struct Recording {
  std::string scenario_text;
  std::vector<std::string> overrides;
  std::uint64_t seed = 0;
  std::optional<std::string> host;  // if only one ran there
  backends::DeviceFacts device;
  Observation seen;
  std::vector<scenarios::IncludedFile> included;
};

// What has become of one scenario of a folder.
enum class ReplayOutcome : std::uint8_t { kSame, kKnown, kDifferent, kSkipped, kInvalid, kBlocked };

inline constexpr base::Named<ReplayOutcome> kReplayOutcomes[] = {
    {ReplayOutcome::kSame, "same"},           {ReplayOutcome::kKnown, "known"},
    {ReplayOutcome::kDifferent, "different"}, {ReplayOutcome::kSkipped, "skipped"},
    {ReplayOutcome::kInvalid, "invalid"},     {ReplayOutcome::kBlocked, "blocked"}};

// Why a scenario has not run: the device cannot run it, it has a mistake, or the machine was in the way.
struct NotRun {
  ReplayOutcome outcome = ReplayOutcome::kSkipped;
  std::string reason;
};

struct SuiteRecording {
  struct Entry {
    std::string name;
    std::variant<NotRun, Recording> run;
  };

  std::string version;  // of the program that made it
  backends::DeviceFacts device;
  std::vector<Entry> entries;
};

nlohmann::ordered_json item_json(const Item& item);

std::string write_recording(const Recording& recording);
std::string write_recording(const SuiteRecording& suite);
// Throws InputError.
std::variant<Recording, SuiteRecording> read_recording(scenarios::CommandFiles& files,
                                                       const std::string& path);

}  // namespace rdmasim::analysis
