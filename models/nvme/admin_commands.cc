// A target's answers to admin commands. It has those that Linux's host and nvme-cli need to use a disk.

#include <algorithm>
#include <string>

#include "models/nvme/encoding.h"
#include "models/nvme/subsystem.h"
#include "models/wire/nvme_commands.h"
#include "models/wire/nvme_discovery.h"
#include "sim/hash.h"

namespace rdmasim::nvme {
namespace {

using wire::AdminArguments;
using wire::IdentifyController;
using wire::NvmeOpcode;
using wire::NvmeStatus;

constexpr unsigned kMostEventRequests = 4;
// The optional events that it offers. Nothing here ever changes, so neither occurs.
constexpr std::uint32_t kNamespaceChanged = 1U << 8;
constexpr std::uint32_t kDiscoveryLogChanged = 1U << 31;

// Lists the namespaces whose IDs are above the one given.
Subsystem::Answer list_namespaces(std::uint32_t above) {
  if (above >= 0xfffffffe) return {NvmeStatus::kInvalidNamespace};
  base::Bytes list(IdentifyController::kSize);
  if (above < kNamespaceId) wire::write_bits(list, wire::little(0, 4), kNamespaceId);
  return {.data = base::Payload::copy_of(list)};
}

// Linux ignores a namespace without a descriptor of its command set, whose value 0 is NVM. By the UUID, it
// knows the namespace again on another path or after a reconnect.
base::Payload namespace_descriptors(const std::string& nqn) {
  constexpr std::uint8_t kCommandSet = 4;
  constexpr std::uint8_t kUuid = 3;
  base::Bytes list = {kCommandSet, 1, 0, 0, 0, kUuid, 16, 0, 0};
  const std::size_t uuid = list.size();
  list.resize(IdentifyController::kSize);
  sim::Hash hash;
  hash.add(std::string_view(nqn));
  wire::write_bits(list, wire::whole(uuid, 8), hash.value());
  wire::write_bits(list, wire::whole(uuid + 8, 8), sim::mix(hash.value()));
  // These are the version and the variant of a random UUID.
  wire::write_bits(list, wire::byte(uuid + 6, 7, 4), 4);
  wire::write_bits(list, wire::byte(uuid + 8, 7, 6), 2);
  return base::Payload::copy_of(list);
}

}  // namespace

Subsystem::Answer Subsystem::administer(Controller& controller, std::uint16_t cntlid,
                                        const wire::NvmeCommand& command) const {
  if (command.opcode == wire::kAsyncEventRequest) {
    if (controller.event_requests == kMostEventRequests) return {NvmeStatus::kAsyncLimit};
    ++controller.event_requests;
    return {.is_withheld = true};
  }
  switch (command.opcode) {
    case NvmeOpcode::kKeepAlive: return {};
    case NvmeOpcode::kGetLogPage: return get_log(controller, command);
    case NvmeOpcode::kSetFeatures:
    case NvmeOpcode::kGetFeatures: return use_feature(controller, command);
    // Like Linux's target, it always answers that the command was not aborted.
    case NvmeOpcode::kAbort:
      return controller.is_for_discovery ? Answer{NvmeStatus::kInvalidOpcode} : Answer{.result = 1};
    case NvmeOpcode::kIdentify:
      if (command.sgl.length != IdentifyController::kSize) return {NvmeStatus::kSglInvalidData};
      if (wire::decode<AdminArguments>(command.arguments).subject == AdminArguments::kController)
        return identify_controller(controller, cntlid);
      return controller.is_for_discovery ? Answer{NvmeStatus::kInvalidField} : identify(command);
    default: return {NvmeStatus::kInvalidOpcode};
  }
}

Subsystem::Answer Subsystem::use_feature(Controller& controller, const wire::NvmeCommand& command) {
  constexpr std::uint8_t kWriteCache = 0x06;
  constexpr std::uint8_t kEvents = 0x0b;
  constexpr std::uint8_t kKeepAliveTimer = 0x0f;
  const auto [feature, value] = wire::decode<AdminArguments>(command.arguments);
  const bool sets = command.opcode == NvmeOpcode::kSetFeatures;
  if (feature == kEvents) {
    if (sets) controller.enabled_events = value;
    return {.result = controller.enabled_events};
  }
  if (feature == kKeepAliveTimer) {
    if (sets) controller.keep_alive_timeout = value * sim::kMillisecond;
    return {.result = static_cast<std::uint64_t>(controller.keep_alive_timeout / sim::kMillisecond)};
  }
  if (controller.is_for_discovery) return {NvmeStatus::kInvalidField};
  if (feature == AdminArguments::kNumberOfQueues)
    return {.result = (kMostIoQueues - 1U) << 16 | (kMostIoQueues - 1U)};
  return feature == kWriteCache && !sets ? Answer{.result = 1} : Answer{NvmeStatus::kInvalidField};
}

Subsystem::Answer Subsystem::identify(const wire::NvmeCommand& command) const {
  constexpr std::uint8_t kActiveNamespaces = 2;
  constexpr std::uint8_t kNamespaceDescriptors = 3;
  constexpr std::uint8_t kControllerInCommandSet = 6;
  const std::uint8_t subject = wire::decode<AdminArguments>(command.arguments).subject;
  if (subject == kActiveNamespaces) return list_namespaces(command.nsid);
  if (subject == kControllerInCommandSet)
    return {.data = base::Payload(base::Extent::zeros(IdentifyController::kSize))};
  if (subject != AdminArguments::kNamespace && subject != kNamespaceDescriptors)
    return {NvmeStatus::kInvalidField};
  if (command.nsid != kNamespaceId) return {NvmeStatus::kInvalidNamespace};
  if (subject == kNamespaceDescriptors) return {.data = namespace_descriptors(config_.nqn)};
  const std::uint64_t blocks = storage_.size() / kBlockSize;
  return {.data = payload_of(wire::IdentifyNamespace{blocks, blocks, blocks, kLogBlockSize, true})};
}

Subsystem::Answer Subsystem::identify_controller(const Controller& controller, std::uint16_t cntlid) const {
  constexpr std::uint8_t kSeveralPortsAndControllers = 3;
  const std::uint32_t in_capsule = config_.inline_data_size > 0 ? IdentifyController::kInCapsuleSgls : 0;
  const auto capsule_size = static_cast<std::uint32_t>(wire::NvmeCommand::kSize) + config_.inline_data_size;
  IdentifyController about{.serial = padded<decltype(IdentifyController::serial)>("1", ' '),
                           .model = padded<decltype(IdentifyController::model)>("rdmasim", ' '),
                           .firmware = padded<decltype(IdentifyController::firmware)>("1", ' '),
                           .mdts = mdts(),
                           .cntlid = cntlid,
                           .version = kVersion,
                           .maxcmd = largest_queue(),
                           .sgls = 1 | IdentifyController::kKeyedSgls | in_capsule,
                           .subsystem = padded<wire::Nqn>(config_.nqn),
                           .command_capsule_size = capsule_size / kCapsuleSizeUnit,
                           .sharing = kSeveralPortsAndControllers,
                           .optional_events = kNamespaceChanged,
                           .type = 1,
                           .event_requests_less_one = kMostEventRequests - 1,
                           .has_log_offsets = true,
                           .has_write_cache = true};
  if (controller.is_for_discovery) {
    about.namespaces = 0;
    about.subsystem = padded<wire::Nqn>(wire::kDiscoveryNqn);
    about.sharing = 0;
    about.optional_events = kDiscoveryLogChanged;
    about.type = 2;
    about.has_write_cache = false;
  }
  return {.data = payload_of(about)};
}

// As in Linux, the first record is that of the discovery controller itself.
base::Bytes Subsystem::discovery_log() const {
  using Record = wire::DiscoveryRecord;
  base::Bytes log = bytes_of(wire::DiscoveryHeader());
  const auto add = [&](std::size_t index, Record::Subject subject, std::string_view nqn) {
    const Membership::Port& port = membership_.ports[index];
    const Record record{.family = wire::is_ipv4(port.address) ? Record::Family::kIpv4 : Record::Family::kIpv6,
                        .subject = subject,
                        .port_id = static_cast<std::uint16_t>(index + 1),
                        .admin_queue_size = wire::kNvmeAdminQueueSize,
                        .service = padded<decltype(Record::service)>(std::to_string(port.service)),
                        .subsystem = padded<wire::Nqn>(nqn),
                        .address = padded<decltype(Record::address)>(wire::format_ip(port.address))};
    std::ranges::copy(wire::encode(record), std::back_inserter(log));
  };
  if (!membership_.ports.empty())
    add(membership_.own_port, Record::Subject::kThisDiscovery, wire::kDiscoveryNqn);
  for (std::size_t index = 0; index < membership_.ports.size(); ++index)
    add(index, Record::Subject::kNvmSubsystem, config_.nqn);
  wire::encode(wire::DiscoveryHeader{.records = log.size() / Record::kSize - 1}, log);
  return log;
}

Subsystem::Answer Subsystem::get_log(const Controller& controller, const wire::NvmeCommand& command) const {
  // The logs of errors, of health, of firmware slots and of changed namespaces have nothing to tell.
  constexpr std::uint8_t kLastEmptyLog = 4;
  const auto wanted = wire::decode<wire::LogArguments>(command.arguments);
  if (wanted.length() != command.sgl.length) return {NvmeStatus::kSglInvalidData};
  const bool exists = controller.is_for_discovery ? wanted.log == wire::kDiscoveryLog
                                                  : wanted.log != 0 && wanted.log <= kLastEmptyLog;
  base::Bytes log = controller.is_for_discovery ? discovery_log() : base::Bytes(kPageSize);
  if (!exists || wanted.offset % 4 != 0 || wanted.offset > log.size() ||
      wanted.length() > kPageSize << mdts())
    return {NvmeStatus::kInvalidField};
  log.resize(wanted.offset + wanted.length());
  return {.data = base::Payload::copy_of(base::ByteView(log).subspan(wanted.offset))};
}

}  // namespace rdmasim::nvme
