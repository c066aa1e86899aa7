#pragma once

#include <cstdint>
#include <optional>

#include "models/transport/engine.h"

namespace rdmasim::transport {

// Places the packets of sends and writes in memory, one message after another, for RC and UC alike. Except
// to place_early(), the caller must pass packets in order.
class InboundMessage {
 public:
  enum class Outcome : std::uint8_t {
    kPlaced,
    kNoReceive,
    kInvalidRequest,
    kWrongLength,  // an invalid request, which some cards report as an access violation
    kAccessViolation,
    // With these three, the receive has completed in error.
    kReceiveTooSmall,
    kReceiveBroken,
    kReceiveDenied,
  };

  InboundMessage(const Parameters& parameters, Owner& owner) : parameters_(parameters), owner_(owner) {}

  bool is_open() const { return open_ != wire::Operation::kInvalid; }
  // Of the latest write.
  const wire::Reth& target() const { return target_; }
  Outcome place(const wire::Packet& packet);

  // Writes a packet's data ahead of its turn. Returns false if it is no write, does not say where it goes, or
  // may not go there. When its turn comes, one of the other two takes the place of place().
  bool place_early(const wire::Packet& packet);
  Outcome pass_placed(const wire::Packet& packet);
  Outcome pass_placed_middle();

  // Gives up a half-received message; its receive serves the next one.
  void abandon();
  void flush();

  // With rc.go-back-0, no packet of a message counts until the whole message has come. start_over() discards
  // the packets received so far, and returns how many there were.
  bool is_all_or_nothing() const { return parameters_.behaviour.restarts_message_after_loss && is_open(); }
  std::uint32_t start_over();

 private:
  bool is_in_sequence(const wire::OpcodeInfo& info) const;
  bool is_well_formed(const wire::Packet& packet) const;
  [[gnu::cold]] Outcome refuse_malformed(const wire::Packet& packet);
  Outcome place_send(const wire::Packet& packet, std::uint32_t offset);
  Outcome place_write(const wire::Packet& packet, std::uint32_t offset);
  Outcome check_write(const wire::Packet& packet, std::uint32_t offset);
  void note_taken(const wire::Packet& packet, std::uint32_t offset);
  bool holds_back(const wire::Packet& packet);
  bool store(wire::Operation operation, std::uint32_t end);
  Outcome claim_receive();
  void complete(const wire::Packet& last, std::uint32_t length);
  Outcome fail_receive(Syndrome syndrome, Outcome outcome);

  const Parameters& parameters_;
  Owner& owner_;
  wire::Operation open_ = wire::Operation::kInvalid;
  std::uint32_t received_ = 0;
  wire::Reth target_;
  base::Payload burst_;  // received, and not yet in memory
  std::optional<ReceiveRequest> receive_;
};

}  // namespace rdmasim::transport
