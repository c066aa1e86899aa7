#pragma once

#include <cstddef>
#include <functional>

#include "analysis/import/draft.h"
#include "analysis/import/nvme_sessions.h"

namespace rdmasim::analysis {

// Gives the sessions' hosts their NVMe steps, and their targets an `nvme_target`. A target waits for no step,
// so these steps can follow any others. `host_for` returns the place of a capture's host in the draft.
void write_nvme_steps(const NvmeSessions& nvme, Draft& draft,
                      const std::function<std::size_t(fabric::NodeId)>& host_for);

}  // namespace rdmasim::analysis
