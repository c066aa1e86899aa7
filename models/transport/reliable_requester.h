#pragma once

#include <cstdint>

#include "models/transport/engine.h"
#include "sim/fifo.h"

namespace rdmasim::transport {

// The sending half of a reliable connection, apart from loss recovery: the queue of requests, their PSNs and
// packets, the ack timer and the retry counts. Its QP drives it in this order:
// 1. start() gives the first PSN, and post() queues requests.
// 2. next_packet() makes a packet whenever the port has room and has_packet() is true.
// 3. receive() takes each response, and expire() is called once deadline() has come. Requests complete
//    through the Owner.
// 4. flush() ends the remaining requests when the QP enters the error state.
// After every call, the QP checks has_failed(), has_packet() and deadline() again.
class ReliableRequester : public Requester {
 public:
  ReliableRequester(const Parameters& parameters, Owner& owner) : parameters_(parameters), owner_(owner) {}

  void start(std::uint32_t psn) final;
  void post(SendRequest&& request) final;
  bool is_drained() const final { return begun_ == 0; }
  void flush() final;
  std::uint32_t next_psn() const final { return psn_of(frontier_); }

  [[gnu::always_inline]] void prefetch_oldest() const { queue_.prefetch_at(0, 4); }
  [[gnu::always_inline]] void prefetch_next() const { queue_.prefetch_at(cursor_, 3); }

 protected:
  // Packets counted from the start of the connection. Unlike PSNs these never wrap.
  using Sequence = std::uint64_t;

  struct Entry {
    // These three are set once the request has begun.
    Sequence first = 0;
    Sequence end = 0;
    std::uint64_t bytes_before = 0;
    SendRequest request;
  };

  std::uint32_t psn_of(Sequence sequence) const { return (first_psn_ + sequence) & wire::kPsnMask; }
  // The sequence must have been sent, and not be acknowledged.
  std::size_t index_of(Sequence sequence) const;
  // The bytes of the request that come before that packet.
  std::uint32_t offset_in(const Entry& entry, Sequence sequence) const;

  bool may_send() const { return started_ && !has_failed() && !waiting_for_receiver_; }
  bool has_next_in_order() const;
  // Returns false if the next request is bad, or if only local requests were left.
  bool next_in_order(wire::Packet& packet);
  bool make_packet(Entry& entry, Sequence sequence, wire::Packet& packet);
  // Call this for a packet that asks for an ACK. `end` is one past it.
  void await_answer(sim::Time now, Sequence end);

  // The signals of congestion that the response carries.
  static congestion::Feedback feedback_in(const wire::Packet& response);
  // Whether the response has the kind and the size that this packet of a read or an atomic must have.
  bool fits(const Entry& entry, Sequence sequence, const wire::Packet& response) const;
  // The status of a request that has got a response which does not fit.
  Syndrome syndrome_for_misfit(const Entry& entry, Sequence sequence, const wire::Packet& response) const;
  bool store_fetched(const Entry& entry, Sequence sequence, const wire::Packet& response);
  // `sequence` lies within the oldest request, or at its end.
  void move_oldest_to(sim::Time now, Sequence sequence);
  void restart_timer(sim::Time now);

  // These two count a retry. If none is left, they fail the oldest request and return false.
  bool use_retry();
  bool use_rnr_retry();
  void reload_retries();
  void fail_oldest(Syndrome syndrome);
  void fail_for_nak(std::uint8_t syndrome);

  const Parameters& parameters_;
  Owner& owner_;
  sim::Fifo<Entry> queue_;
  std::size_t begun_ = 0;   // entries at the front that have PSNs
  std::size_t cursor_ = 0;  // the entry that holds next_

  Sequence unacknowledged_ = 0;
  Sequence next_ = 0;
  Sequence frontier_ = 0;  // one past the highest packet ever sent
  Sequence awaited_ = 0;   // one past the last packet that asked for an ACK
  std::uint64_t bytes_begun_ = 0;

  sim::Time deadline_ = sim::kNever;  // of the ack timer, or of an RNR wait
  std::uint32_t fetches_outstanding_ = 0;
  std::uint8_t retries_used_ = 0;
  bool waiting_for_receiver_ = false;

 private:
  bool may_begin(const SendRequest& request) const;
  void begin(Entry& entry);
  void make_fetch_request(const Entry& entry, Sequence sequence, wire::Packet& packet) const;
  [[gnu::noinline]] bool pass_local_requests();
  void complete_local_requests();
  void complete_oldest();

  std::uint8_t rnr_retries_used_ = 0;
  bool started_ = false;
  std::uint32_t first_psn_ = 0;
};

}  // namespace rdmasim::transport
