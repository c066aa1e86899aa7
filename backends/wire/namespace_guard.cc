#include "backends/wire/namespace_guard.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/nvme/config.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/nvme_commands.h"

namespace rdmasim::backends {
namespace {

using wire::NvmeCommand;
using wire::NvmeOpcode;

// A fault can send a command to another queue than it was meant for, so an opcode must be harmless both as an
// admin command and as an I/O command. These are Flush, Read or Get Log Page, Compare, Identify, Get
// Features, Verify or Asynchronous Event Request, and Keep Alive.
constexpr std::uint8_t kHarmlessOpcodes[] = {0x00, 0x02, 0x05, 0x06, 0x0a, 0x0c, 0x18};
// Write, Write Uncorrectable and Write Zeroes. As admin commands, such as Abort, they name no namespace.
constexpr std::uint8_t kWritingOpcodes[] = {0x01, 0x04, 0x08};
// The number of queues, the events to report and the keep-alive timer last only as long as the association.
constexpr std::uint8_t kTransientFeatures[] = {0x07, 0x0b, 0x0f};
constexpr std::uint32_t kSubsystemResetProperty = 0x20;

bool is_among(const auto& list, std::uint8_t value) {
  return std::ranges::count(list, value) > 0;
}

std::optional<NvmeCommand> command_at_start_of(base::ByteView bytes) {
  return bytes.size() < NvmeCommand::kSize ? std::nullopt : std::optional(wire::decode<NvmeCommand>(bytes));
}

// A target refuses every record format but 0. With that checked too, other data looks like a Connect only
// once in 2^32 times.
bool is_usable_connect(const std::optional<NvmeCommand>& command) {
  return command && command->is(wire::FabricsType::kConnect) &&
         wire::decode<wire::ConnectArguments>(command->arguments).recfmt == 0;
}

bool sets_transient_feature(const NvmeCommand& command) {
  const bool is_saved = (command.arguments[3] & 0x80) != 0;
  return command.opcode == NvmeOpcode::kSetFeatures && command.nsid == 0 && !is_saved &&
         is_among(kTransientFeatures, command.arguments[0]);
}

std::string write_objection(std::uint32_t nsid) {
  return fmt::format(
      "it would overwrite namespace {0} of the real target; --overwrite-namespace {0} allows that", nsid);
}

std::optional<std::string> harm_in(const NvmeCommand& command, std::optional<std::uint32_t> writable,
                                   bool may_be_altered) {
  const auto opcode = static_cast<std::uint8_t>(command.opcode);
  if (command.opcode == NvmeOpcode::kFabrics) {
    const bool resets =
        command.is(wire::FabricsType::kPropertySet) &&
        wire::decode<wire::PropertyArguments>(command.arguments).offset == kSubsystemResetProperty;
    return resets ? std::optional<std::string>("it would reset the real target's subsystem") : std::nullopt;
  }
  if (is_among(kWritingOpcodes, opcode))
    return command.nsid == 0 || command.nsid == writable ? std::nullopt
                                                         : std::optional(write_objection(command.nsid));
  const std::string name = wire::nvme_command_name(command, wire::NvmeQueueType::kUnknown);
  if (!is_among(kHarmlessOpcodes, opcode) && !sets_transient_feature(command))
    return fmt::format("{} could change the real target for good, and is never sent to one", name);
  if (may_be_altered && command.nsid > nvme::kNamespaceId && command.nsid != writable)
    return fmt::format("a fault could aim {} at namespace {} of the real target", name, command.nsid);
  return std::nullopt;
}

// Applies the field if it is the opcode or the namespace ID, and returns whether it was one of those.
bool aim_command(NvmeCommand& command, const wire::Field& field, std::uint64_t value) {
  if (field.name() == "nvme_opcode") command.opcode = static_cast<NvmeOpcode>(value);
  if (field.name() == "nsid") command.nsid = static_cast<std::uint32_t>(value);
  return field.name() == "nvme_opcode" || field.name() == "nsid";
}

// The command that a step spells out, as far as that is known before the run.
std::optional<NvmeCommand> command_written_in(const scenarios::Step& step) {
  if (const auto* const post = std::get_if<scenarios::PostStep>(&step.action))
    return post->data ? command_at_start_of(*post->data) : std::nullopt;
  const auto* const send = std::get_if<scenarios::SendPacketStep>(&step.action);
  if (send == nullptr ||
      (send->kind != wire::PacketKind::kRcSend && send->kind != wire::PacketKind::kRdmapSend))
    return std::nullopt;
  if (send->part != wire::Part::kFirst && send->part != wire::Part::kOnly) return std::nullopt;
  const std::optional<NvmeCommand> given = send->data ? command_at_start_of(*send->data) : std::nullopt;
  NvmeCommand command = given.value_or(NvmeCommand{.opcode = NvmeOpcode::kRead});
  bool is_aimed = false;
  for (const auto& [field, value] : send->fields)
    is_aimed = (!value.reference && aim_command(command, *field, value.literal)) || is_aimed;
  return given || is_aimed ? std::optional(command) : std::nullopt;
}

bool names_capsule_field(const scenarios::Step& step) {
  const auto* const send = std::get_if<scenarios::SendPacketStep>(&step.action);
  return send != nullptr && (send->gives("nvme_opcode") || send->gives("nsid") || send->gives("sqsize"));
}

}  // namespace

NamespaceGuard::NamespaceGuard(const scenarios::Scenario& scenario, fabric::NodeId model,
                               std::optional<std::uint32_t> writable_namespace)
    : scenario_(scenario), model_(scenario.hosts[model]), writable_namespace_(writable_namespace) {
  faults_alter_packets_ = std::ranges::any_of(scenario.faults.packets, [](const fabric::PacketFault& fault) {
    return fault.action == fabric::PacketFault::Action::kRewrite ||
           fault.action == fabric::PacketFault::Action::kCorrupt;
  });
  if (!model_.steps) return;
  scenarios::for_each_step(*model_.steps, [this](const scenarios::Step& step) {
    if (names_capsule_field(step) || is_usable_connect(command_written_in(step))) writes_own_capsules_ = true;
    if (writes_own_capsules_ || std::holds_alternative<scenarios::NvmeConnectStep>(step.action) ||
        std::holds_alternative<scenarios::NvmeDiscoverStep>(step.action))
      expects_nvme_ = true;
  });
}

void NamespaceGuard::check_scenario() const {
  if (!expects_nvme_) return;
  const auto check = [this](const scenarios::Location& where, const NvmeCommand& command, bool is_altered) {
    if (const std::optional<std::string> harm = harm_in(command, writable_namespace_, is_altered))
      throw scenarios::InputError(where, *harm);
  };
  scenarios::for_each_step(*model_.steps, [&](const scenarios::Step& step) {
    const auto* const io = std::get_if<scenarios::NvmeIoStep>(&step.action);
    if (io != nullptr && io->opcode == NvmeOpcode::kWrite)
      check(step.where, {.opcode = NvmeOpcode::kWrite, .nsid = nvme::kNamespaceId}, false);
    if (const std::optional<NvmeCommand> command = command_written_in(step); command && writes_own_capsules_)
      check(step.where, *command, false);
  });
  for (std::size_t i = 0; i < scenario_.faults.packets.size(); ++i) {
    NvmeCommand command{.opcode = NvmeOpcode::kRead, .nsid = nvme::kNamespaceId};
    for (const auto& [field, value] : scenario_.faults.packets[i].changes)
      aim_command(command, *field, value);
    check(scenario_.packet_fault_places[i], command, true);
  }
}

std::optional<std::string> NamespaceGuard::objection_to(std::uint64_t queue, base::ByteView send) {
  const std::optional<NvmeCommand> command = command_at_start_of(send);
  if (is_usable_connect(command)) nvme_queues_.insert(queue);
  // A target carries out nothing on a queue before its Connect.
  if (!is_nvme_queue(queue)) return std::nullopt;
  if (!command)
    return "a real target could fill a command that is cut short with what its buffer held before";
  return harm_in(*command, writable_namespace_, faults_alter_packets_);
}

}  // namespace rdmasim::backends
