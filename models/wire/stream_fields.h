// The fields of TCP segments, and of the MPA frames in them.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "models/wire/payload_fields.h"

namespace rdmasim::wire {

std::vector<PayloadField> stream_fields();

// Where a start frame has the application's private data.
std::size_t private_data_offset(const Packet& packet);

}  // namespace rdmasim::wire
