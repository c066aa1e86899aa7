#include "models/transport/rc_requester.h"

#include <algorithm>
#include <utility>

#include "models/transport/timers.h"

namespace rdmasim::transport {

std::uint64_t RcRequester::bytes_before(std::size_t index, Sequence sequence) const {
  return index < begun_ ? queue_[index].bytes_before + offset_in(queue_[index], sequence) : bytes_begun_;
}

std::uint64_t RcRequester::bytes_in_flight() const {
  return bytes_before(cursor_, next_) - bytes_before(0, unacknowledged_);
}

[[gnu::flatten]] bool RcRequester::has_packet() const {
  if (!may_send()) return false;
  if (is_repairing()) return true;
  if (is_probing_ || !has_next_in_order()) return false;
  if (parameters_.repeats_selectively && next_ - unacknowledged_ >= kSelectiveWindow) return false;
  return parameters_.window == 0 || bytes_in_flight() < parameters_.window;
}

bool RcRequester::next_repair(sim::Time now, wire::Packet& packet) {
  Entry& entry = queue_[index_of(repair_next_)];
  if (!make_packet(entry, repair_next_, packet)) {
    go_back();
    return false;
  }
  repair_next_ = fetches(entry.request.opcode) ? entry.end : repair_next_ + 1;
  packet.bth.ack_req = true;
  await_answer(now, repair_next_);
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

[[gnu::flatten]] bool RcRequester::next_packet(sim::Time now, wire::Packet& packet) {
  if (!has_packet()) return false;
  if (is_repairing()) return next_repair(now, packet);
  if (!next_in_order(packet)) return false;
  if (packet.bth.ack_req) await_answer(now, next_);
  return true;
}

[[gnu::flatten]] void RcRequester::receive(sim::Time now, const wire::Packet& response) {
  if (parameters_.reports_feedback) return take_and_report(now, response);
  take_response(now, response);
}

void RcRequester::take_and_report(sim::Time now, const wire::Packet& response) {
  if (has_failed()) return;
  const std::uint64_t before = bytes_before(0, unacknowledged_);
  take_response(now, response);
  if (has_failed()) return;
  congestion::Feedback feedback = feedback_in(response);
  feedback.bytes = bytes_before(0, unacknowledged_) - before;
  feedback.in_flight = bytes_in_flight();
  feedback.acknowledged = unacknowledged_;
  feedback.sent = next_;
  owner_.take_feedback(feedback);
}

void RcRequester::take_response(sim::Time now, const wire::Packet& response) {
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
    fail_for_nak(syndrome);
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
  if (!use_rnr_retry()) return;
  const sim::Time ack_deadline =
      parameters_.behaviour.ack_timer_runs_during_rnr_wait ? deadline_ : sim::kNever;
  go_back();
  waiting_for_receiver_ = true;
  deadline_ = std::min(ack_deadline, now + wait);
}

void RcRequester::on_fetched(sim::Time now, const wire::Packet& response) {
  const Entry& entry = queue_.front();
  if (!fits(entry, unacknowledged_, response) ||
      response.info().ends() != (unacknowledged_ + 1 == entry.end)) {
    fail_oldest(syndrome_for_misfit(entry, unacknowledged_, response));
  } else if (!store_fetched(entry, unacknowledged_, response)) {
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

void RcRequester::advance_to(sim::Time now, Sequence sequence) {
  next_ = std::max(next_, sequence);
  repair_next_ = std::max(repair_next_, sequence);
  recovering_ = false;
  is_probing_ = false;
  gap_reported_ = false;
  move_oldest_to(now, sequence);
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

void RcRequester::expire(sim::Time /*now*/) {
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

void RcRequester::retry() {
  if (use_retry()) go_back();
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

}  // namespace rdmasim::transport
