// What `replay` prints, for one scenario and for a folder.
#pragma once

#include <string>

#include "analysis/replay/suite_replay.h"
#include "cli/console.h"

namespace rdmasim::cli {

std::string replay_text(const analysis::Comparison& comparison, const backends::DeviceFacts& device);
Json replay_json(const analysis::Comparison& comparison, const backends::DeviceFacts& device);

std::string replay_text(const analysis::SuiteComparison& suite, const backends::DeviceFacts& device);
Json replay_json(const analysis::SuiteComparison& suite, const backends::DeviceFacts& device);

}  // namespace rdmasim::cli
