#pragma once

#include <cstdint>

#include "models/transport/engine.h"
#include "sim/fifo.h"

namespace rdmasim::transport {

// The sending half of a reliable connection: segmentation, loss recovery, the ack timer and RNR waits. Its QP
// drives it in this order:
// 1. start() gives the first PSN, and post() queues requests.
// 2. next_packet() makes a packet whenever the port has room and has_packet() is true.
// 3. receive() takes each response, and expire() is called once deadline() has come. Requests complete
//    through the Owner.
// 4. flush() ends the remaining requests when the QP enters the error state.
// After every call, the QP checks has_failed(), has_packet() and deadline() again.
class RcRequester final : public Requester {
 public:
  RcRequester(const Parameters& parameters, Owner& owner) : parameters_(parameters), owner_(owner) {}

  void start(std::uint32_t psn) override;
  void post(SendRequest request) override;
  bool has_packet() const override;
  bool next_packet(sim::Time now, wire::Packet& packet) override;
  void receive(sim::Time now, const wire::Packet& response) override;
  sim::Time deadline() const override { return deadline_; }
  void expire() override;
  bool is_drained() const override { return begun_ == 0; }
  void flush() override;
  std::uint32_t next_psn() const override { return psn_of(frontier_); }

  [[gnu::always_inline]] void prefetch_oldest() const { queue_.prefetch_at(0, 4); }
  [[gnu::always_inline]] void prefetch_next() const { queue_.prefetch_at(cursor_, 4); }

 private:
  // Packets counted from the start of the connection. Unlike PSNs these never wrap.
  using Sequence = std::uint64_t;

  struct Entry {
    SendRequest request;
    Sequence first = 0;  // set once the request has begun
    Sequence end = 0;
  };

  std::uint32_t psn_of(Sequence sequence) const { return (first_psn_ + sequence) & wire::kPsnMask; }
  bool may_begin(const SendRequest& request) const;
  void begin(Entry& entry);
  bool make_packet(Entry& entry, Sequence sequence, wire::Packet& packet);
  void make_fetch_request(const Entry& entry, Sequence sequence, wire::Packet& packet) const;
  bool is_repairing() const { return repair_next_ < repair_end_; }
  [[gnu::noinline]] bool next_repair(sim::Time now, wire::Packet& packet);
  void plan_repair();
  [[gnu::noinline]] bool pass_local_requests(sim::Time now, wire::Packet& packet);
  void complete_local_requests();
  void complete_oldest();

  void on_nak(sim::Time now, std::uint8_t syndrome);
  void on_gap();
  void on_receiver_not_ready(sim::Time now, sim::Time wait);
  void on_fetched(sim::Time now, const wire::Packet& response);
  bool acknowledge_before(sim::Time now, Sequence limit);
  void advance_to(sim::Time now, Sequence sequence);

  void restart_timer(sim::Time now);
  void reload_retries();
  void probe();
  void retry();
  void go_back();
  void fail_oldest(Syndrome syndrome);

  const Parameters& parameters_;
  Owner& owner_;
  sim::Fifo<Entry> queue_;
  std::size_t begun_ = 0;   // entries at the front that have PSNs
  std::size_t cursor_ = 0;  // the entry that holds next_

  std::uint32_t first_psn_ = 0;
  Sequence unacknowledged_ = 0;
  Sequence next_ = 0;
  Sequence frontier_ = 0;  // one past the highest packet ever sent
  Sequence awaited_ = 0;   // one past the last packet that asked for an ACK
  // Selective repeat resends this range before any new packet.
  Sequence repair_next_ = 0;
  Sequence repair_end_ = 0;

  sim::Time deadline_ = sim::kNever;
  std::uint32_t fetches_outstanding_ = 0;
  std::uint32_t repair_length_ = 0;
  std::uint8_t retries_used_ = 0;
  std::uint8_t rnr_retries_used_ = 0;
  bool started_ = false;
  bool waiting_for_receiver_ = false;
  bool gap_reported_ = false;
  bool is_probing_ = false;
  bool recovering_ = false;  // has gone back, and seen no progress since
};

}  // namespace rdmasim::transport
