#include "models/transport/rc_responder.h"

#include <algorithm>

#include "models/transport/segmentation.h"

namespace rdmasim::transport {

using wire::Aeth;
using wire::Operation;

[[gnu::flatten]] std::string_view RcResponder::receive(const wire::Packet& request) {
  if (fault() != ResponderFault::kNone) return "the QP is in error";
  const std::int32_t ahead = wire::psn_distance(request.bth.psn, expected_psn());
  if (ahead < 0) return repeat_answer(request, expected_ + ahead);
  if (ahead > 0) {
    owner_.count_reordered();
    if (message_.is_all_or_nothing()) {
      expected_ -= message_.start_over();
    } else if (parameters_.repeats_selectively && ahead < std::int32_t{kSelectiveWindow}) {
      hold(request, expected_ + ahead);
    }
    if (!nak_sent_) acknowledge(expected_, Aeth::kSequenceError);
    nak_sent_ = true;
    return {};
  }
  execute_and_answer(request);
  if (early_) execute_held();
  return {};
}

void RcResponder::hold(const wire::Packet& request, Sequence sequence) {
  if (!early_) early_ = std::make_unique<EarlyPackets>();
  // After an RNR NAK the requester sends everything again, so nothing needs to be held.
  if (nak_sent_ && early_->empty()) return;
  early_->add(sequence, request);
  if (early_->is_repair_overdue()) nak_sent_ = false;
}

// Executes the held packets that are in order now that the expected packet has come.
void RcResponder::execute_held() {
  if (early_->empty()) return;
  early_->note_repair();
  while (!nak_sent_ && fault() == ResponderFault::kNone) {
    const std::optional<wire::Packet> next = early_->take(expected_);
    if (!next) break;
    execute_and_answer(*next);
  }
  if (nak_sent_ || fault() != ResponderFault::kNone) early_->clear();
  if (early_->empty()) return;
  acknowledge(expected_, Aeth::kSequenceError);
  nak_sent_ = true;
}

inline void RcResponder::execute_and_answer(const wire::Packet& request) {
  const Sequence sequence = expected_;
  execute(request);
  if (request.bth.ack_req && last_data_ == sequence && expected_ > sequence && !message_.is_all_or_nothing())
    acknowledge(last_data_, Aeth::kAckWithoutCredits);
}

void RcResponder::execute(const wire::Packet& request) {
  nak_sent_ = false;
  const Operation operation = request.info().operation;
  if (is_data(operation)) {
    conclude_data(message_.place(request), request.info().ends());
  } else if (operation == Operation::kInvalid || message_.is_open() || !has_room_for_fetch()) {
    refuse(Aeth::kInvalidRequest, ResponderFault::kInvalidRequest);
  } else if (operation == Operation::kReadRequest) {
    execute_read(request.reth);
  } else {
    execute_atomic(request);
  }
}

void RcResponder::conclude_data(InboundMessage::Outcome outcome, bool ends_message) {
  using enum InboundMessage::Outcome;
  switch (outcome) {
    case kPlaced:
      last_data_ = expected_++;
      if (ends_message) msn_ = (msn_ + 1) & wire::kPsnMask;
      break;
    case kNoReceive:
      acknowledge(expected_, Aeth::kRnrNak | parameters_.min_rnr_timer);
      nak_sent_ = true;
      break;
    case kInvalidRequest: refuse(Aeth::kInvalidRequest, ResponderFault::kInvalidRequest); break;
    case kWrongLength: refuse(Aeth::kInvalidRequest, ResponderFault::kAccessViolation); break;
    case kAccessViolation: refuse(Aeth::kRemoteAccessError, ResponderFault::kAccessViolation); break;
    case kReceiveTooSmall: refuse(Aeth::kInvalidRequest, ResponderFault::kReceiveFailed); break;
    case kReceiveBroken: refuse(Aeth::kRemoteOperationalError, ResponderFault::kReceiveFailed); break;
    case kReceiveDenied: refuse(Aeth::kRemoteAccessError, ResponderFault::kReceiveFailed); break;
  }
}

// A read slot is free only once its response has been sent in full, since the requester cannot have seen it
// complete before that.
bool RcResponder::has_room_for_fetch() const {
  const std::size_t slots =
      std::min<std::size_t>(parameters_.responder_resources, parameters_.behaviour.most_read_slots);
  return saved_.size() < slots || saved_[saved_.size() - slots].end <= answered_;
}

void RcResponder::execute_read(const wire::Reth& request) {
  constexpr std::uint32_t kLargestMessage = 1U << 31;
  if (!parameters_.remote_read || request.dma_length > kLargestMessage) {
    refuse(Aeth::kInvalidRequest, ResponderFault::kInvalidRequest);
  } else if (request.dma_length > 0 &&
             !owner_.permits(Access::kRemoteRead, request.rkey, request.va, request.dma_length)) {
    refuse(Aeth::kRemoteAccessError, ResponderFault::kAccessViolation);
  } else {
    answer_fetch({.operation = Operation::kReadResponse, .source = request},
                 packet_count(request.dma_length, parameters_.mtu));
  }
}

void RcResponder::execute_atomic(const wire::Packet& request) {
  if (!parameters_.remote_atomic || request.atomic.va % kAtomicSize != 0) {
    refuse(Aeth::kInvalidRequest, ResponderFault::kInvalidRequest);
  } else if (const auto original = owner_.atomic(request.info().operation, request.atomic)) {
    answer_fetch({.operation = Operation::kAtomicAcknowledge, .original = *original}, 1);
  } else {
    refuse(Aeth::kRemoteAccessError, ResponderFault::kAccessViolation);
  }
}

void RcResponder::answer_fetch(Response response, std::uint32_t packets) {
  msn_ = (msn_ + 1) & wire::kPsnMask;
  response.aeth = {Aeth::kAckWithoutCredits, msn_};
  response.sequence = expected_;
  expected_ += packets;
  response.end = expected_;
  responses_.push(response);
  saved_.push(response);
  while (saved_.size() > parameters_.responder_resources) saved_.pop();
}

std::string_view RcResponder::repeat_answer(const wire::Packet& request, Sequence sequence) {
  const Operation operation = request.info().operation;
  if (is_data(operation)) {
    // The ACK names the last send or write. A later read's PSN would tell the requester that the read's
    // response was lost.
    const bool names_latest = parameters_.behaviour.acks_duplicate_with_latest_psn;
    acknowledge(names_latest ? expected_ - 1 : last_data_, Aeth::kAckWithoutCredits);
    return {};
  }
  if (parameters_.behaviour.replayed_read_abandons_write) message_.abandon();

  std::size_t index = 0;
  while (index < saved_.size() && saved_[index].end <= sequence) ++index;
  if (index == saved_.size() || saved_[index].sequence > sequence) return "a duplicate too old to answer";
  Response again = saved_[index];
  const auto offset = static_cast<std::uint32_t>(sequence - again.sequence) * parameters_.mtu;
  again.sequence = sequence;
  again.source.va += offset;
  again.source.dma_length -= offset;
  // With selective ACKs the requester asks only for the packets that it lacks.
  const std::uint32_t wanted = request.reth.dma_length;
  if (parameters_.sack != nullptr && operation == Operation::kReadRequest &&
      wanted < again.source.dma_length) {
    again.source.dma_length = wanted;
    again.end = sequence + packet_count(wanted, parameters_.mtu);
  }
  const bool same = again.operation == Operation::kReadResponse
                        ? operation == Operation::kReadRequest && request.reth.rkey == again.source.rkey &&
                              request.reth.va == again.source.va &&
                              request.reth.dma_length == again.source.dma_length
                        : request.info().has(wire::kAtomicEth);
  if (!same) return "a duplicate that differs from the original";

  // The repeated response goes ahead of those to later requests, and replaces what is left of the original.
  std::size_t place = 0;
  while (place < responses_.size() && responses_[place].end < again.end) ++place;
  if (place < responses_.size() && responses_[place].end == again.end &&
      responses_[place].operation == again.operation &&
      (parameters_.sack == nullptr || responses_[place].sequence >= sequence)) {
    responses_[place] = again;
  } else {
    responses_.insert(place, again);
  }
  return {};
}

// An ACK that has not left yet is replaced by the next acknowledgement, which covers it.
void RcResponder::acknowledge(Sequence sequence, std::uint8_t syndrome) {
  const Response response{.sequence = sequence, .end = sequence + 1, .aeth = {syndrome, msn_}};
  if (!responses_.empty() && responses_.back().operation == Operation::kAcknowledge &&
      responses_.back().aeth.is_ack() && !responses_.back().has_report) {
    responses_.back() = response;
  } else {
    responses_.push(response);
  }
}

void RcResponder::queue_ack_with_report() {
  responses_.push({.has_report = true,
                   .sequence = last_data_,
                   .end = last_data_ + 1,
                   .aeth = {Aeth::kAckWithoutCredits, msn_}});
}

void RcResponder::refuse(std::uint8_t syndrome, ResponderFault fault) {
  acknowledge(expected_, syndrome);
  set_fault(fault);
}

bool RcResponder::make_read_response(Response& response, wire::Packet& packet) {
  const std::uint32_t length = std::min(parameters_.mtu, response.source.dma_length);
  if (length > 0 && !owner_.read(response.source.rkey, response.source.va, length, packet.payload))
    return false;
  const wire::Part part = wire::part_of(!response.begun, response.sequence + 1 == response.end);
  packet.bth.opcode = static_cast<std::uint8_t>(wire::kOpcodeReadResponseFirst + static_cast<unsigned>(part));
  response.begun = true;
  response.source.va += length;
  response.source.dma_length -= length;
  return true;
}

bool RcResponder::next_packet(wire::Packet& packet) {
  if (responses_.empty()) return false;
  Response& response = responses_.front();
  packet.bth = {.opcode = wire::kOpcodeAcknowledge, .psn = psn_of(response.sequence)};
  packet.aeth = response.aeth;
  packet.payload.clear();
  if (response.operation == Operation::kAtomicAcknowledge) {
    packet.bth.opcode = wire::kOpcodeAtomicAcknowledge;
    packet.atomic_ack.original = response.original;
  } else if (response.operation == Operation::kReadResponse && !make_read_response(response, packet)) {
    // The region went away in the middle of the read.
    packet.aeth.syndrome = Aeth::kRemoteAccessError;
    set_fault(ResponderFault::kAccessViolation);
    responses_.clear();
    return true;
  }
  if (response.operation != Operation::kAcknowledge) {
    if (response.sequence < answered_) owner_.count_retransmission();
    answered_ = std::max(answered_, response.sequence + 1);
  }
  if (++response.sequence == response.end) responses_.pop();
  return true;
}

// Executed requests are still acknowledged, because on a card the ACK leaves long before software can react.
// After a fault of its own the responder also finishes earlier reads, so that its NAK arrives in order.
void RcResponder::stop() {
  message_.flush();
  if (fault() != ResponderFault::kNone) return;
  for (std::size_t i = 0; i < responses_.size(); ++i) {
    if (responses_[i].operation == Operation::kReadResponse) responses_.clear();
  }
}

}  // namespace rdmasim::transport
