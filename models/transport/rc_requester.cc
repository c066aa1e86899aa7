#include "models/transport/rc_requester.h"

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

void RcRequester::start(std::uint32_t psn) {
  first_psn_ = psn;
  started_ = true;
}

void RcRequester::post(SendRequest request) {
  if (is_atomic(request.opcode) && request.length != kAtomicSize) request.defect = Syndrome::kLocalLength;
  queue_.push({std::move(request)});
}

bool RcRequester::may_begin(const SendRequest& request) const {
  if (is_draining() || (request.fence && fetches_outstanding_ > 0)) return false;
  if (fetches(request.opcode) && fetches_outstanding_ >= parameters_.initiator_depth) return false;
  return frontier_ - unacknowledged_ + packet_count(request.length, parameters_.mtu) <= kPsnWindow;
}

bool RcRequester::has_packet() const {
  if (!started_ || has_failed() || waiting_for_receiver_) return false;
  if (is_repairing()) return true;
  if (cursor_ == queue_.size() || is_probing_) return false;
  if (parameters_.repeats_selectively && next_ - unacknowledged_ >= kSelectiveWindow) return false;
  const SendRequest& request = queue_[cursor_].request;
  // Completions keep their order, so a bad request has its turn only once it is the oldest.
  if (request.defect != Syndrome::kSuccess && cursor_ > 0) return false;
  return cursor_ < begun_ || may_begin(request);
}

void RcRequester::begin(Entry& entry) {
  entry.first = next_;
  entry.end =
      next_ + (is_local(entry.request.opcode) ? 0 : packet_count(entry.request.length, parameters_.mtu));
  ++begun_;
  if (fetches(entry.request.opcode)) ++fetches_outstanding_;
}

