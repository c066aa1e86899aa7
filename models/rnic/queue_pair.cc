#include "models/rnic/queue_pair.h"

#include <fmt/core.h>

#include "models/driver/post_checks.h"

namespace rdmasim::rnic {
namespace {

namespace access = driver::access;
using driver::AsyncEventType;
using driver::invalid;
using driver::Outcome;
using driver::QpState;
using iwarp::Phase;
using transport::SendOpcode;
using transport::Sge;
using transport::Syndrome;

// Calls visit(piece, where it starts in the range) for the pieces of a list that hold a range, until one
// fails.
bool for_each_piece(const transport::SgList& list, std::uint32_t offset, std::uint64_t length, auto&& visit) {
  std::uint64_t done = 0;
  for (const Sge& sge : list) {
    const std::uint32_t skipped = std::min(offset, sge.length);
    const auto size =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(sge.length - skipped, length - done));
    if (size > 0 && !visit(Sge{sge.address + skipped, size, sge.lkey}, done)) return false;
    offset -= skipped;
    done += size;
  }
  return true;
}

driver::WcOpcode completion_opcode(SendOpcode opcode) {
  if (opcode == SendOpcode::kRead) return driver::WcOpcode::kRdmaRead;
  return opcode == SendOpcode::kWrite ? driver::WcOpcode::kRdmaWrite : driver::WcOpcode::kSend;
}

driver::WorkCompletion failed_completion(std::uint64_t wr_id, Syndrome syndrome, const auto& request) {
  const std::uint8_t vendor_err = syndrome == request.defect ? request.vendor_syndrome.value_or(0) : 0;
  return {wr_id, driver::error_status_for(syndrome).value, vendor_err};
}

AsyncEventType event_for(wire::TerminateCause cause) {
  switch (static_cast<unsigned>(cause) >> 8) {
    case 0x01:
    case 0x11: return AsyncEventType::kQpAccessErr;
    case 0x02:
    case 0x12: return AsyncEventType::kQpReqErr;
    default: return AsyncEventType::kQpFatal;
  }
}

}  // namespace

Outcome post_to(ReceiveQueue& queue, std::string_view name, Device& device, driver::RecvWr wr) {
  Outcome outcome = driver::check_sges(wr.sg_list, queue.max_sge);
  if (outcome.ok()) outcome = driver::check_room(name, queue.places_used, queue.depth);
  if (!outcome.ok()) return outcome;
  transport::ReceiveRequest request{.sges = std::move(wr.sg_list)};
  device.request_faults.plant(request);
  queue.waiting.push({wr.wr_id, std::move(request)});
  ++queue.places_used;
  return {};
}

QueuePair::QueuePair(Device& device, const EventSink& events, std::uint32_t qpn,
                     const driver::QpInitAttr& init, Queues queues)
    : device_(device),
      events_(events),
      qpn_(qpn),
      init_(init),
      queues_(queues),
      own_receives_{init.max_recv_wr, init.max_sge},
      overrun_(device.queue, [this] {
        if (stream_ != nullptr) stream_->fail(device_.queue.now());
      }) {}

QpState QueuePair::state() const {
  if (stream_ == nullptr) return is_in_error_ ? QpState::kErr : QpState::kInit;
  switch (stream_->phase()) {
    case Phase::kOpen: return QpState::kRts;
    case Phase::kClosing: return QpState::kSqd;
    case Phase::kTerminating: return QpState::kSqe;
    default: return QpState::kInit;
  }
}

driver::QpAttr QueuePair::query() const {
  const iwarp::Depths depths = stream_ != nullptr ? stream_->depths() : depths_;
  return {.qp_state = state(),
          .cur_qp_state = state(),
          .qp_access_flags = access_flags_,
          .max_rd_atomic = static_cast<std::uint8_t>(depths.ord),
          .max_dest_rd_atomic = static_cast<std::uint8_t>(depths.ird)};
}

