#pragma once

#include <cstdint>
#include <memory>

#include "models/transport/early_packets.h"
#include "models/transport/engine.h"
#include "models/transport/inbound_message.h"
#include "sim/fifo.h"

namespace rdmasim::transport {

// The receiving half of a reliable connection: it executes requests once and in order, and answers them. It
// has no timer. Its QP drives it in this order:
// 1. start() gives the first PSN to expect.
// 2. receive() takes each request packet. The QP then checks fault().
// 3. next_packet() makes an ACK, a NAK or a response whenever the port has room and has_packet() is true.
// 4. stop() flushes the receive in use when the QP enters the error state.
class RcResponder : public Responder {
 public:
  RcResponder(const Parameters& parameters, Owner& owner)
      : parameters_(parameters), owner_(owner), message_(parameters, owner) {}

  void start(std::uint32_t psn) final { first_psn_ = psn; }
  std::string_view receive(const wire::Packet& request) override;
  bool has_packet() const override { return !responses_.empty(); }
  bool has_data() const override { return responses_.front().operation == wire::Operation::kReadResponse; }
  bool next_packet(wire::Packet& packet) override;
  void stop() override;
  std::uint32_t expected_psn() const override { return psn_of(expected_); }
  std::uint32_t msn() const override { return msn_; }

  [[gnu::always_inline]] void prefetch_responses() const { responses_.prefetch_at(0, 1); }
  const wire::Reth& write_target() const { return message_.target(); }

 protected:
  // Packets counted from the start of the connection. Unlike PSNs these never wrap.
  using Sequence = std::int64_t;

  static bool is_data(wire::Operation operation) {
    return operation == wire::Operation::kSend || operation == wire::Operation::kWrite;
  }
  std::uint32_t psn_of(Sequence sequence) const {
    return static_cast<std::uint32_t>(first_psn_ + sequence) & wire::kPsnMask;
  }

  // Executes the expected packet. A send or a write is answered here only if it is refused.
  void execute(const wire::Packet& request);
  void conclude_data(InboundMessage::Outcome outcome, bool ends_message);
  [[gnu::noinline]] std::string_view repeat_answer(const wire::Packet& request, Sequence sequence);
  // Such an ACK is never merged with another.
  void queue_ack_with_report();
  bool is_report_next() const { return !responses_.empty() && responses_.front().has_report; }

  const Parameters& parameters_;
  Owner& owner_;
  InboundMessage message_;
  Sequence expected_ = 0;
  Sequence last_data_ = -1;  // the last send or write packet executed

 private:
  struct Response {
    wire::Operation operation = wire::Operation::kAcknowledge;
    bool begun = false;
    bool has_report = false;
    Sequence sequence = 0;  // of its next packet
    Sequence end = 0;
    wire::Aeth aeth;
    wire::Reth source;  // what is left to read
    std::uint64_t original = 0;
  };

  [[gnu::noinline]] void hold(const wire::Packet& request, Sequence sequence);
  [[gnu::noinline]] void execute_held();
  void execute_and_answer(const wire::Packet& request);
  [[gnu::noinline]] void execute_read(const wire::Reth& request);
  [[gnu::noinline]] void execute_atomic(const wire::Packet& request);
  bool has_room_for_fetch() const;
  void answer_fetch(Response response, std::uint32_t packets);
  void acknowledge(Sequence sequence, std::uint8_t syndrome);
  [[gnu::noinline]] void refuse(std::uint8_t syndrome, ResponderFault fault);
  bool make_read_response(Response& response, wire::Packet& packet);

  std::uint32_t first_psn_ = 0;
  std::uint32_t msn_ = 0;
  Sequence answered_ = 0;                // one past the last read or atomic response sent
  bool nak_sent_ = false;                // no further NAK is sent until the expected packet comes
  std::unique_ptr<EarlyPackets> early_;  // made at the first gap, with selective repeat
  sim::Fifo<Response> responses_;
  sim::Fifo<Response> saved_;  // the latest reads and atomics, for answering duplicates
};

}  // namespace rdmasim::transport