// A read that is asked for again starts at the first response that is missing.
void RcRequester::make_fetch_request(const Entry& entry, Sequence sequence, wire::Packet& packet) const {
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

bool RcRequester::make_packet(Entry& entry, Sequence sequence, wire::Packet& packet) {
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

bool RcRequester::next_repair(sim::Time now, wire::Packet& packet) {
  std::size_t index = 0;
  while (queue_[index].end <= repair_next_) ++index;
  Entry& entry = queue_[index];
  if (!make_packet(entry, repair_next_, packet)) {
    go_back();
    return false;
  }
  repair_next_ = fetches(entry.request.opcode) ? entry.end : repair_next_ + 1;
  packet.bth.ack_req = true;
  awaited_ = std::max(awaited_, repair_next_);
  if (deadline_ == sim::kNever) restart_timer(now);
  return true;
}

// A NAK names only the start of a gap, not its length. So if a repair ends at another gap, the next repair is
// twice as long.
void RcRequester::plan_repair() {
  const bool is_first_report = !gap_reported_;
  gap_reported_ = true;
  if (is_first_report && unacknowledged_ < repair_end_) return;
  repair_length_ = unacknowledged_ == repair_end_ ? std::clamp(2 * repair_length_, 1U, kSelectiveWindow) : 1;
  repair_next_ = unacknowledged_;
  repair_end_ = std::min(repair_next_ + repair_length_, next_);
}

// A local request takes effect once, when all before it have been sent. A retransmission passes over it.
bool RcRequester::pass_local_requests(sim::Time now, wire::Packet& packet) {
  while (has_packet()) {
    Entry& entry = queue_[cursor_];
    if (!is_local(entry.request.opcode) || entry.request.defect != Syndrome::kSuccess)
      return next_packet(now, packet);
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
void RcRequester::complete_local_requests() {
  while (begun_ > 0 && is_local(queue_.front().request.opcode)) complete_oldest();
}

void RcRequester::complete_oldest() {
  const Entry done = queue_.pop();
  --begun_;
  if (cursor_ > 0) --cursor_;
  if (fetches(done.request.opcode)) --fetches_outstanding_;
  owner_.complete_send(done.request, Syndrome::kSuccess);
}

[[gnu::flatten]] bool RcRequester::next_packet(sim::Time now, wire::Packet& packet) {
  if (!has_packet()) return false;
  if (is_repairing()) return next_repair(now, packet);
  Entry& entry = queue_[cursor_];
  if (entry.request.defect != Syndrome::kSuccess) {
    fail_oldest(entry.request.defect);
    return false;
  }
  if (is_local(entry.request.opcode)) [[unlikely]]
    return pass_local_requests(now, packet);
  if (cursor_ == begun_) begin(entry);
  const auto index = static_cast<std::uint32_t>(next_ - entry.first);
  if (!make_packet(entry, next_, packet)) return false;
  next_ = fetches(entry.request.opcode) ? entry.end : next_ + 1;
  frontier_ = std::max(frontier_, next_);
  if (next_ == entry.end) ++cursor_;

  packet.bth.ack_req = next_ == entry.end || ((index + 1) & (parameters_.ack_interval - 1)) == 0;
  if (packet.bth.ack_req) {
    awaited_ = next_;
    if (deadline_ == sim::kNever) restart_timer(now);
  }
  return true;
}

void RcRequester::receive(sim::Time now, const wire::Packet& response) {
  const std::int32_t ahead = wire::psn_distance(response.bth.psn, psn_of(unacknowledged_));
  if (has_failed() || ahead < 0) return;
  const Sequence sequence = unacknowledged_ + static_cast<Sequence>(ahead);
  if (sequence >= frontier_) return;

  const bool was_probing = is_probing_;
  // Any kind of response acknowledges everything before it.
  const bool fetched = response.info().operation != wire::Operation::kAcknowledge;
  const bool plain_ack = !fetched && response.aeth.is_ack();
  if (!acknowledge_before(now, plain_ack ? sequence + 1 : sequence)) {
    // This response overtook the answer to a read or atomic, so that answer was lost: an implied NAK.
    if (!recovering_) retry();
  } else if (fetched) {
    on_fetched(now, response);
  } else if (!plain_ack) {
    on_nak(now, response.aeth.syndrome);
  } else if (was_probing) {
    // The responder holds nothing beyond the probe, or it would have sent a NAK.
    go_back();
    recovering_ = false;
  }
}

void RcRequester::on_nak(sim::Time now, std::uint8_t syndrome) {
  const bool not_ready = wire::Aeth{.syndrome = syndrome}.is_rnr_nak();
  if (!not_ready && syndrome != wire::Aeth::kSequenceError) {
    fail_oldest(syndrome_for_nak(syndrome));
    return;
  }
  // NAKs are ignored during an RNR wait, so that the wait is not cut short and a duplicate costs no retry.
  if (waiting_for_receiver_) return;
  if (not_ready) {
    on_receiver_not_ready(now, rnr_wait(syndrome - wire::Aeth::kRnrNak));
  } else {
    on_gap();
  }
}

void RcRequester::on_gap() {
  if (parameters_.behaviour.restarts_message_after_loss) {
    go_back();
  } else if (parameters_.repeats_selectively) {
    plan_repair();
  } else if (!gap_reported_) {
    gap_reported_ = true;
    // A responder sends one NAK for a gap, so only the first causes a retry. A second is the network's copy.
    retry();
  }
}

void RcRequester::on_receiver_not_ready(sim::Time now, sim::Time wait) {
  if (parameters_.rnr_retry != kRnrRetryForEver && rnr_retries_used_++ >= parameters_.rnr_retry) {
    fail_oldest(Syndrome::kRnrRetryExceeded);
    return;
  }
  // The peer has answered, so the retry count starts again.
  retries_used_ = 0;
  const sim::Time ack_deadline =
      parameters_.behaviour.ack_timer_runs_during_rnr_wait ? deadline_ : sim::kNever;
  go_back();
  waiting_for_receiver_ = true;
  deadline_ = std::min(ack_deadline, now + wait);
}

void RcRequester::on_fetched(sim::Time now, const wire::Packet& response) {
  const Entry& entry = queue_.front();
  const SendRequest& request = entry.request;
  const auto offset = static_cast<std::uint32_t>(unacknowledged_ - entry.first) * parameters_.mtu;
  const bool atomic = response.info().operation == wire::Operation::kAtomicAcknowledge;
  const bool fits = atomic
                        ? is_atomic(request.opcode)
                        : request.opcode == SendOpcode::kRead &&
                              response.info().ends() == (unacknowledged_ + 1 == entry.end) &&
                              response.payload_size() == std::min(parameters_.mtu, request.length - offset);
  if (!fits) {
    fail_oldest(Syndrome::kBadResponse);
  } else if (!owner_.scatter(request.sges, offset,
                             atomic ? atomic_result(response.atomic_ack.original) : response.payload)) {
    fail_oldest(Syndrome::kLocalProtection);
  } else {
    advance_to(now, unacknowledged_ + 1);
  }
}

// Returns false if it stops at a read or atomic, which only its own response can complete.
bool RcRequester::acknowledge_before(sim::Time now, Sequence limit) {
  while (unacknowledged_ < limit) {
    if (fetches(queue_.front().request.opcode)) return false;
    advance_to(now, std::min(limit, queue_.front().end));
  }
  return true;
}

// `sequence` lies within the oldest request, or at its end.
void RcRequester::advance_to(sim::Time now, Sequence sequence) {
  unacknowledged_ = sequence;
  next_ = std::max(next_, sequence);
  repair_next_ = std::max(repair_next_, sequence);
  recovering_ = false;
  is_probing_ = false;
  gap_reported_ = false;
  waiting_for_receiver_ = false;
  reload_retries();
  restart_timer(now);
  if (sequence < queue_.front().end) return;
  complete_oldest();
  complete_local_requests();
}

// The timer runs only while an answer is due, so a long message or a paused link cannot set it off.
void RcRequester::restart_timer(sim::Time now) {
  const bool runs = awaited_ > unacknowledged_ && parameters_.ack_timeout != 0;
  const sim::Time timeout =
      std::max(exponent_time(parameters_.ack_timeout), parameters_.shortest_ack_timeout);
  deadline_ = runs ? now + timeout : sim::kNever;
}

// The responder may hold most of what is outstanding. Sending it all again would keep an overloaded path so,
// and lose the oldest packet again. Only that packet is sent, until the responder has it.
void RcRequester::probe() {
  ++retries_used_;
  is_probing_ = true;
  repair_length_ = 1;
  repair_next_ = unacknowledged_;
  repair_end_ = unacknowledged_ + 1;
}

void RcRequester::expire() {
  gap_reported_ = false;
  deadline_ = sim::kNever;
  if (waiting_for_receiver_) {
    waiting_for_receiver_ = false;
  } else if (parameters_.probes_after_timeout && fetches_outstanding_ == 0 &&
             retries_used_ < parameters_.retry_count) {
    probe();
  } else {
    retry();
  }
}

void RcRequester::reload_retries() {
  retries_used_ = 0;
  rnr_retries_used_ = 0;
}

void RcRequester::retry() {
  if (retries_used_ < parameters_.retry_count) {
    ++retries_used_;
  } else if (owner_.migrate()) {
    reload_retries();
  } else {
    fail_oldest(Syndrome::kRetryExceeded);
    return;
  }
  go_back();
}

void RcRequester::go_back() {
  next_ = unacknowledged_;
  awaited_ = unacknowledged_;
  repair_end_ = 0;
  is_probing_ = false;
  cursor_ = 0;
  deadline_ = sim::kNever;
  recovering_ = true;
}

void RcRequester::fail_oldest(Syndrome syndrome) {
  set_failed();
  deadline_ = sim::kNever;
  cursor_ = 0;
  owner_.complete_send(queue_.pop().request, syndrome);
}

void RcRequester::flush() {
  set_failed();
  deadline_ = sim::kNever;
  cursor_ = 0;
  begun_ = 0;
  while (!queue_.empty()) owner_.complete_send(queue_.pop().request, Syndrome::kFlushed);
}

}  // namespace rdmasim::transport
