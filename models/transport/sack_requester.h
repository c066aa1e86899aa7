#pragma once

#include <memory>
#include <optional>

#include "models/transport/reliable_requester.h"
#include "models/transport/scoreboard.h"

namespace rdmasim::transport {

// The requester that recovers by selective ACKs. It takes responses in any order, resends only the packets
// that its Scoreboard has given up, and completes requests in order.
class SackRequester final : public ReliableRequester {
 public:
  SackRequester(const Parameters& parameters, Owner& owner)
      : ReliableRequester(parameters, owner), board_(std::make_unique<Scoreboard>(*parameters.sack)) {}

  bool has_packet() const override;
  bool next_packet(sim::Time now, wire::Packet& packet) override;
  void note_entropy(const wire::Packet& packet) override;
  void receive(sim::Time now, const wire::Packet& response) override;
  sim::Time deadline() const override;
  void expire(sim::Time now) override;

 private:
  using Feedback = congestion::Feedback;

  // A NAK takes effect once all that comes before it is complete.
  struct Nak {
    Sequence sequence = 0;
    std::uint8_t syndrome = 0;
  };

  // Nothing unless a packet with that PSN has been sent and is not yet acknowledged in order.
  std::optional<Sequence> outstanding(std::uint32_t psn) const;
  bool is_window_open() const;
  bool may_repair() const;
  bool next_new(sim::Time now, wire::Packet& packet);
  bool next_repair(sim::Time now, wire::Packet& packet);
  void ask_again_for_fetch(sim::Time now, const Entry& entry, Sequence sequence, wire::Packet& packet);
  void add_placement(const Entry& entry, Sequence sequence, wire::Packet& packet) const;

  std::uint64_t receive_before(sim::Time now, Sequence end);
  void take_sack(sim::Time now, const wire::Packet& ack, Feedback& feedback);
  void take_fetched(sim::Time now, Sequence sequence, const wire::Packet& response, Feedback& feedback);
  void advance(sim::Time now);
  void obey_nak(sim::Time now);
  void report(Feedback feedback);
  void on_ack_timeout(sim::Time now);

  std::unique_ptr<Scoreboard> board_;
  Sequence executed_ = 0;  // the responder is known to have executed all before this
  sim::Time last_sent_at_ = 0;
  std::optional<Nak> nak_;
  bool is_probing_ = false;  // a lost packet is to be resent, whatever the window
};

}  // namespace rdmasim::transport
