#include "models/transport/inbound_message.h"

namespace rdmasim::transport {

using Outcome = InboundMessage::Outcome;

inline bool InboundMessage::is_in_sequence(const wire::OpcodeInfo& info) const {
  return info.starts() ? !is_open() : open_ == info.operation;
}

bool InboundMessage::is_well_formed(const wire::Packet& packet) const {
  const wire::OpcodeInfo& info = packet.info();
  if (!is_in_sequence(info)) return false;
  const std::uint32_t size = packet.payload_size();
  if (!info.ends()) return size == parameters_.mtu;
  return size <= parameters_.mtu && (size > 0 || info.starts());
}

Outcome InboundMessage::refuse_malformed(const wire::Packet& packet) {
  const wire::OpcodeInfo& info = packet.info();
  if (!parameters_.behaviour.reports_wrong_mtu_as_length_error || parameters_.service != wire::Service::kRc ||
      !is_in_sequence(info))
    return Outcome::kInvalidRequest;
  const bool takes_receive = info.operation == wire::Operation::kSend || info.has(wire::kImmediate);
  if (takes_receive && !receive_) receive_ = owner_.take_receive();
  return receive_ ? fail_receive(Syndrome::kLocalLength, Outcome::kReceiveTooSmall) : Outcome::kWrongLength;
}

Outcome InboundMessage::place(const wire::Packet& packet) {
  if (!is_well_formed(packet)) return refuse_malformed(packet);
  const wire::OpcodeInfo& info = packet.info();
  const std::uint32_t offset = info.starts() ? 0 : received_;
  const Outcome outcome =
      info.operation == wire::Operation::kSend ? place_send(packet, offset) : place_write(packet, offset);
  if (outcome == Outcome::kPlaced) note_taken(packet, offset);
  return outcome;
}

void InboundMessage::note_taken(const wire::Packet& packet, std::uint32_t offset) {
  received_ = offset + packet.payload_size();
  open_ = packet.info().ends() ? wire::Operation::kInvalid : packet.info().operation;
}

bool InboundMessage::place_early(const wire::Packet& packet) {
  const wire::OpcodeInfo& info = packet.info();
  const wire::Reth& rest = packet.reth;
  const std::uint32_t size = packet.payload_size();
  // A write with immediate may find no receive, and would then be sent and placed again.
  const bool is_plain_write = info.operation == wire::Operation::kWrite && !info.has(wire::kImmediate);
  if (!is_plain_write || !parameters_.remote_write || !(info.starts() || packet.bth.has(wire::kPlacement)))
    return false;
  const bool has_right_size = info.ends() ? size == rest.dma_length && size > 0 && size <= parameters_.mtu
                                          : size == parameters_.mtu && size < rest.dma_length;
  return has_right_size && owner_.permits(Access::kRemoteWrite, rest.rkey, rest.va, rest.dma_length) &&
         owner_.write(rest.rkey, rest.va, packet.payload);
}

Outcome InboundMessage::pass_placed(const wire::Packet& packet) {
  if (!is_well_formed(packet)) return Outcome::kInvalidRequest;
  const std::uint32_t offset = packet.info().starts() ? 0 : received_;
  if (const Outcome outcome = check_write(packet, offset); outcome != Outcome::kPlaced) return outcome;
  if (!burst_.empty() && !store(wire::Operation::kWrite, offset)) return Outcome::kAccessViolation;
  note_taken(packet, offset);
  return Outcome::kPlaced;
}

Outcome InboundMessage::pass_placed_middle() {
  if (open_ != wire::Operation::kWrite || received_ + parameters_.mtu >= target_.dma_length)
    return Outcome::kInvalidRequest;
  if (!burst_.empty() && !store(wire::Operation::kWrite, received_)) return Outcome::kAccessViolation;
  received_ += parameters_.mtu;
  return Outcome::kPlaced;
}

Outcome InboundMessage::place_send(const wire::Packet& packet, std::uint32_t offset) {
  if (const Outcome claim = claim_receive(); claim != Outcome::kPlaced) return claim;
  const std::uint32_t end = offset + packet.payload_size();
  if (end > total_length(receive_->sges))
    return fail_receive(Syndrome::kLocalLength, Outcome::kReceiveTooSmall);
  if (holds_back(packet)) return Outcome::kPlaced;
  if (!store(wire::Operation::kSend, end)) {
    return fail_receive(Syndrome::kLocalProtection, Outcome::kReceiveBroken);
  }
  if (packet.info().has(wire::kIeth) && !owner_.invalidate(packet.ieth.rkey)) {
    return fail_receive(Syndrome::kLocalAccess, Outcome::kReceiveDenied);
  }
  if (packet.info().ends()) complete(packet, end);
  return Outcome::kPlaced;
}

Outcome InboundMessage::check_write(const wire::Packet& packet, std::uint32_t offset) {
  const wire::OpcodeInfo& info = packet.info();
  if (!parameters_.remote_write) return Outcome::kInvalidRequest;
  if (info.starts()) target_ = packet.reth;
  const std::uint64_t end = std::uint64_t{offset} + packet.payload_size();
  if (info.ends() ? end != target_.dma_length : end >= target_.dma_length) return Outcome::kInvalidRequest;
  return Outcome::kPlaced;
}

Outcome InboundMessage::place_write(const wire::Packet& packet, std::uint32_t offset) {
  if (const Outcome outcome = check_write(packet, offset); outcome != Outcome::kPlaced) return outcome;
  const wire::OpcodeInfo& info = packet.info();
  const std::uint32_t end = offset + packet.payload_size();
  const bool immediate = info.has(wire::kImmediate);
  if (immediate) {
    if (const Outcome claim = claim_receive(); claim != Outcome::kPlaced) return claim;
  }
  if (holds_back(packet)) return Outcome::kPlaced;
  // The whole range is checked before the first byte lands. An empty write needs no key.
  const bool is_empty = target_.dma_length == 0;
  const bool is_permitted =
      is_empty || !info.starts() ||
      owner_.permits(Access::kRemoteWrite, target_.rkey, target_.va, target_.dma_length);
  const bool has_landed = is_permitted && (is_empty || store(wire::Operation::kWrite, end));
  if (!has_landed) {
    burst_.clear();
    // Only an RC responder fails the receive. A UC responder keeps it for the next message.
    const bool reports = immediate && parameters_.service == wire::Service::kRc;
    return reports ? fail_receive(Syndrome::kLocalAccess, Outcome::kReceiveDenied)
                   : Outcome::kAccessViolation;
  }
  if (immediate) complete(packet, target_.dma_length);
  return Outcome::kPlaced;
}

// Adds the packet's data to the burst. A first packet is stored at once, so that a bad key is refused there.
bool InboundMessage::holds_back(const wire::Packet& packet) {
  burst_.append(packet.payload);
  if (parameters_.behaviour.restarts_message_after_loss && parameters_.service == wire::Service::kRc)
    return !packet.info().ends();
  return packet.info().part == wire::Part::kMiddle && !packet.bth.ack_req && burst_.size() < kBurstSize;
}

// `end` is where the burst ends in its message.
bool InboundMessage::store(wire::Operation operation, std::uint32_t end) {
  const std::uint32_t offset = end - static_cast<std::uint32_t>(burst_.size());
  const bool stored = operation == wire::Operation::kSend
                          ? owner_.scatter(receive_->sges, offset, burst_)
                          : owner_.write(target_.rkey, target_.va + offset, burst_);
  burst_.clear();
  return stored;
}

void InboundMessage::abandon() {
  if (!burst_.empty()) store(open_, received_);
  open_ = wire::Operation::kInvalid;
}

std::uint32_t InboundMessage::start_over() {
  burst_.clear();
  open_ = wire::Operation::kInvalid;
  return received_ / parameters_.mtu;
}

Outcome InboundMessage::claim_receive() {
  if (!receive_) receive_ = owner_.take_receive();
  if (!receive_) return Outcome::kNoReceive;
  const Syndrome defect = receive_->defect;
  return defect == Syndrome::kSuccess ? Outcome::kPlaced : fail_receive(defect, Outcome::kReceiveBroken);
}

void InboundMessage::complete(const wire::Packet& last, std::uint32_t length) {
  owner_.complete_receive(*receive_, last, length);
  receive_.reset();
}

Outcome InboundMessage::fail_receive(Syndrome syndrome, Outcome outcome) {
  if (parameters_.behaviour.reports_bad_receive_as_qp_error && syndrome != receive_->defect) {
    const bool is_denied = outcome == Outcome::kReceiveDenied;
    syndrome = is_denied ? Syndrome::kRemoteAccess : Syndrome::kLocalQpOperation;
    outcome = is_denied ? outcome : Outcome::kReceiveBroken;
  }
  burst_.clear();
  owner_.fail_receive(*receive_, syndrome);
  receive_.reset();
  return outcome;
}

void InboundMessage::flush() {
  abandon();
  if (receive_) owner_.fail_receive(*receive_, Syndrome::kFlushed);
  receive_.reset();
}

}  // namespace rdmasim::transport