Outcome QueuePair::modify(const driver::QpAttr& attributes, driver::AttrMask mask) {
  const QpState from = state();
  const QpState wanted = (mask & driver::attr::kState) != 0 ? attributes.qp_state : from;
  const QpState to = wanted == QpState::kReset ? QpState::kInit : wanted;
  if (to == QpState::kErr) {
    abort();
  } else if (from == QpState::kRts && to == QpState::kSqd) {
    stream_->close(device_.queue.now());
  } else if (from == QpState::kRts && to == QpState::kSqe) {
    stream_->fail(device_.queue.now());
  } else if (from == QpState::kErr && to == QpState::kInit) {
    is_in_error_ = false;
    why_failed_.clear();
  } else if (from != to) {
    return invalid(fmt::format(
        "an iWARP QP cannot go from {} to {}; only a connection takes it to RTS, and only ERR back to INIT",
        base::name_of(driver::kQpStates, from), base::name_of(driver::kQpStates, wanted)));
  }
  if ((mask & driver::attr::kAccess) != 0) access_flags_ = attributes.qp_access_flags;
  return {};
}

void QueuePair::abort() {
  if (stream_ != nullptr) {
    stream_->abort(device_.queue.now());
  } else if (!is_in_error_) {
    stream_ended(false);
  }
}

void QueuePair::stream_ended(bool by_error) {
  if (by_error) {
    device_.monitor.qp_failed();
    if (const auto cause = stream_->own_failure() ? stream_->own_failure() : stream_->peer_failure()) {
      why_failed_ =
          fmt::format("{} terminated the connection ({})", stream_->own_failure() ? "this side" : "the peer",
                      base::name_of(wire::kTerminateCauses, *cause));
    }
    events_({event_for(stream_->own_failure().value_or(wire::TerminateCause::kConnectionLost)), qpn_});
  }
  if (stream_ != nullptr) depths_ = std::exchange(stream_, nullptr)->depths();
  is_in_error_ = true;
  flush_receives();
  if (queues_.shared != nullptr) events_({AsyncEventType::kQpLastWqeReached, qpn_});
}

void QueuePair::flush_receives() {
  const auto fail = [this](const ReceiveQueue::Receive& receive) {
    complete({failed_completion(receive.wr_id, std::exchange(receive_verdict_, Syndrome::kFlushed),
                                receive.request)},
             false);
  };
  if (receive_in_use_) fail(*std::exchange(receive_in_use_, std::nullopt));
  while (!own_receives_.waiting.empty()) fail(own_receives_.waiting.pop());
}

Outcome QueuePair::check_send(const driver::SendWr& wr) const {
  if (state() == QpState::kInit) return invalid("the QP is in INIT: it has no connection yet");
  if (transport::is_atomic(wr.opcode)) return invalid("iWARP has no atomics; RFC 7306 is not simulated");
  if (wr.opcode == SendOpcode::kSendImmediate || wr.opcode == SendOpcode::kWriteImmediate)
    return invalid("iWARP has no immediate data; RFC 7306 is not simulated");
  if (wr.opcode == SendOpcode::kRead && wr.sg_list.size() > 1)
    return invalid("an iWARP read has one scatter entry");
  if (wr.opcode == SendOpcode::kRead && stream_ != nullptr && stream_->depths().ord == 0)
    return invalid("the connection's ORD is 0, so it cannot read");
  return driver::check_send_fits(wr, init_, send_places_used_);
}

Outcome QueuePair::post_send(driver::SendWr wr) {
  if (Outcome outcome = check_send(wr); !outcome.ok()) return outcome;
  const std::uint64_t wr_id = wr.wr_id;
  driver::Result<transport::SendRequest> request = driver::request_for(std::move(wr), device_.memory);
  if (!request.ok()) return request;
  device_.request_faults.plant(request.value);
  send_ids_.push(wr_id);
  ++send_places_used_;
  if (stream_ != nullptr) {
    stream_->post(std::move(request.value));
  } else {
    complete_send(request.value, Syndrome::kFlushed);
  }
  return {};
}

Outcome QueuePair::post_receive(driver::RecvWr wr) {
  if (queues_.shared != nullptr) return invalid("the QP takes its receives from an SRQ");
  Outcome outcome = post_to(own_receives_, "receive queue", device_, std::move(wr));
  if (is_in_error_) flush_receives();
  return outcome;
}

