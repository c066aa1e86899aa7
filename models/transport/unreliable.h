#pragma once

#include <cstdint>

#include "models/transport/engine.h"
#include "models/transport/inbound_message.h"
#include "sim/fifo.h"

// The UC and UD engines. Nothing is acknowledged, and a packet that cannot be placed is dropped. They have no
// timers. Their QP drives them in this order:
// 1. start() gives the first PSN.
// 2. The requester takes post(), and makes next_packet() whenever the port has room and has_packet() is true.
// 3. The responder takes each packet in receive(), and never sends one.
// 4. After an error, flush() ends the requester's requests, and stop() ends the responder's receive.
namespace rdmasim::transport {

// A request completes when its last packet leaves.
class UnreliableRequester final : public Requester {
 public:
  UnreliableRequester(const Parameters& parameters, Owner& owner) : parameters_(parameters), owner_(owner) {}

  void start(std::uint32_t psn) override;
  void post(SendRequest&& request) override;
  bool has_packet() const override;
  // A datagram also gets its route, destination QP and Q_Key here.
  bool next_packet(sim::Time now, wire::Packet& packet) override;
  const wire::Route* next_route() const override;
  bool is_drained() const override { return sent_of_oldest_ == 0; }
  void flush() override;
  std::uint32_t next_psn() const override { return psn_; }

 private:
  void complete_oldest(Syndrome syndrome);

  const Parameters& parameters_;
  Owner& owner_;
  sim::Fifo<SendRequest> queue_;
  std::uint32_t sent_of_oldest_ = 0;
  std::uint32_t psn_ = 0;
  bool started_ = false;
};

class UcResponder final : public Responder {
 public:
  UcResponder(const Parameters& parameters, Owner& owner) : message_(parameters, owner) {}

  void start(std::uint32_t psn) override { expected_psn_ = psn; }
  std::string_view receive(const wire::Packet& request) override;
  void stop() override { message_.flush(); }
  std::uint32_t expected_psn() const override { return expected_psn_; }

 private:
  InboundMessage message_;
  std::uint32_t expected_psn_ = 0;
};

class UdResponder final : public Responder {
 public:
  UdResponder(const Parameters& parameters, Owner& owner) : parameters_(parameters), owner_(owner) {}

  std::string_view receive(const wire::Packet& request) override;

 private:
  Syndrome place(const ReceiveRequest& receive, const wire::Packet& datagram);

  const Parameters& parameters_;
  Owner& owner_;
};

}  // namespace rdmasim::transport
