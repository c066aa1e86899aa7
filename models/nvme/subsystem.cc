#include "models/nvme/subsystem.h"

#include <algorithm>

#include "models/nvme/encoding.h"
#include "models/wire/nvme_discovery.h"

namespace rdmasim::nvme {
namespace {

namespace property = wire::nvme_property;
using wire::ConnectArguments;
using wire::ConnectData;
using wire::FabricsType;
using wire::NvmeOpcode;
using wire::NvmeRefusal;
using wire::NvmeStatus;
using Answer = Subsystem::Answer;

// Linux closes a discovery controller that has asked for no timeout after this long without a command.
constexpr sim::Time kDiscoveryTimeout = 120 * sim::kSecond;
// In CAP: the NVM and further command sets, and a timeout of 15 x 500 ms.
constexpr std::uint64_t kFixedCapabilities = std::uint64_t{1} << 43 | std::uint64_t{1} << 37 | 15 << 24;

// The result says where the bad field is.
Answer bad_argument(std::uint32_t offset) {
  return {NvmeStatus::kConnectInvalidParameter, offset};
}

Answer bad_connect_data(std::uint32_t offset) {
  return bad_argument(1U << 16 | offset);
}

}  // namespace

std::uint16_t Subsystem::largest_queue() const {
  const std::uint32_t limit =
      config_.metadata ? wire::kNvmeLargestQueueWithMetadata : wire::kNvmeLargestQueue;
  return static_cast<std::uint16_t>(
      std::clamp<std::uint32_t>(config_.max_queue_size, wire::kNvmeSmallestQueue, limit));
}

std::uint8_t Subsystem::mdts() const {
  return config_.metadata ? 5 : 8;
}

std::optional<NvmeRefusal> Subsystem::judge(base::ByteView private_data, std::uint8_t initiator_depth,
                                            std::uint8_t responder_resources) const {
  if (private_data.size() < wire::NvmeRequest::kSize) return NvmeRefusal::kInvalidLength;
  const auto request = wire::decode<wire::NvmeRequest>(private_data);
  const bool admin = request.qid == 0;
  if (request.recfmt != 0) return NvmeRefusal::kInvalidRecfmt;
  if (admin && request.hsqsize >= wire::kNvmeAdminQueueSize) return NvmeRefusal::kInvalidHsqsize;
  if (config_.check_cntlid && !admin && !controllers_.contains(request.cntlid))
    return NvmeRefusal::kInvalidCntlid;
  if (!config_.strict) return std::nullopt;
  if (request.qid > kMostIoQueues) return NvmeRefusal::kInvalidQid;
  if (!admin && request.hsqsize >= largest_queue()) return NvmeRefusal::kInvalidHsqsize;
  if (request.hrqsize <= request.hsqsize) return NvmeRefusal::kInvalidHrqsize;
  if (initiator_depth == 0) return NvmeRefusal::kInvalidIrd;
  if (responder_resources != 0) return NvmeRefusal::kInvalidOrd;
  return std::nullopt;
}

Answer Subsystem::execute(Queue& queue, const wire::NvmeCommand& command, const base::Payload& data) {
  if (command.is(FabricsType::kConnect)) return connect(queue, command, data);
  const auto controller = controllers_.find(queue.cntlid);
  if (controller == controllers_.end()) return {NvmeStatus::kSequenceError};
  if (command.opcode == NvmeOpcode::kFabrics) {
    const auto arguments = wire::decode<wire::PropertyArguments>(command.arguments);
    if (queue.qid == 0 && command.is(FabricsType::kPropertyGet))
      return get_property(controller->second, arguments);
    if (queue.qid == 0 && command.is(FabricsType::kPropertySet))
      return set_property(controller->second, arguments);
    return {NvmeStatus::kInvalidOpcode};
  }
  if ((controller->second.status & property::kReady) == 0) return {NvmeStatus::kSequenceError};
  return queue.qid == 0 ? administer(controller->second, queue.cntlid, command) : transfer(command, data);
}

// Returns 0 if no controller ID is free.
std::uint16_t Subsystem::free_cntlid() {
  if (controllers_.size() + membership_.first_cntlid > membership_.last_cntlid) return 0;
  do {
    last_cntlid_ = last_cntlid_ == membership_.last_cntlid ? membership_.first_cntlid : last_cntlid_ + 1;
  } while (controllers_.contains(last_cntlid_));
  return last_cntlid_;
}

Answer Subsystem::connect(Queue& queue, const wire::NvmeCommand& command, const base::Payload& data) {
  if (data.size() != ConnectData::kSize) return {NvmeStatus::kSglInvalidData};
  const auto arguments = wire::decode<ConnectArguments>(command.arguments);
  const auto about = wire::decode<ConnectData>(data.bytes());
  const bool admin = arguments.qid == 0;
  if (arguments.recfmt != 0) return {NvmeStatus::kConnectFormat};
  if (queue.cntlid != 0) return {NvmeStatus::kConnectBusy};
  const bool discovers = admin && holds_text(about.subsystem, wire::kDiscoveryNqn);
  if (!discovers && !holds_text(about.subsystem, config_.nqn))
    return bad_connect_data(ConnectData::kSubsystemOffset);
  const auto named = controllers_.find(about.cntlid);
  if (admin ? about.cntlid != ConnectData::kAnyController
            : named == controllers_.end() || named->second.is_for_discovery) {
    return bad_connect_data(ConnectData::kCntlidOffset);
  }
  if (arguments.qid > kMostIoQueues) return bad_argument(ConnectArguments::kQidOffset);
  const bool size_fits = arguments.sqsize != 0 && (admin || arguments.sqsize < largest_queue()) &&
                         (!config_.strict || arguments.sqsize == queue.request.hsqsize);
  if (!size_fits) return bad_argument(ConnectArguments::kSqsizeOffset);

  const std::uint16_t cntlid = admin ? free_cntlid() : about.cntlid;
  if (cntlid == 0) return {NvmeStatus::kConnectBusy};
  if (admin) {
    const sim::Time timeout = arguments.keep_alive_ms * sim::kMillisecond;
    controllers_[cntlid] = {.keep_alive_timeout = discovers && timeout == 0 ? kDiscoveryTimeout : timeout,
                            .is_for_discovery = discovers};
  } else if (!controllers_[cntlid].io_queues.insert(arguments.qid).second) {
    return {NvmeStatus::kSequenceError};
  }
  queue.cntlid = cntlid;
  queue.qid = arguments.qid;
  queue.entries = arguments.sqsize + 1U;
  return {.result = cntlid};
}

void Subsystem::remove(const Queue& queue) {
  const auto controller = controllers_.find(queue.cntlid);
  if (controller == controllers_.end()) return;
  if (queue.qid == 0) {
    controllers_.erase(controller);
  } else {
    controller->second.io_queues.erase(queue.qid);
  }
}

sim::Time Subsystem::keep_alive_timeout(std::uint16_t cntlid) const {
  const auto controller = controllers_.find(cntlid);
  return controller == controllers_.end() ? 0 : controller->second.keep_alive_timeout;
}

void Subsystem::note_activity(std::uint16_t cntlid) {
  const auto controller = controllers_.find(cntlid);
  if (controller != controllers_.end()) controller->second.was_active = true;
}

bool Subsystem::take_activity(std::uint16_t cntlid) {
  const auto controller = controllers_.find(cntlid);
  if (controller == controllers_.end() || !controller->second.was_active) return false;
  controller->second.was_active = false;
  return true;
}

Answer Subsystem::get_property(const Controller& controller, const wire::PropertyArguments& property) const {
  if (property.is_wide != (property.offset == property::kCapabilities)) return {NvmeStatus::kInvalidField};
  switch (property.offset) {
    case property::kCapabilities: return {.result = kFixedCapabilities | (largest_queue() - 1U)};
    case property::kVersion: return {.result = kVersion};
    case property::kConfiguration: return {.result = controller.configuration};
    case property::kStatus: return {.result = controller.status};
    default: return {NvmeStatus::kInvalidField};
  }
}

Answer Subsystem::set_property(Controller& controller, const wire::PropertyArguments& property) {
  if (property.is_wide || property.offset != property::kConfiguration) return {NvmeStatus::kInvalidField};
  // The entry sizes, the arbitration and the page size.
  constexpr std::uint32_t kChecked = 0xff3f80;
  const auto value = static_cast<std::uint32_t>(property.value);
  controller.configuration = value;
  if ((value & property::kEnable) == 0) {
    controller.status = 0;
  } else if ((value & property::kShutdown) != 0) {
    controller.status = property::kShutdownComplete;
  } else {
    controller.status = (value & kChecked) == property::kEntrySizes ? property::kReady : property::kFatal;
  }
  return {};
}

Answer Subsystem::transfer(const wire::NvmeCommand& command, const base::Payload& data) {
  if (command.opcode > NvmeOpcode::kRead) return {NvmeStatus::kInvalidOpcode};
  if (command.nsid != kNamespaceId) return {NvmeStatus::kInvalidNamespace};
  if (command.opcode == NvmeOpcode::kFlush) return {};
  const auto blocks = wire::decode<wire::BlockArguments>(command.arguments);
  const std::uint64_t length = (blocks.count_less_one + std::uint64_t{1}) * kBlockSize;
  if (length != command.sgl.length) return {NvmeStatus::kSglInvalidData};
  if (length > kPageSize << mdts()) return {NvmeStatus::kInvalidField};
  if (blocks.first >= storage_.size() / kBlockSize || !storage_.holds(blocks.first * kBlockSize, length))
    return {NvmeStatus::kLbaRange};
  if (command.opcode == NvmeOpcode::kRead) return {.data = storage_.read(blocks.first * kBlockSize, length)};
  storage_.write(blocks.first * kBlockSize, data);
  return {};
}

}  // namespace rdmasim::nvme
