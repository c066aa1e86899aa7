#include "models/hca/qp_owner.h"

#include "models/hca/resources.h"
#include "sim/hash.h"

namespace rdmasim::hca {
namespace {

using transport::Sge;
using transport::SgList;
using transport::Syndrome;

// The vendor syndromes are undocumented. Those that are named here are from published logs, except 0x87. The
// rest are made up.
std::uint8_t vendor_syndrome_for(Syndrome syndrome, const Behaviour& behaviour) {
  if (behaviour.has_mlx5_vendor_codes) {
    if (syndrome == Syndrome::kLocalProtection) return 0x52;
    if (syndrome == Syndrome::kRemoteOperation) return 0x89;
    if (syndrome == Syndrome::kRemoteInvalidRequest) return 0x8a;
  }
  switch (syndrome) {
    case Syndrome::kRemoteAccess: return 0x88;
    case Syndrome::kRetryExceeded: return 0x81;
    case Syndrome::kRnrRetryExceeded: return 0x87;
    case Syndrome::kFlushed: return 0xf9;
    default: return 0x40 | static_cast<std::uint8_t>(syndrome);
  }
}

std::uint8_t receive_opcode(const wire::OpcodeInfo& info) {
  if (info.operation == wire::Operation::kWrite) return Cqe::kReceivedWriteImmediate;
  if (info.has(wire::kImmediate)) return Cqe::kReceivedSendImmediate;
  return info.has(wire::kIeth) ? Cqe::kReceivedSendInvalidate : Cqe::kReceivedSend;
}

}  // namespace

QpOwner::QpOwner(Resources& resources, const QpContext& context) : resources_(resources), context_(context) {
  ++resources_.cqs.at(context_.send_cqn).users;
  ++resources_.cqs.at(context_.receive_cqn).users;
  if (context_.uses_srq) ++resources_.srqs.at(context_.srqn).users;
}

QpOwner::~QpOwner() {
  --resources_.cqs.at(context_.send_cqn).users;
  --resources_.cqs.at(context_.receive_cqn).users;
  if (context_.uses_srq) --resources_.srqs.at(context_.srqn).users;
}

bool QpOwner::gather(const SgList& list, std::uint32_t offset, std::uint32_t length, base::Payload& out) {
  return transport::for_each_piece(list, offset, length, [&](const Sge& piece, std::uint32_t /*start*/) {
    return resources_.memory_table.read(credentials(piece.lkey, Use::kLocalRead), piece.address, piece.length,
                                        out);
  });
}

bool QpOwner::scatter(const SgList& list, std::uint32_t offset, const base::Payload& data) {
  const auto length = static_cast<std::uint32_t>(data.size());
  return transport::for_each_piece(list, offset, length, [&](const Sge& piece, std::uint32_t start) {
    return resources_.memory_table.write(credentials(piece.lkey, Use::kLocalWrite), piece.address,
                                         data.slice(start, piece.length));
  });
}

bool QpOwner::permits(transport::Access access, std::uint32_t rkey, std::uint64_t address,
                      std::uint32_t length) {
  const Use use = access == transport::Access::kRemoteRead ? Use::kRemoteRead : Use::kRemoteWrite;
  return resources_.memory_table.permits(credentials(rkey, use), address, length);
}

bool QpOwner::read(std::uint32_t rkey, std::uint64_t address, std::uint32_t length, base::Payload& out) {
  return resources_.memory_table.read(credentials(rkey, Use::kRemoteRead), address, length, out);
}

bool QpOwner::write(std::uint32_t rkey, std::uint64_t address, const base::Payload& data) {
  return resources_.memory_table.write(credentials(rkey, Use::kRemoteWrite), address, data);
}

std::optional<std::uint64_t> QpOwner::atomic(wire::Operation operation, const wire::AtomicEth& request) {
  base::HostMemory& memory = resources_.board.memory;
  const auto address =
      resources_.memory_table.locate_word(credentials(request.rkey, Use::kRemoteAtomic), request.va);
  base::WordBytes word{};
  if (!address || !memory.load(*address, word)) return std::nullopt;
  const std::uint64_t original = base::from_little_endian(word);
  std::uint64_t result = original + request.swap_add;
  if (operation == wire::Operation::kCompareSwap)
    result = original == request.compare ? request.swap_add : original;
  memory.store(*address, base::to_little_endian(result));
  return original;
}

bool QpOwner::invalidate(std::uint32_t rkey) {
  if (!behaviour().lets_peer_invalidate_regions && resources_.memory_table.is_ordinary_region(rkey))
    return false;
  return resources_.memory_table.invalidate(credentials(rkey, Use::kRemoteWrite));
}

bool QpOwner::change_key(const transport::SendRequest& request) {
  return resources_.memory_table.change_key(request, credentials(request.rkey, Use::kLocalWrite));
}

std::optional<transport::ReceiveRequest> QpOwner::take_receive() {
  if (context_.uses_srq) return resources_.take_shared_receive(context_.srqn);
  if (receives_.empty()) return std::nullopt;
  return receives_.pop();
}

void QpOwner::flush_receives() {
  while (!receives_.empty()) fail_receive(receives_.pop(), Syndrome::kFlushed);
}

void QpOwner::count_retransmission() {
  ++retransmits_;
  ++resources_.board.counters.retransmits;
}

void QpOwner::count_reordered() {
  ++resources_.board.counters.reordered;
}

const Behaviour& QpOwner::behaviour() const {
  return resources_.board.config.behaviour;
}

void QpOwner::raise(EventType type) {
  resources_.raise({.type = type, .object = context_.local_qpn});
}

void QpOwner::fail_in(QpState state) {
  if (context_.state == QpState::kError || context_.state == state) return;
  context_.state = state;
  ++resources_.board.counters.qp_errors;
}

void QpOwner::write_cqe(bool is_send, const Entry& entry, bool solicited) {
  const std::uint32_t cqn = is_send ? context_.send_cqn : context_.receive_cqn;
  if (resources_.complete(cqn, entry, solicited)) return;
  if (!is_send || !behaviour().survives_cq_overrun) lost_completion_ = true;
}

template <class Request>
void QpOwner::write_error_cqe(const Request& request, bool is_send, Syndrome syndrome) {
  const bool only_send_queue = is_send && context_.service != ServiceType::kRc && behaviour().has_sqe_state;
  const bool is_local = syndrome == Syndrome::kLocalProtection || syndrome == Syndrome::kLocalQpOperation ||
                        syndrome == Syndrome::kWindowBind;
  std::optional<std::uint8_t> planted = resources_.board.request_faults.note_failure(request, syndrome);
  if (is_send && is_local && behaviour().reports_local_errors_as_flushes) {
    syndrome = Syndrome::kFlushed;
    planted.reset();
  }
  fail_in(only_send_queue ? QpState::kSqError : QpState::kError);
  ErrorCqe cqe{.qpn = context_.local_qpn,
               .wqe_counter = request.index,
               .vendor_syndrome = planted.value_or(vendor_syndrome_for(syndrome, behaviour())),
               .syndrome = syndrome,
               .is_send = is_send};
  // The reserved bytes get nonzero junk, so that a driver that reads them is caught.
  std::uint64_t junk = std::uint64_t{cqe.qpn} << 16 | cqe.wqe_counter;
  for (std::uint8_t& byte : cqe.reserved) {
    junk = sim::mix(junk + 1);
    byte = static_cast<std::uint8_t>(junk | 0x80);
  }
  write_cqe(is_send, wire::encode(cqe), false);
}

void QpOwner::complete_send(const transport::SendRequest& request, Syndrome syndrome) {
  ++context_.sq_wqe_counter;
  if (syndrome != Syndrome::kSuccess) {
    write_error_cqe(request, true, syndrome);
  } else if (request.signaled) {
    const Cqe cqe{.qpn = context_.local_qpn,
                  .byte_count = transport::fetches(request.opcode) ? request.length : 0,
                  .wqe_counter = request.index,
                  .is_send = true,
                  .opcode = static_cast<std::uint8_t>(request.opcode)};
    write_cqe(true, wire::encode(cqe), false);
  }
}

void QpOwner::complete_receive(const transport::ReceiveRequest& request, const wire::Packet& last,
                               std::uint32_t length) {
  ++context_.rq_wqe_counter;
  const wire::OpcodeInfo& info = last.info();
  const bool datagram = info.has(wire::kDeth);
  Cqe cqe{.qpn = context_.local_qpn,
          .has_grh = datagram && last.route.framing != wire::Framing::kIbLocal,
          .source_qpn = datagram ? last.deth.src_qp : context_.remote_qpn,
          // On Ethernet the priority is the top three bits of the same field.
          .sl = static_cast<std::uint8_t>(last.route.sl << (last.route.is_infiniband() ? 0 : 1)),
          .source_lid = last.route.slid,
          .byte_count = length,
          .wqe_counter = request.index,
          .opcode = receive_opcode(info)};
  if (info.has(wire::kImmediate)) cqe.immediate = last.immediate.value;
  if (info.has(wire::kIeth)) cqe.immediate = last.ieth.rkey;
  write_cqe(false, wire::encode(cqe), last.bth.solicited);
}

void QpOwner::fail_receive(const transport::ReceiveRequest& request, Syndrome syndrome) {
  ++context_.rq_wqe_counter;
  write_error_cqe(request, false, syndrome);
}

}  // namespace rdmasim::hca