void QueuePair::note_polled(const CompletionQueue::Entry& entry) {
  (entry.is_send ? send_places_used_ : receive_queue().places_used) -= entry.places;
}

void QueuePair::complete(CompletionQueue::Entry entry, bool solicited) {
  entry.completion.qp_num = qpn_;
  entry.completion.completed_at = device_.queue.now();
  if ((entry.is_send ? queues_.send : queues_.receive).add(entry, solicited)) {
    device_.monitor.completed(entry.completion);
  } else {
    overrun_.set_after(0);
  }
}

void QueuePair::complete_send(const transport::SendRequest& request, Syndrome syndrome) {
  const std::uint64_t wr_id = send_ids_.pop();
  if (syndrome == Syndrome::kSuccess && !request.signaled) {
    ++unsignaled_;
    return;
  }
  const driver::WorkCompletion success{
      .wr_id = wr_id, .opcode = completion_opcode(request.opcode), .byte_len = request.length};
  complete({syndrome == Syndrome::kSuccess ? success : failed_completion(wr_id, syndrome, request), true,
            1 + std::exchange(unsignaled_, 0)},
           false);
}

const transport::ReceiveRequest* QueuePair::receive_in_use() {
  ReceiveQueue& queue = receive_queue();
  if (!receive_in_use_ && !queue.waiting.empty()) {
    receive_in_use_ = queue.waiting.pop();
    if (queue.waiting.size() < queue.limit) {
      queue.limit = 0;
      events_({AsyncEventType::kSrqLimitReached, *init_.srq});
    }
  }
  return receive_in_use_ ? &receive_in_use_->request : nullptr;
}

void QueuePair::finish_receive(const iwarp::ReceivedMessage& message) {
  complete({{.wr_id = std::exchange(receive_in_use_, std::nullopt)->wr_id,
             .opcode = driver::WcOpcode::kRecv,
             .byte_len = message.length,
             .invalidated_rkey = message.invalidated}},
           message.solicited);
}

bool QueuePair::may_use(const Sge& piece, std::uint32_t access_flags) const {
  return piece.lkey == StagTable::kLocalDmaKey ||
         device_.stags.check(piece.lkey, {init_.pd, piece.address, piece.length, access_flags}) ==
             iwarp::StagFault::kNone;
}

bool QueuePair::gather(const transport::SgList& list, std::uint32_t offset, std::uint32_t length,
                       base::Payload& out) {
  return for_each_piece(list, offset, length, [&](const Sge& piece, std::uint64_t /*start*/) {
    return may_use(piece, 0) && device_.memory.append_to(out, piece.address, piece.length);
  });
}

bool QueuePair::scatter(const transport::SgList& list, std::uint32_t offset, const base::Payload& data) {
  return for_each_piece(list, offset, data.size(), [&](const Sge& piece, std::uint64_t start) {
    return may_use(piece, access::kLocalWrite) &&
           device_.memory.place(piece.address, data.slice(start, piece.length));
  });
}

iwarp::StagFault QueuePair::check(transport::Access kind, std::uint32_t stag, std::uint64_t offset,
                                  std::uint64_t length) {
  const std::uint32_t needed =
      kind == transport::Access::kRemoteRead ? access::kRemoteRead : access::kRemoteWrite;
  const iwarp::StagFault fault = device_.stags.check(stag, {init_.pd, offset, length, needed});
  if (fault != iwarp::StagFault::kNone) return fault;
  if ((access_flags_ & needed) == 0) return iwarp::StagFault::kNotAllowed;
  return device_.memory.holds(offset, length) ? fault : iwarp::StagFault::kInvalid;
}

base::Payload QueuePair::read(std::uint64_t offset, std::uint32_t length) {
  base::Payload data;
  device_.memory.append_to(data, offset, length);
  return data;
}

void QueuePair::write(std::uint64_t offset, const base::Payload& data) {
  device_.memory.place(offset, data);
}

}  // namespace rdmasim::rnic
