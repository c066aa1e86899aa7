#include "models/hca/device.h"

#include <utility>

namespace rdmasim::hca {
namespace {

bool is_command_word(std::uint32_t offset) {
  return offset - kCommandRegisterOffset < Command::kSize && offset % 4 == 0;
}

template <class Objects>
auto* find_in(Objects& objects, std::uint32_t number) {
  const auto found = objects.find(number);
  return found == objects.end() ? nullptr : &found->second;
}

}  // namespace

Device::Device(sim::EventQueue& queue, base::HostMemory& memory, fabric::Fabric& fabric, fabric::NodeId host,
               const Config& config)
    : board_{queue, memory, config, fabric.config()},
      ports_{{{1, fabric.port(host, 1), fabric.config()}, {2, fabric.port(host, 2), fabric.config()}}},
      firmware_(board_),
      command_register_(queue, config, *this) {
  board_.ports = {&ports_.front(), &ports_.back()};
  if (!config.timing) return;
  pipeline_ = std::make_unique<Pipeline>(queue, *config.timing, [this](std::uint32_t qpn) {
    const QueuePair* const qp = find_qp(qpn);
    return qp != nullptr ? qp->mtu() : 0;
  });
  board_.pipeline = pipeline_.get();
  for (const unsigned port : {1U, 2U}) fabric.port(host, port).set_pace(*pipeline_, config.timing->buffer);
}

void Device::write(std::uint32_t offset, std::uint32_t value) {
  if (is_command_word(offset)) {
    command_register_.write(offset - kCommandRegisterOffset, value);
  } else if (offset == kResetRegisterOffset && value == 1) {
    command_register_.reset();
    firmware_.reset();
  }
}

std::uint32_t Device::read(std::uint32_t offset) const {
  return is_command_word(offset) ? command_register_.read(offset - kCommandRegisterOffset) : 0;
}

void Device::report_by_event(std::uint16_t token, Status status) {
  if (Resources* const resources = firmware_.resources()) {
    resources->raise(
        {.type = EventType::kCommandDone, .object = token, .status = static_cast<std::uint8_t>(status)});
  }
}

QueuePair* Device::find_qp(std::uint32_t qpn) const {
  return firmware_.resources() != nullptr ? firmware_.resources()->find_qp(qpn) : nullptr;
}

std::uint32_t Device::retransmits_of(std::uint32_t qpn) const {
  const QueuePair* const qp = find_qp(qpn);
  return qp != nullptr ? qp->retransmits() : 0;
}

std::optional<congestion::Reading> Device::read_qp_towards(fabric::NodeId peer,
                                                           const fabric::Directory& directory) const {
  if (firmware_.resources() == nullptr) return std::nullopt;
  for (const std::unique_ptr<QueuePair>& qp : firmware_.resources()->qps()) {
    if (!qp || fabric::host_of(directory.destination_of(qp->route())) != peer) continue;
    if (const std::optional<congestion::Reading> reading = qp->read_throttle()) return reading;
  }
  return std::nullopt;
}

std::optional<QpContext> Device::peek_qp(std::uint32_t qpn) const {
  const QueuePair* const qp = find_qp(qpn);
  return qp != nullptr ? std::optional(qp->query()) : std::nullopt;
}

void Device::post_send(std::uint32_t qpn, transport::SendRequest&& request) {
  board_.request_faults.plant(request);
  if (QueuePair* const qp = find_qp(qpn)) qp->post_send(std::move(request));
}

void Device::post_receive(std::uint32_t qpn, transport::ReceiveRequest request) {
  board_.request_faults.plant(request);
  if (QueuePair* const qp = find_qp(qpn)) qp->post_receive(std::move(request));
}

void Device::post_shared_receive(std::uint32_t srqn, transport::ReceiveRequest request) {
  board_.request_faults.plant(request);
  if (firmware_.resources() == nullptr) return;
  if (SharedReceiveQueue* const srq = find_in(firmware_.resources()->srqs, srqn))
    srq->receives.push(std::move(request));
}

void Device::report_first_packet(std::uint32_t qpn, bool wanted) {
  if (QueuePair* const qp = find_qp(qpn)) qp->report_first_packet(wanted);
}

void Device::arm_cq(std::uint32_t cqn, Arm arm) {
  if (firmware_.resources() == nullptr) return;
  // Arming for solicited completions does not narrow an earlier arming for any.
  if (CompletionQueue* const cq = find_in(firmware_.resources()->cqs, cqn)) cq->arm = std::max(cq->arm, arm);
}

void Device::arm_eq(std::uint32_t eqn, std::uint32_t consumer) {
  if (firmware_.resources() == nullptr) return;
  if (EventQueue* const eq = find_in(firmware_.resources()->eqs, eqn)) {
    eq->context.consumer = consumer & kIndexMask;
    if (eq->context.state == EqContext::State::kFired) eq->context.state = EqContext::State::kArmed;
  }
}

}  // namespace rdmasim::hca
