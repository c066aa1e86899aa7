#include "models/wire/nvme_commands.h"

#include <fmt/core.h>

namespace rdmasim::wire {
namespace {

constexpr base::Named<std::uint8_t> kFabricsCommands[] = {{0x00, "Property Set"},
                                                          {0x01, "Connect"},
                                                          {0x04, "Property Get"},
                                                          {0x05, "Authentication Send"},
                                                          {0x06, "Authentication Receive"}};

constexpr base::Named<std::uint8_t> kAdminCommands[] = {
    {0x00, "Delete I/O Submission Queue"},
    {0x01, "Create I/O Submission Queue"},
    {0x02, "Get Log Page"},
    {0x04, "Delete I/O Completion Queue"},
    {0x05, "Create I/O Completion Queue"},
    {0x06, "Identify"},
    {0x08, "Abort"},
    {0x09, "Set Features"},
    {0x0a, "Get Features"},
    {0x0c, "Asynchronous Event Request"},
    {0x0d, "Namespace Management"},
    {0x10, "Firmware Commit"},
    {0x11, "Firmware Image Download"},
    {0x14, "Device Self-test"},
    {0x15, "Namespace Attachment"},
    {0x18, "Keep Alive"},
    {0x19, "Directive Send"},
    {0x1a, "Directive Receive"},
    {0x1c, "Virtualization Management"},
    {0x1d, "NVMe-MI Send"},
    {0x1e, "NVMe-MI Receive"},
    {0x7c, "Doorbell Buffer Config"},
    {0x80, "Format NVM"},
    {0x81, "Security Send"},
    {0x82, "Security Receive"},
    {0x84, "Sanitize"},
    {0x86, "Get LBA Status"},
};

constexpr base::Named<std::uint8_t> kIoCommands[] = {
    {0x00, "Flush"},
    {0x01, "Write"},
    {0x02, "Read"},
    {0x04, "Write Uncorrectable"},
    {0x05, "Compare"},
    {0x08, "Write Zeroes"},
    {0x09, "Dataset Management"},
    {0x0c, "Verify"},
    {0x0d, "Reservation Register"},
    {0x0e, "Reservation Report"},
    {0x11, "Reservation Acquire"},
    {0x15, "Reservation Release"},
    {0x79, "Zone Management Send"},
    {0x7a, "Zone Management Receive"},
    {0x7d, "Zone Append"},
};

}  // namespace

std::string nvme_command_name(const NvmeCommand& command, NvmeQueueType queue) {
  const auto opcode = static_cast<std::uint8_t>(command.opcode);
  if (command.opcode == NvmeOpcode::kFabrics) {
    const auto* const known = base::row_with(kFabricsCommands, static_cast<std::uint8_t>(command.nsid));
    if (known != nullptr) return std::string(known->name);
  }
  const auto* const io = queue == NvmeQueueType::kAdmin ? nullptr : base::row_with(kIoCommands, opcode);
  const auto* const admin = queue == NvmeQueueType::kIo ? nullptr : base::row_with(kAdminCommands, opcode);
  if (io != nullptr && admin != nullptr) return fmt::format("{} or {}", io->name, admin->name);
  if (io != nullptr) return std::string(io->name);
  return admin != nullptr ? std::string(admin->name) : fmt::format("command {:#04x}", opcode);
}

std::vector<std::pair<std::string_view, std::uint64_t>> admin_arguments(const NvmeCommand& command) {
  const auto at = [&command](std::size_t offset, std::size_t size) {
    return base::from_little_endian(base::ByteView(command.arguments).subspan(offset, size));
  };
  switch (static_cast<std::uint8_t>(command.opcode)) {
    // A log's length is a count of words less one, whose two halves lie side by side.
    case 0x02: return {{"log_id", at(0, 1)}, {"log_length", 4 * (at(2, 4) + 1)}, {"log_offset", at(8, 8)}};
    case 0x06: return {{"cns", at(0, 1)}};
    case 0x08: return {{"abort_qid", at(0, 2)}, {"abort_command_id", at(2, 2)}};
    case 0x09: return {{"feature_id", at(0, 1)}, {"feature_value", at(4, 4)}};
    case 0x0a: return {{"feature_id", at(0, 1)}};
    default: return {};
  }
}

}  // namespace rdmasim::wire
