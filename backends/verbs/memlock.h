// Tells a lack of locked memory, which is the machine's fault, from a refusal by the device.
#pragma once

#include <cstdint>

#include "backends/verbs/handles.h"

namespace rdmasim::backends {

// This is ibv_reg_mr, but it throws EnvironmentError if the limit on locked memory is in the way.
verbs::Outcome register_memory(MrHandle& region, ibv_pd* pd, std::uint64_t address, std::uint64_t length,
                               unsigned access);

// mlx4 and mlx5 pin the buffers of CQs, QPs and SRQs too. This throws EnvironmentError if that may be why the
// call, which was to make a queue of so many entries, has failed.
void blame_memlock(const verbs::Outcome& outcome, ibv_context* context, std::uint64_t entries);

}  // namespace rdmasim::backends
