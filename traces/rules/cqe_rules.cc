#include "traces/rules/cqe_rules.h"

#include <fmt/core.h>

#include <bit>

namespace rdmasim::traces {

std::optional<std::string> judge_cqe_read(const hca::Entry& entry, std::uint32_t bytes_read) {
  constexpr std::uint32_t kReserved = ((1U << sizeof(hca::ErrorCqe::reserved)) - 1)
                                      << hca::ErrorCqe::kReservedOffset;
  const std::uint32_t wrong = bytes_read & kReserved;
  if (wrong == 0 || !hca::is_error_cqe(entry)) return std::nullopt;
  std::string message = fmt::format(
      "the driver read bytes {:#04x} to {:#04x} of an error CQE of QP {:#x}, which are reserved",
      std::countr_zero(wrong), 31 - std::countl_zero(wrong), wire::read_bits(entry, hca::Cqe::kQpn));
  if ((wrong >> hca::Cqe::kByteCount.offset & 1) != 0) {
    message += fmt::format("; as a length they give {} bytes", wire::read_bits(entry, hca::Cqe::kByteCount));
  }
  return message;
}

}  // namespace rdmasim::traces
