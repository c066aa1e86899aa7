#include "models/transport/unreliable.h"

#include <utility>

#include "models/transport/segmentation.h"
#include "models/wire/codec.h"

namespace rdmasim::transport {
namespace {

constexpr std::string_view kNoReceive = "no receive is posted";

// A Q_Key with its top bit set stands for the sending QP's own.
constexpr std::uint32_t kControlledQkey = 0x80000000;

Syndrome defect_of(const SendRequest& request, const Parameters& parameters) {
  const bool datagram = parameters.service == wire::Service::kUd;
  const bool supported = request.opcode == SendOpcode::kSend ||
                         request.opcode == SendOpcode::kSendImmediate ||
                         ((is_write(request.opcode) || is_local(request.opcode)) && !datagram);
  if (!supported || (datagram && !request.destination)) return Syndrome::kLocalQpOperation;
  return datagram && request.length > parameters.mtu ? Syndrome::kLocalLength : request.defect;
}

}  // namespace

void UnreliableRequester::start(std::uint32_t psn) {
  psn_ = psn;
  started_ = true;
}

void UnreliableRequester::post(SendRequest&& request) {
  queue_.push(std::move(request));
}

bool UnreliableRequester::has_packet() const {
  return !queue_.empty() && started_ && !has_failed() && (sent_of_oldest_ > 0 || !is_draining());
}

const wire::Route* UnreliableRequester::next_route() const {
  return queue_.empty() || !queue_.front().destination ? nullptr : &queue_.front().destination->route;
}

bool UnreliableRequester::next_packet(sim::Time /*now*/, wire::Packet& packet) {
  if (!has_packet()) return false;
  SendRequest& request = queue_.front();
  Syndrome defect = defect_of(request, parameters_);
  if (defect == Syndrome::kSuccess && is_local(request.opcode)) {
    if (owner_.change_key(request)) {
      complete_oldest(Syndrome::kSuccess);
      return false;
    }
    defect = Syndrome::kWindowBind;
  }
  if (defect == Syndrome::kSuccess &&
      !make_data_packet(request, sent_of_oldest_, parameters_, owner_, packet)) {
    defect = Syndrome::kLocalProtection;
  }
  if (defect != Syndrome::kSuccess) {
    set_failed();
    complete_oldest(defect);
    return false;
  }

  packet.bth.psn = std::exchange(psn_, (psn_ + 1) & wire::kPsnMask);
  if (parameters_.service == wire::Service::kUd) {
    const DatagramDestination& destination = *request.destination;
    packet.route = destination.route;
    packet.bth.dest_qp = destination.qpn;
    packet.deth.qkey = (destination.qkey & kControlledQkey) != 0 ? parameters_.qkey : destination.qkey;
  }
  ++sent_of_oldest_;
  if (packet.info().ends()) complete_oldest(Syndrome::kSuccess);
  return true;
}

void UnreliableRequester::complete_oldest(Syndrome syndrome) {
  sent_of_oldest_ = 0;
  owner_.complete_send(queue_.pop(), syndrome);
}

void UnreliableRequester::flush() {
  set_failed();
  while (!queue_.empty()) complete_oldest(Syndrome::kFlushed);
}

std::string_view UcResponder::receive(const wire::Packet& request) {
  const wire::OpcodeInfo& info = request.info();
  if (info.operation == wire::Operation::kInvalid) return "an opcode that UC does not have";
  // Any PSN may start a message; a gap within one loses all of it.
  if (info.starts() || request.bth.psn != expected_psn_) message_.abandon();
  if (!info.starts() && !message_.is_open()) return "an earlier packet of its message was lost";
  expected_psn_ = (request.bth.psn + 1) & wire::kPsnMask;

  using Outcome = InboundMessage::Outcome;
  const Outcome outcome = message_.place(request);
  if (outcome == Outcome::kPlaced) return {};
  message_.abandon();
  if (outcome == Outcome::kNoReceive) return kNoReceive;
  if (outcome == Outcome::kInvalidRequest) return "an invalid request";
  if (outcome == Outcome::kAccessViolation) return "its R_Key does not allow the write";
  set_fault(ResponderFault::kReceiveFailed);
  return {};
}

std::string_view UdResponder::receive(const wire::Packet& request) {
  if (request.info().operation != wire::Operation::kSend) return "an opcode that UD does not have";
  if (request.deth.qkey != parameters_.qkey) return "wrong Q_Key";
  const std::optional<ReceiveRequest> receive = owner_.take_receive();
  if (!receive) return kNoReceive;
  const Syndrome syndrome = place(*receive, request);
  if (syndrome == Syndrome::kSuccess) {
    owner_.complete_receive(*receive, request, wire::kGrhSize + request.payload_size());
  } else {
    owner_.fail_receive(*receive, syndrome);
    set_fault(ResponderFault::kReceiveFailed);
  }
  return {};
}

// The first 40 bytes of the buffer belong to the GRH, whether or not the packet has one.
Syndrome UdResponder::place(const ReceiveRequest& receive, const wire::Packet& datagram) {
  if (receive.defect != Syndrome::kSuccess) return receive.defect;
  if (wire::kGrhSize + datagram.payload_size() > total_length(receive.sges)) return Syndrome::kLocalLength;
  const bool has_grh = datagram.route.framing != wire::Framing::kIbLocal;
  if (has_grh && !owner_.scatter(receive.sges, 0, base::Payload::copy_of(wire::grh_space(datagram)))) {
    return Syndrome::kLocalProtection;
  }
  return owner_.scatter(receive.sges, wire::kGrhSize, datagram.payload) ? Syndrome::kSuccess
                                                                        : Syndrome::kLocalProtection;
}

}  // namespace rdmasim::transport
