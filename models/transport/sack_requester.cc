#include "models/transport/sack_requester.h"

#include <algorithm>
#include <bit>

#include "models/transport/timers.h"

namespace rdmasim::transport {

using PacketState = Scoreboard::State;

std::optional<SackRequester::Sequence> SackRequester::outstanding(std::uint32_t psn) const {
  const std::int32_t ahead = wire::psn_distance(psn, psn_of(unacknowledged_));
  const Sequence sequence = unacknowledged_ + static_cast<Sequence>(ahead);
  return ahead >= 0 && sequence < frontier_ ? std::optional(sequence) : std::nullopt;
}

// If the window has shrunk to less than the responder may leave unacknowledged, one more packet must ask.
bool SackRequester::is_window_open() const {
  return parameters_.window == 0 || board_->in_flight() < parameters_.window ||
         (board_->has_unasked() && board_->in_flight() < parameters_.sack->ack_every);
}

bool SackRequester::may_repair() const {
  const std::optional<Sequence> lost = board_->oldest_lost();
  if (!lost) return false;
  // Reads that wait behind the gap could fill the window for ever.
  if (!is_window_open() && !is_probing_ && fetches_outstanding_ == 0) return false;
  const std::size_t index = index_of(*lost);
  return index == 0 || queue_[index].request.defect == Syndrome::kSuccess;
}

bool SackRequester::has_packet() const {
  if (!may_send()) return false;
  return may_repair() ||
         (is_window_open() && next_ - unacknowledged_ < parameters_.sack->span && has_next_in_order());
}

bool SackRequester::next_packet(sim::Time now, wire::Packet& packet) {
  if (!has_packet() || !(may_repair() ? next_repair(now, packet) : next_new(now, packet))) return false;
  last_sent_at_ = now;
  return true;
}

void SackRequester::note_entropy(const wire::Packet& packet) {
  board_->note_entropy(*outstanding(packet.bth.psn), packet.route.udp_source_port);
}

void SackRequester::add_placement(const Entry& entry, Sequence sequence, wire::Packet& packet) const {
  const SendRequest& request = entry.request;
  if (!is_write(request.opcode) || sequence == entry.first) return;
  const std::uint32_t offset = offset_in(entry, sequence);
  packet.reth = {request.remote_address + offset, request.rkey, request.length - offset};
  packet.bth.own_flags |= wire::kPlacement;
}

bool SackRequester::next_new(sim::Time now, wire::Packet& packet) {
  if (!next_in_order(packet)) return false;
  const Sequence sequence = board_->end();
  const Entry& entry = queue_[begun_ - 1];
  for (Sequence each = sequence; each < next_; ++each)
    board_->add(offset_in(entry, each + 1) - offset_in(entry, each), fetches(entry.request.opcode));
  add_placement(entry, sequence, packet);
  // A slow QP would otherwise wait so long for its ACKs that a late packet would look lost.
  const bool is_sparse = now - last_sent_at_ > parameters_.sack->resend_after / 16 ||
                         now - last_sent_at_ > parameters_.sack->base_rtt;
  const bool fills_window = (parameters_.window != 0 && board_->in_flight() >= parameters_.window) ||
                            next_ - unacknowledged_ >= parameters_.sack->span;
  packet.bth.ack_req = packet.bth.ack_req || is_sparse || fills_window;
  board_->note_sent(now, sequence, packet.bth.ack_req);
  if (packet.bth.ack_req) await_answer(now, next_);
  return true;
}

bool SackRequester::next_repair(sim::Time now, wire::Packet& packet) {
  Sequence sequence = *board_->oldest_lost();
  Entry& entry = queue_[index_of(sequence)];
  if (entry.request.defect != Syndrome::kSuccess) {
    fail_oldest(entry.request.defect);
    return false;
  }
  if (!make_packet(entry, sequence, packet)) return false;
  is_probing_ = false;
  packet.bth.ack_req = true;
  if (fetches(entry.request.opcode)) {
    ask_again_for_fetch(now, entry, sequence, packet);
  } else {
    add_placement(entry, sequence, packet);
    board_->note_sent(now, sequence, true);
  }
  await_answer(now, sequence + 1);
  return true;
}

// Until the responder is known to have the request, it gets the whole of it again. After that, it is asked
// only for a run of lost packets.
void SackRequester::ask_again_for_fetch(sim::Time now, const Entry& entry, Sequence sequence,
                                        wire::Packet& packet) {
  const bool is_executed = entry.first < executed_;
  Sequence end = sequence;
  for (; end < entry.end && board_->at(end).state == PacketState::kLost; ++end) {
    if (is_executed || end == sequence) {
      board_->note_sent(now, end, true);
    } else {
      board_->await_again(end);
    }
  }
  if (is_executed) packet.reth.dma_length = offset_in(entry, end) - offset_in(entry, sequence);
}

void SackRequester::receive(sim::Time now, const wire::Packet& response) {
  if (has_failed()) return;
  Feedback feedback = feedback_in(response);
  const std::optional<Sequence> sequence = outstanding(response.bth.psn);
  const bool is_fetched = response.info().operation != wire::Operation::kAcknowledge;
  const bool is_plain_ack = !is_fetched && response.aeth.is_ack();
  if (response.bth.has(wire::kSack)) take_sack(now, response, feedback);
  if (sequence) feedback.bytes += receive_before(now, is_plain_ack ? *sequence + 1 : *sequence);
  if (sequence && is_fetched) take_fetched(now, *sequence, response, feedback);
  if (has_failed()) return;
  // A real peer may send the standard NAK for a gap.
  if (sequence && !is_fetched && response.aeth.syndrome == wire::Aeth::kSequenceError) {
    if (board_->at(*sequence).state == PacketState::kInFlight) board_->time_out(*sequence);
  } else if (sequence && !is_fetched && !is_plain_ack && !waiting_for_receiver_) {
    nak_ = {*sequence, response.aeth.syndrome};
  }
  // Any progress shows that the peer is there.
  if (feedback.bytes > 0 && !waiting_for_receiver_) {
    reload_retries();
    restart_timer(now);
  }
  advance(now);
  report(feedback);
  if (nak_ && nak_->sequence <= unacknowledged_) obey_nak(now);
}

// An acknowledgement covers sends and writes. Only its own response completes a packet of a read or an
// atomic.
std::uint64_t SackRequester::receive_before(sim::Time now, Sequence end) {
  std::uint64_t bytes = 0;
  for (executed_ = std::max(executed_, unacknowledged_); executed_ < end; ++executed_) {
    if (!board_->at(executed_).is_fetch) bytes += board_->receive(now, executed_);
  }
  board_->note_responses_sent(now, end);
  return bytes;
}

void SackRequester::take_sack(sim::Time now, const wire::Packet& ack, Feedback& feedback) {
  const wire::Sack& sack = ack.own->sack;
  feedback.entropy = sack.entropy;
  if (const std::optional<Sequence> answered = outstanding(sack.answered_psn)) {
    const Scoreboard::Slot packet = board_->at(*answered);
    const bool is_in_flight = packet.state == PacketState::kInFlight;
    if (is_in_flight && packet.timeouts == 0) {
      feedback.round_trip = now - packet.sent_at;
      board_->note_round_trip(feedback.round_trip);
    }
    if (is_in_flight && ack.bth.has(wire::kTrimmed)) {
      board_->lose(*answered);
      Feedback trim = std::exchange(feedback, {});
      trim.kind = Feedback::Kind::kTrimmed;
      trim.bytes = packet.bytes;
      trim.was_at_last_hop = ack.bth.has(wire::kAtLastHop);
      report(trim);
      // The path and the peer are alive.
      if (!waiting_for_receiver_) restart_timer(now);
    }
  }
  for (std::uint64_t bits = sack.bitmap; bits != 0; bits &= bits - 1) {
    const std::optional<Sequence> arrived =
        outstanding(sack.first_psn + static_cast<unsigned>(std::countr_zero(bits)));
    // The responder cannot hold the packet that it expects. If it has refused that one, this report is older.
    if (!arrived || *arrived == unacknowledged_ || board_->at(*arrived).is_fetch) continue;
    feedback.bytes += board_->receive(now, *arrived);
  }
}

void SackRequester::take_fetched(sim::Time now, Sequence sequence, const wire::Packet& response,
                                 Feedback& feedback) {
  const std::size_t index = index_of(sequence);
  const Entry& entry = queue_[index];
  if (fetches(entry.request.opcode)) executed_ = std::max(executed_, sequence + 1);
  const Scoreboard::Slot& packet = board_->at(sequence);
  if (packet.state == PacketState::kReceived) return;
  if (response.is_trimmed()) {
    if (packet.state == PacketState::kLost || !packet.is_fetch) return;
    feedback.kind = Feedback::Kind::kTrimmed;
    feedback.bytes = packet.bytes;
    return board_->lose(sequence);
  }
  const bool is_sound = fits(entry, sequence, response);
  if (is_sound && store_fetched(entry, sequence, response)) {
    feedback.bytes += board_->receive(now, sequence);
  } else if (index == 0) {
    // A later request gets its turn to fail when this packet is asked for again.
    fail_oldest(is_sound ? Syndrome::kLocalProtection : syndrome_for_misfit(entry, sequence, response));
  }
}

// A packet that the responder only holds may yet be refused, so it completes nothing.
void SackRequester::advance(sim::Time now) {
  const Sequence end = board_->drop_received(executed_);
  while (unacknowledged_ < end) move_oldest_to(now, std::min(end, queue_.front().end));
}

void SackRequester::obey_nak(sim::Time now) {
  const auto [sequence, syndrome] = *std::exchange(nak_, std::nullopt);
  if (sequence < unacknowledged_) return;
  if (!wire::Aeth{.syndrome = syndrome}.is_rnr_nak()) return fail_for_nak(syndrome);
  if (!use_rnr_retry()) return;
  board_->lose(sequence);
  is_probing_ = waiting_for_receiver_ = true;
  deadline_ = now + rnr_wait(syndrome - wire::Aeth::kRnrNak);
}

void SackRequester::report(Feedback feedback) {
  if (!parameters_.reports_feedback || (feedback.bytes == 0 && feedback.entropy == 0)) return;
  feedback.in_flight = board_->in_flight();
  feedback.acknowledged = unacknowledged_;
  feedback.sent = frontier_;
  owner_.take_feedback(feedback);
}

sim::Time SackRequester::deadline() const {
  if (has_failed() || waiting_for_receiver_) return deadline_;
  return std::min(deadline_, board_->deadline(fetches_outstanding_ == 0));
}

void SackRequester::expire(sim::Time now) {
  if (deadline_ <= now) {
    deadline_ = sim::kNever;
    if (waiting_for_receiver_) {
      waiting_for_receiver_ = false;
    } else {
      on_ack_timeout(now);
    }
  }
  while (const std::optional<Sequence> lost =
             has_failed() ? std::nullopt : board_->take_overdue(now, fetches_outstanding_ == 0))
    report({.kind = Feedback::Kind::kLost,
            .bytes = board_->at(*lost).bytes,
            .entropy = board_->at(*lost).entropy});
}

// The answer to one packet will show what else is missing. A read has no later packet to show that.
void SackRequester::on_ack_timeout(sim::Time now) {
  if (!use_retry()) return;
  is_probing_ = true;
  const Entry& oldest = queue_.front();
  if (!fetches(oldest.request.opcode)) {
    const bool is_in_flight = board_->at(unacknowledged_).state == PacketState::kInFlight;
    return board_->time_out(is_in_flight ? *board_->choose_probe(now) : unacknowledged_);
  }
  for (Sequence sequence = unacknowledged_; sequence < oldest.end; ++sequence) {
    if (board_->at(sequence).state != PacketState::kReceived) board_->time_out(sequence);
  }
}

}  // namespace rdmasim::transport
