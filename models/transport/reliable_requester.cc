#include "models/transport/reliable_requester.h"

#include <algorithm>
#include <utility>

#include "models/transport/segmentation.h"
#include "models/transport/timers.h"

namespace rdmasim::transport {
namespace {

// At most half the PSN space may be outstanding. Beyond that, old PSNs could not be told from new ones.
constexpr std::uint64_t kPsnWindow = 1 << 23;

Syndrome syndrome_for_nak(std::uint8_t nak) {
  switch (nak) {
    case wire::Aeth::kInvalidRequest: return Syndrome::kRemoteInvalidRequest;
    case wire::Aeth::kRemoteAccessError: return Syndrome::kRemoteAccess;
    case wire::Aeth::kRemoteOperationalError: return Syndrome::kRemoteOperation;
    default: return Syndrome::kBadResponse;
  }
}

base::Payload atomic_result(std::uint64_t value) {
  return base::Payload::copy_of(base::to_little_endian(value));
}

}  // namespace

void ReliableRequester::start(std::uint32_t psn) {
  first_psn_ = psn;
  started_ = true;
}

void ReliableRequester::post(SendRequest&& request) {
  if (is_atomic(request.opcode) && request.length != kAtomicSize) request.defect = Syndrome::kLocalLength;
  queue_.extend().request = std::move(request);
}

bool ReliableRequester::may_begin(const SendRequest& request) const {
  if (is_draining() || (request.fence && fetches_outstanding_ > 0)) return false;
  if (fetches(request.opcode) && fetches_outstanding_ >= parameters_.initiator_depth) return false;
  return frontier_ - unacknowledged_ + packet_count(request.length, parameters_.mtu) <= kPsnWindow;
}

std::size_t ReliableRequester::index_of(Sequence sequence) const {
  std::size_t low = 0;
  for (std::size_t high = begun_; low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (queue_[middle].end <= sequence) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::uint32_t ReliableRequester::offset_in(const Entry& entry, Sequence sequence) const {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(entry.request.length, (sequence - entry.first) * parameters_.mtu));
}

bool ReliableRequester::has_next_in_order() const {
  if (cursor_ == queue_.size()) return false;
  const SendRequest& request = queue_[cursor_].request;
  // Completions keep their order, so a bad request has its turn only once it is the oldest.
  if (request.defect != Syndrome::kSuccess && cursor_ > 0) return false;
  return cursor_ < begun_ || may_begin(request);
}

void ReliableRequester::begin(Entry& entry) {
  entry.first = next_;
  entry.end =
      next_ + (is_local(entry.request.opcode) ? 0 : packet_count(entry.request.length, parameters_.mtu));
  entry.bytes_before = bytes_begun_;
  if (entry.end > entry.first) bytes_begun_ += entry.request.length;
  ++begun_;
  if (fetches(entry.request.opcode)) ++fetches_outstanding_;
}

// A read that is asked for again starts at the first response that is missing.
void ReliableRequester::make_fetch_request(const Entry& entry, Sequence sequence,
                                           wire::Packet& packet) const {
  const SendRequest& request = entry.request;
  packet.payload.clear();
  if (request.opcode == SendOpcode::kRead) {
    const auto offset = static_cast<std::uint32_t>(sequence - entry.first) * parameters_.mtu;
    packet.bth = {.opcode = wire::kOpcodeReadRequest};
    packet.reth = {request.remote_address + offset, request.rkey, request.length - offset};
    return;
  }
  const bool adds = request.opcode == SendOpcode::kFetchAdd;
  packet.bth = {.opcode = adds ? wire::kOpcodeFetchAdd : wire::kOpcodeCompareSwap};
  packet.atomic = {request.remote_address, request.rkey, request.swap_add, request.compare};
}

bool ReliableRequester::make_packet(Entry& entry, Sequence sequence, wire::Packet& packet) {
  if (fetches(entry.request.opcode)) {
    make_fetch_request(entry, sequence, packet);
  } else if (!make_data_packet(entry.request, static_cast<std::uint32_t>(sequence - entry.first), parameters_,
                               owner_, packet)) {
    entry.request.defect = Syndrome::kLocalProtection;
    return false;
  }
  if (sequence < frontier_) owner_.count_retransmission();
  packet.bth.psn = psn_of(sequence);
  return true;
}

// A local request takes effect once, when all before it have been sent. A retransmission passes over it.
// Returns whether a request of another kind, or a bad one, can follow now.
bool ReliableRequester::pass_local_requests() {
  while (has_next_in_order()) {
    Entry& entry = queue_[cursor_];
    if (!is_local(entry.request.opcode) || entry.request.defect != Syndrome::kSuccess) return true;
    if (cursor_ == begun_ && !owner_.change_key(entry.request)) {
      entry.request.defect = Syndrome::kWindowBind;
      continue;
    }
    if (cursor_ == begun_) begin(entry);
    ++cursor_;
    complete_local_requests();
  }
  return false;
}

// Local requests get no acknowledgement, so each completes as soon as it is the oldest.
void ReliableRequester::complete_local_requests() {
  while (begun_ > 0 && is_local(queue_.front().request.opcode)) complete_oldest();
}

void ReliableRequester::complete_oldest() {
  const Entry done = queue_.pop();
  --begun_;
  if (cursor_ > 0) --cursor_;
  if (fetches(done.request.opcode)) --fetches_outstanding_;
  owner_.complete_send(done.request, Syndrome::kSuccess);
}

bool ReliableRequester::next_in_order(wire::Packet& packet) {
  if (is_local(queue_[cursor_].request.opcode) && !pass_local_requests()) [[unlikely]]
    return false;
  Entry& entry = queue_[cursor_];
  if (entry.request.defect != Syndrome::kSuccess) {
    fail_oldest(entry.request.defect);
    return false;
  }
  if (cursor_ == begun_) begin(entry);
  const auto index = static_cast<std::uint32_t>(next_ - entry.first);
  if (!make_packet(entry, next_, packet)) return false;
  next_ = fetches(entry.request.opcode) ? entry.end : next_ + 1;
  frontier_ = std::max(frontier_, next_);
  if (next_ == entry.end) ++cursor_;
  packet.bth.ack_req = next_ == entry.end || ((index + 1) & (parameters_.ack_interval - 1)) == 0;
  return true;
}

void ReliableRequester::await_answer(sim::Time now, Sequence end) {
  awaited_ = std::max(awaited_, end);
  if (deadline_ == sim::kNever) restart_timer(now);
}

// A read's response is marked itself, whereas an ACK echoes a mark.
congestion::Feedback ReliableRequester::feedback_in(const wire::Packet& response) {
  return {.is_marked = (response.bth.congestion & wire::Bth::kBecn) != 0 || response.route.is_marked(),
          .telemetry = response.bth.has(wire::kTelemetry) ? &response.own->telemetry : nullptr};
}

bool ReliableRequester::fits(const Entry& entry, Sequence sequence, const wire::Packet& response) const {
  if (response.info().operation == wire::Operation::kAtomicAcknowledge)
    return is_atomic(entry.request.opcode);
  return entry.request.opcode == SendOpcode::kRead &&
         response.payload_size() == offset_in(entry, sequence + 1) - offset_in(entry, sequence);
}

Syndrome ReliableRequester::syndrome_for_misfit(const Entry& entry, Sequence sequence,
                                                const wire::Packet& response) const {
  const bool has_wrong_length = entry.request.opcode == SendOpcode::kRead &&
                                response.info().operation == wire::Operation::kReadResponse &&
                                !fits(entry, sequence, response);
  return has_wrong_length && parameters_.behaviour.reports_wrong_mtu_as_length_error ? Syndrome::kLocalLength
                                                                                     : Syndrome::kBadResponse;
}

bool ReliableRequester::store_fetched(const Entry& entry, Sequence sequence, const wire::Packet& response) {
  return owner_.scatter(
      entry.request.sges, offset_in(entry, sequence),
      is_atomic(entry.request.opcode) ? atomic_result(response.atomic_ack.original) : response.payload);
}

void ReliableRequester::move_oldest_to(sim::Time now, Sequence sequence) {
  unacknowledged_ = sequence;
  waiting_for_receiver_ = false;
  reload_retries();
  restart_timer(now);
  if (sequence < queue_.front().end) return;
  complete_oldest();
  complete_local_requests();
}

// The timer runs only while an answer is due, so a long message or a paused link cannot set it off.
void ReliableRequester::restart_timer(sim::Time now) {
  const bool runs = awaited_ > unacknowledged_ && parameters_.ack_timeout != 0;
  const sim::Time timeout =
      std::max(exponent_time(parameters_.ack_timeout), parameters_.shortest_ack_timeout);
  deadline_ = runs ? now + timeout : sim::kNever;
}

void ReliableRequester::reload_retries() {
  retries_used_ = 0;
  rnr_retries_used_ = 0;
}

bool ReliableRequester::use_retry() {
  if (retries_used_ < parameters_.retry_count) {
    ++retries_used_;
  } else if (owner_.migrate()) {
    reload_retries();
  } else {
    fail_oldest(Syndrome::kRetryExceeded);
  }
  return !has_failed();
}

bool ReliableRequester::use_rnr_retry() {
  if (parameters_.rnr_retry != kRnrRetryForEver && rnr_retries_used_++ >= parameters_.rnr_retry) {
    fail_oldest(Syndrome::kRnrRetryExceeded);
    return false;
  }
  // The peer has answered, so the retry count starts again.
  retries_used_ = 0;
  return true;
}

void ReliableRequester::fail_for_nak(std::uint8_t syndrome) {
  fail_oldest(syndrome_for_nak(syndrome));
}

void ReliableRequester::fail_oldest(Syndrome syndrome) {
  set_failed();
  deadline_ = sim::kNever;
  cursor_ = 0;
  owner_.complete_send(queue_.pop().request, syndrome);
}

void ReliableRequester::flush() {
  set_failed();
  deadline_ = sim::kNever;
  cursor_ = 0;
  begun_ = 0;
  while (!queue_.empty()) owner_.complete_send(queue_.pop().request, Syndrome::kFlushed);
}

}  // namespace rdmasim::transport
