#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/base/names.h"
#include "models/hca/entries.h"

// What may not happen. A rule judges only what can be observed, and never asks which quirk is on.
namespace rdmasim::traces {

enum class Rule : std::uint8_t { kInvalidFieldRead, kDataNotAsSent };

inline constexpr base::Named<Rule> kRules[] = {
    {Rule::kInvalidFieldRead, "cqe.invalid-field-read",
     "A driver read bytes 0x04 to 0x17 of an error CQE. They are reserved: only the QPN, the WQE counter, "
     "the "
     "two syndromes and the last byte mean anything."},
    {Rule::kDataNotAsSent, "data.not-as-sent",
     "Data arrived that differs from what was sent, in the wrong place, out of order or twice, or a reliable "
     "request succeeded without having taken effect."},
};

// Why reading those bytes of a CQE (bit n for byte n) breaks cqe.invalid-field-read, if it does.
std::optional<std::string> judge_cqe_read(const hca::Entry& entry, std::uint32_t bytes_read);

}  // namespace rdmasim::traces
