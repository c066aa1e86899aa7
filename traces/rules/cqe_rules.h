#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/hca/entries.h"

namespace rdmasim::traces {

// Why reading those bytes of a CQE (bit n for byte n) breaks cqe.invalid-field-read, if it does.
std::optional<std::string> judge_cqe_read(const hca::Entry& entry, std::uint32_t bytes_read);

}  // namespace rdmasim::traces
