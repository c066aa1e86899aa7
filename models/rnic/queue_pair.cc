#include "models/rnic/queue_pair.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "models/rnic/rnic_provider.h"
#include "models/verbs/post_checks.h"

namespace rdmasim::rnic {
namespace {

namespace access = verbs::access;
using iwarp::Phase;
using transport::SendOpcode;
using transport::Sge;
using transport::Syndrome;
using verbs::AsyncEventType;
using verbs::invalid;
using verbs::Outcome;
using verbs::QpState;

verbs::WorkCompletion failed_completion(std::uint64_t wr_id, Syndrome syndrome, const auto& request,
                                        const Device& device) {
  constexpr bool kIsSend = std::is_same_v<decltype(request), const transport::SendRequest&>;
  const std::uint8_t vendor_err = device.request_faults.note_failure(request, syndrome).value_or(0);
  return {wr_id, status_for(syndrome, kIsSend, device.behaviour), vendor_err};
}

}  // namespace

QueuePair::QueuePair(Device& device, RnicProvider& provider, std::uint32_t qpn, const verbs::QpInitAttr& init,
                     const verbs::Provider::QpParts& parts)
    : Qp(qpn),
      device_(device),
      provider_(provider),
      init_(init),
      send_cq_(static_cast<CompletionQueue&>(parts.send_cq)),
      recv_cq_(static_cast<CompletionQueue&>(parts.recv_cq)),
      shared_receives_(parts.srq != nullptr ? &static_cast<SharedReceiveQueue*>(parts.srq)->receives
                                            : nullptr),
      own_receives_{init.max_recv_wr},
      overrun_(device.queue, [this] {
        if (stream_ != nullptr) stream_->fail(device_.queue.now());
      }) {}

QpState QueuePair::state() const {
  if (stream_ == nullptr) return is_in_error_ ? stale_state_.value_or(QpState::kErr) : QpState::kInit;
  switch (stream_->phase()) {
    case Phase::kOpen: return QpState::kRts;
    case Phase::kClosing: return QpState::kSqd;
    case Phase::kTerminating: return QpState::kSqe;
    default: return QpState::kInit;
  }
}

sim::Task<verbs::Result<verbs::QpAttr>> QueuePair::query() {
  iwarp::Depths depths = stream_ != nullptr ? stream_->depths() : depths_;
  if (device_.behaviour.swaps_and_rounds_queried_depths) {
    const auto rounded = [](std::uint16_t depth) { return depth == 0 ? depth : std::bit_ceil(depth); };
    depths = {.ird = rounded(depths.ord), .ord = rounded(depths.ird)};
  }
  co_return verbs::QpAttr{.qp_state = state(),
                          .cur_qp_state = state(),
                          .qp_access_flags = access_flags_,
                          .max_rd_atomic = static_cast<std::uint8_t>(depths.ord),
                          .max_dest_rd_atomic = static_cast<std::uint8_t>(depths.ird)};
}

sim::Task<Outcome> QueuePair::modify(verbs::QpAttr attributes, verbs::AttrMask mask) {
  const QpState from = is_in_error_ ? QpState::kErr : state();
  const QpState wanted = (mask & verbs::attr::kState) != 0 ? attributes.qp_state : from;
  const QpState to = wanted == QpState::kReset ? QpState::kInit : wanted;
  if (to == QpState::kErr) {
    abort();
    stale_state_.reset();
  } else if (from == QpState::kRts && to == QpState::kSqd) {
    stream_->close(device_.queue.now());
  } else if (from == QpState::kRts && to == QpState::kSqe) {
    stream_->fail(device_.queue.now());
  } else if (from == QpState::kErr && to == QpState::kInit) {
    is_in_error_ = false;
    why_failed_.clear();
    local_fault_ = LocalFault::kNone;
    stale_state_.reset();
  } else if (from != to) {
    co_return invalid(fmt::format(
        "an iWARP QP cannot go from {} to {}; only a connection takes it to RTS, and only ERR back to INIT",
        base::name_of(verbs::kQpStates, from), base::name_of(verbs::kQpStates, wanted)));
  }
  report_state();
  if ((mask & verbs::attr::kAccess) != 0) access_flags_ = attributes.qp_access_flags;
  co_return Outcome();
}

sim::Task<Outcome> QueuePair::release() {
  abort();
  overrun_.stop();
  send_cq_.remove_entries_of(*this);
  recv_cq_.remove_entries_of(*this);
  provider_.forget_qp(number());
  co_return Outcome();
}

void QueuePair::abort() {
  if (stream_ != nullptr) {
    stream_->abort(device_.queue.now());
  } else if (!is_in_error_) {
    stream_ended(false);
  }
}

void QueuePair::note_failure() {
  device_.monitor.qp_failed();
  if (const auto cause = stream_->own_failure() ? stream_->own_failure() : stream_->peer_failure()) {
    why_failed_ =
        fmt::format("{} terminated the connection ({})", stream_->own_failure() ? "this side" : "the peer",
                    base::name_of(wire::kTerminateCauses, *cause));
  }
  if (const auto event = event_for(stream_->own_failure(), local_fault_, device_.behaviour))
    provider_.raise({*event, number()});
  if (device_.behaviour.reports_stale_state &&
      (local_fault_ == LocalFault::kBadSend || local_fault_ == LocalFault::kReadDenied))
    stale_state_ = QpState::kRts;
}

void QueuePair::stream_ended(bool by_error) {
  if (by_error) note_failure();
  retransmits_ = retransmits();
  if (stream_ != nullptr) depths_ = std::exchange(stream_, nullptr)->depths();
  is_in_error_ = true;
  report_state();
  if (stale_state_ != QpState::kRts) flush_receives();
  if (shared_receives_ != nullptr && !device_.behaviour.has_siw_qp_events)
    provider_.raise({AsyncEventType::kQpLastWqeReached, number()});
}

void QueuePair::blame_receive(Syndrome syndrome) {
  receive_verdict_ = syndrome;
  local_fault_ = syndrome == Syndrome::kLocalLength ? LocalFault::kShortReceive : LocalFault::kBrokenReceive;
}

void QueuePair::flush_receives() {
  const auto fail = [this](const ReceiveQueue::Receive& receive) {
    complete({failed_completion(receive.wr_id, std::exchange(receive_verdict_, Syndrome::kFlushed),
                                receive.request, device_)},
             false);
  };
  if (receive_in_use_) fail(*std::exchange(receive_in_use_, std::nullopt));
  while (!own_receives_.waiting.empty()) fail(own_receives_.waiting.pop());
}

Outcome QueuePair::check_send(const verbs::SendWr& wr) const {
  if (state() == QpState::kInit) return invalid("the QP is in INIT: it has no connection yet");
  if (transport::is_atomic(wr.opcode)) return invalid("iWARP has no atomics; RFC 7306 is not simulated");
  if (wr.opcode == SendOpcode::kSendImmediate || wr.opcode == SendOpcode::kWriteImmediate)
    return invalid("iWARP has no immediate data; RFC 7306 is not simulated");
  if (wr.opcode == SendOpcode::kRead && wr.sg_list.size() > 1)
    return invalid("an iWARP read has one scatter entry");
  if (wr.opcode == SendOpcode::kRead && stream_ != nullptr && stream_->depths().ord == 0)
    return invalid("the connection's ORD is 0, so it cannot read");
  return verbs::check_room("send queue", send_places_used_, init_.max_send_wr);
}

Outcome QueuePair::post_send(verbs::SendWr&& wr) {
  if (Outcome outcome = check_send(wr); !outcome.ok()) return outcome;
  const std::uint64_t wr_id = wr.wr_id;
  verbs::Result<transport::SendRequest> request = verbs::request_for(std::move(wr), device_.memory);
  if (!request.ok()) return request;
  device_.request_faults.plant(request.value());
  request.value().index = next_index_++;
  send_ids_.emplace_back(request.value().index, wr_id);
  ++send_places_used_;
  if (stream_ != nullptr) {
    stream_->post(std::move(request.value()));
  } else if (device_.behaviour.flushes_requests_posted_in_error) {
    complete_send(request.value(), Syndrome::kFlushed);
  }
  return {};
}

Outcome QueuePair::post_recv(verbs::RecvWr wr) {
  Outcome outcome = own_receives_.post("receive queue", device_, std::move(wr));
  if (is_in_error_ && device_.behaviour.flushes_requests_posted_in_error) flush_receives();
  return outcome;
}

void QueuePair::note_polled(const CompletionQueue::Entry& entry) {
  (entry.is_send ? send_places_used_ : receive_queue().places_used) -= entry.places;
}

void QueuePair::complete(CompletionQueue::Entry entry, bool solicited) {
  entry.qp = this;
  entry.completion.qp_num = number();
  entry.completion.completed_at = device_.queue.now();
  if ((entry.is_send ? send_cq_ : recv_cq_).add(entry, solicited)) {
    device_.monitor.completed(entry.completion);
  } else if (!entry.is_send || !device_.behaviour.survives_cq_overrun) {
    overrun_.set_after(0);
  }
}

std::uint64_t QueuePair::take_send_id(std::uint16_t index) {
  const auto found = std::find_if(send_ids_.begin(), send_ids_.end(),
                                  [index](const auto& entry) { return entry.first == index; });
  const std::uint64_t wr_id = found->second;
  send_ids_.erase(found);
  return wr_id;
}

void QueuePair::complete_send(const transport::SendRequest& request, Syndrome syndrome) {
  const std::uint64_t wr_id = take_send_id(request.index);
  if (syndrome == Syndrome::kFlushed && local_fault_ == LocalFault::kBadSend &&
      device_.behaviour.reports_stale_state)
    return;
  if (syndrome == Syndrome::kLocalProtection) local_fault_ = LocalFault::kBadSend;
  if (syndrome == Syndrome::kSuccess && !request.signaled) {
    ++unsignaled_;
    return;
  }
  const verbs::WorkCompletion success{
      .wr_id = wr_id, .opcode = verbs::completion_opcode_of(request.opcode), .byte_len = request.length};
  complete({syndrome == Syndrome::kSuccess ? success : failed_completion(wr_id, syndrome, request, device_),
            this, true, 1 + std::exchange(unsignaled_, 0)},
           false);
}

const transport::ReceiveRequest* QueuePair::receive_in_use() {
  ReceiveQueue& queue = receive_queue();
  if (!receive_in_use_ && !queue.waiting.empty()) {
    receive_in_use_ = queue.waiting.pop();
    if (queue.waiting.size() < queue.limit) {
      queue.limit = 0;
      provider_.raise({AsyncEventType::kSrqLimitReached, *init_.srq});
    }
  }
  return receive_in_use_ ? &receive_in_use_->request : nullptr;
}

void QueuePair::finish_receive(const iwarp::ReceivedMessage& message) {
  complete({{.wr_id = std::exchange(receive_in_use_, std::nullopt)->wr_id,
             .opcode = verbs::WcOpcode::kRecv,
             .byte_len = message.length,
             .invalidated_rkey =
                 device_.behaviour.reports_remote_invalidation ? message.invalidated : std::nullopt}},
           message.solicited && device_.behaviour.has_solicited_events);
}

std::optional<std::uint64_t> QueuePair::bus_address_of(const Sge& piece, std::uint32_t access_flags) const {
  if (piece.lkey == StagTable::kLocalDmaKey) return piece.address;
  const StagTable::Verdict verdict =
      device_.stags.check(piece.lkey, {init_.pd, number(), piece.address, piece.length, access_flags, true});
  return verdict.fault == iwarp::StagFault::kNone ? std::optional(verdict.bus_address) : std::nullopt;
}

bool QueuePair::gather(const transport::SgList& list, std::uint32_t offset, std::uint32_t length,
                       base::Payload& out) {
  return transport::for_each_piece(list, offset, length, [&](const Sge& piece, std::uint32_t /*start*/) {
    const std::optional<std::uint64_t> source = bus_address_of(piece, 0);
    return source && device_.memory.append_to(out, *source, piece.length);
  });
}

bool QueuePair::scatter(const transport::SgList& list, std::uint32_t offset, const base::Payload& data) {
  const auto length = static_cast<std::uint32_t>(data.size());
  return transport::for_each_piece(list, offset, length, [&](const Sge& piece, std::uint32_t start) {
    const std::optional<std::uint64_t> sink = bus_address_of(piece, access::kLocalWrite);
    return sink && device_.memory.place(*sink, data.slice(start, piece.length));
  });
}

// A buffer under the local DMA key counts as registered for this Read, as Linux's rdma_rw would register it.
bool QueuePair::may_fill(const Sge& read_sink) const {
  return !device_.behaviour.read_sink_needs_remote_write || bus_address_of(read_sink, access::kRemoteWrite);
}

iwarp::StagFault QueuePair::check(transport::Access kind, std::uint32_t stag, std::uint64_t offset,
                                  std::uint64_t length) {
  const std::uint32_t needed =
      kind == transport::Access::kRemoteRead ? access::kRemoteRead : access::kRemoteWrite;
  using iwarp::StagFault;
  auto [fault, bus_address] = device_.stags.check(stag, {init_.pd, number(), offset, length, needed});
  bus_less_tagged_offset_ = bus_address - offset;
  if (fault == StagFault::kNone && (access_flags_ & needed) == 0) fault = StagFault::kNotAllowed;
  if (fault == StagFault::kNone && !device_.memory.holds(bus_address, length)) fault = StagFault::kInvalid;
  if (fault == StagFault::kNone) return fault;
  local_fault_ = fault == StagFault::kInvalid ? LocalFault::kUnknownWriteStag : LocalFault::kWriteDenied;
  if (kind == transport::Access::kRemoteRead) local_fault_ = LocalFault::kReadDenied;
  return fault;
}

base::Payload QueuePair::read(std::uint64_t offset, std::uint32_t length) {
  base::Payload data;
  device_.memory.append_to(data, offset + bus_less_tagged_offset_, length);
  return data;
}

void QueuePair::write(std::uint64_t offset, const base::Payload& data) {
  device_.memory.place(offset + bus_less_tagged_offset_, data);
}

}  // namespace rdmasim::rnic
