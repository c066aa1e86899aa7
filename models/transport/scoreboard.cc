#include "models/transport/scoreboard.h"

#include <algorithm>

namespace rdmasim::transport {
namespace {

constexpr std::uint8_t kMostDoublings = 12;

bool counts_as_in_flight(Scoreboard::State state) {
  return state == Scoreboard::State::kInFlight || state == Scoreboard::State::kAwaited;
}

}  // namespace

void Scoreboard::add(std::uint32_t bytes, bool is_fetch) {
  slots_.push({.bytes = bytes, .state = State::kAwaited, .is_fetch = is_fetch});
  in_flight_ += bytes;
}

void Scoreboard::set_state(Sequence sequence, State state) {
  Slot& packet = slot(sequence);
  if (packet.state == State::kInFlight) sendings_[packet.sending - first_sending_].is_open = false;
  if (packet.state == State::kLost) lost_.erase(sequence);
  if (counts_as_in_flight(packet.state)) in_flight_ -= packet.bytes;
  packet.state = state;
  if (counts_as_in_flight(state)) in_flight_ += packet.bytes;
  if (state == State::kLost) lost_.insert(sequence);
  drop_settled();
}

void Scoreboard::drop_settled() {
  for (; !sendings_.empty() && !sendings_.front().is_open; ++first_sending_) {
    sendings_.pop();
    if (asked_ > 0) --asked_;
    if (overtaken_ > 0) --overtaken_;
  }
  while (!late_responses_.empty()) {
    const Sequence sequence = late_responses_.front().sequence;
    if (sequence >= first_ && at(sequence).state == State::kAwaited) break;
    late_responses_.pop();
  }
}

void Scoreboard::note_sent(sim::Time now, Sequence sequence, bool asks_for_ack) {
  set_state(sequence, State::kInFlight);
  slot(sequence).sent_at = now;
  slot(sequence).sending = first_sending_ + sendings_.size();
  sendings_.push({.sequence = sequence, .is_probe = asks_for_ack});
  while (asks_for_ack && asked_ < sendings_.size()) sendings_[asked_++].asked_at = now;
}

std::uint32_t Scoreboard::receive(sim::Time now, Sequence sequence) {
  const Slot& packet = at(sequence);
  if (packet.state == State::kReceived) return 0;
  if (packet.state == State::kInFlight) {
    while (overtaken_ < packet.sending - first_sending_) sendings_[overtaken_++].overtaken_at = now;
  }
  set_state(sequence, State::kReceived);
  return packet.bytes;
}

void Scoreboard::time_out(Sequence sequence) {
  if (at(sequence).timeouts < kMostDoublings) ++slot(sequence).timeouts;
  lose(sequence);
}

void Scoreboard::note_responses_sent(sim::Time now, Sequence end) {
  for (responses_sent_ = std::max(responses_sent_, first_); responses_sent_ < end; ++responses_sent_) {
    if (at(responses_sent_).state == State::kAwaited) late_responses_.push({responses_sent_, now});
  }
}

Scoreboard::Sequence Scoreboard::drop_received(Sequence limit) {
  for (; first_ < limit && slots_.front().state == State::kReceived; ++first_) slots_.pop();
  return first_;
}

sim::Time Scoreboard::after_reordering(sim::Time since) const {
  if (since == sim::kNever) return sim::kNever;
  return since + settings_.reorder_window + (settings_.allows_for_round_trips ? 2 * longest_round_trip_ : 0);
}

sim::Time Scoreboard::deadline_of_oldest_sending(bool trusts_silence) const {
  if (sendings_.empty()) return sim::kNever;
  const Sending& oldest = sendings_.front();
  const sim::Time if_overtaken = after_reordering(oldest.overtaken_at);
  if (!trusts_silence || oldest.asked_at == sim::kNever || settings_.resend_after == sim::kNever)
    return if_overtaken;
  return std::min(if_overtaken, oldest.asked_at + (settings_.resend_after << at(oldest.sequence).timeouts));
}

sim::Time Scoreboard::deadline(bool trusts_silence) const {
  return std::min(deadline_of_oldest_sending(trusts_silence),
                  late_responses_.empty() ? sim::kNever : after_reordering(late_responses_.front().since));
}

std::optional<Scoreboard::Sequence> Scoreboard::choose_probe(sim::Time now) {
  if (sendings_.empty()) return std::nullopt;
  for (std::size_t i = 0; i < asked_ && overtaken_ == 0; ++i) {
    Sending& sending = sendings_[i];
    if (sending.is_open && sending.is_probe) return sending.sequence;
    sending.asked_at = now;
    sending.is_probe = true;
  }
  return sendings_.front().sequence;
}

std::optional<Scoreboard::Sequence> Scoreboard::take_overdue(sim::Time now, bool trusts_silence) {
  if (deadline(trusts_silence) > now) return std::nullopt;
  const Sequence sequence = deadline_of_oldest_sending(trusts_silence) <= now
                                ? *choose_probe(now)
                                : late_responses_.front().sequence;
  time_out(sequence);
  return sequence;
}

}  // namespace rdmasim::transport
