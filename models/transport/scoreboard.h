#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "models/transport/engine.h"
#include "sim/fifo.h"

namespace rdmasim::transport {

// What a requester with selective ACKs knows of each packet from its oldest unacknowledged one on. It also
// decides when a missing packet is lost and not just late. The packets of a read are those of its response.
class Scoreboard {
 public:
  using Sequence = std::uint64_t;

  // Only the responder knows when the later packets of a read leave, so they are kAwaited and not timed.
  enum class State : std::uint8_t { kInFlight, kAwaited, kLost, kReceived };

  struct Slot {
    sim::Time sent_at = 0;
    std::uint64_t sending = 0;  // the number of its latest sending
    std::uint32_t bytes = 0;
    std::uint16_t entropy = 0;
    State state = State::kInFlight;
    bool is_fetch = false;
    std::uint8_t timeouts = 0;  // after one, an answer may be to either copy
  };

  explicit Scoreboard(const SackSettings& settings) : settings_(settings) {}

  Sequence end() const { return first_ + slots_.size(); }
  const Slot& at(Sequence sequence) const { return slots_[sequence - first_]; }
  std::uint64_t in_flight() const { return in_flight_; }
  std::optional<Sequence> oldest_lost() const {
    return lost_.empty() ? std::nullopt : std::optional(*lost_.begin());
  }
  // Whether packets are in flight that no request for an ACK has followed.
  bool has_unasked() const { return asked_ < sendings_.size() && sendings_[sendings_.size() - 1].is_open; }

  // Appends a packet, as kAwaited.
  void add(std::uint32_t bytes, bool is_fetch);
  void note_sent(sim::Time now, Sequence sequence, bool asks_for_ack);
  void note_entropy(Sequence sequence, std::uint16_t entropy) { slot(sequence).entropy = entropy; }
  void await_again(Sequence sequence) { set_state(sequence, State::kAwaited); }
  // Returns the packet's bytes, or 0 if it was known to be there.
  std::uint32_t receive(sim::Time now, Sequence sequence);
  void lose(Sequence sequence) { set_state(sequence, State::kLost); }
  void time_out(Sequence sequence);
  void note_round_trip(sim::Time round_trip) {
    longest_round_trip_ = std::max(longest_round_trip_, round_trip);
  }
  // The responder has sent all its responses before this one, so those that are missing are late.
  void note_responses_sent(sim::Time now, Sequence end);
  // Forgets the received packets at the front, up to `limit`. Returns the first that is left.
  Sequence drop_received(Sequence limit);

  // When a packet is next to be given up. `trusts_silence` says that an ACK cannot be waiting behind a read.
  sim::Time deadline(bool trusts_silence) const;
  // Picks the packet to resend after a silence, if any is in flight. The responder may have the oldest ones
  // and just not have been asked, so it is the first that asked for an ACK. The others are timed afresh.
  std::optional<Sequence> choose_probe(sim::Time now);
  // Gives up one packet whose time has come, if there is one.
  std::optional<Sequence> take_overdue(sim::Time now, bool trusts_silence);

 private:
  struct Sending {
    Sequence sequence = 0;
    sim::Time asked_at = sim::kNever;      // when this packet, or a later one, first asked for an ACK
    sim::Time overtaken_at = sim::kNever;  // when a later one was first known to have arrived
    bool is_probe = false;                 // silence means that this very packet, or its ACK, is lost
    bool is_open = true;
  };

  struct LateResponse {
    Sequence sequence = 0;
    sim::Time since = 0;
  };

  Slot& slot(Sequence sequence) { return slots_[sequence - first_]; }
  void set_state(Sequence sequence, State state);
  void drop_settled();
  sim::Time after_reordering(sim::Time since) const;
  sim::Time deadline_of_oldest_sending(bool trusts_silence) const;

  const SackSettings& settings_;
  Sequence first_ = 0;
  sim::Fifo<Slot> slots_;
  std::uint64_t in_flight_ = 0;
  std::set<Sequence> lost_;

  sim::Fifo<Sending> sendings_;  // in the order in which they left; the first is open
  std::uint64_t first_sending_ = 0;
  // So many at the front have the time of that name.
  std::size_t asked_ = 0;
  std::size_t overtaken_ = 0;

  sim::Fifo<LateResponse> late_responses_;
  Sequence responses_sent_ = 0;
  sim::Time longest_round_trip_ = 0;
};

}  // namespace rdmasim::transport
