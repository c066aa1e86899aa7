#include "models/wire/nvme_capsules.h"

#include <fmt/core.h>

namespace rdmasim::wire {
namespace {

constexpr base::Named<NvmeOpcode> kCommands[] = {
    {NvmeOpcode::kFlush, "Flush"},
    {NvmeOpcode::kWrite, "Write"},
    {NvmeOpcode::kRead, "Read"},
    {NvmeOpcode::kIdentify, "Identify"},
    {NvmeOpcode::kSetFeatures, "Set Features"},
    {NvmeOpcode::kKeepAlive, "Keep Alive"},
};

bool starts_send_of_stored_bytes(const Packet& packet) {
  return packet.info().operation == Operation::kSend && packet.info().starts() &&
         service_of(packet.bth.opcode) == Service::kRc && !packet.payload.empty() &&
         packet.payload.extent(0).stored;
}

}  // namespace

std::optional<NvmeCommand> nvme_command_in(const Packet& packet) {
  if (packet.payload.size() < NvmeCommand::kSize || !starts_send_of_stored_bytes(packet)) return std::nullopt;
  const auto command = decode<NvmeCommand>(packet.payload.slice(0, NvmeCommand::kSize).bytes());
  return command.flags == NvmeCommand::kUsesSgl ? std::optional(command) : std::nullopt;
}

std::optional<NvmeResponse> nvme_response_in(const Packet& packet) {
  if (packet.payload.size() != NvmeResponse::kSize || !starts_send_of_stored_bytes(packet))
    return std::nullopt;
  return decode<NvmeResponse>(packet.payload.bytes());
}

std::string nvme_command_name(const NvmeCommand& command) {
  if (command.is(FabricsType::kConnect)) return "Connect";
  if (command.is(FabricsType::kPropertyGet)) return "Property Get";
  if (command.is(FabricsType::kPropertySet)) return "Property Set";
  if (base::has_name(kCommands, command.opcode)) return std::string(base::name_of(kCommands, command.opcode));
  return fmt::format("command {:#04x}", static_cast<unsigned>(command.opcode));
}

}  // namespace rdmasim::wire
