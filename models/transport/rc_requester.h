#pragma once

#include <cstdint>

#include "models/transport/reliable_requester.h"

namespace rdmasim::transport {

// The requester that recovers with the standard headers alone: by going back, or by selective repeat.
class RcRequester final : public ReliableRequester {
 public:
  using ReliableRequester::ReliableRequester;

  bool has_packet() const override;
  bool next_packet(sim::Time now, wire::Packet& packet) override;
  void receive(sim::Time now, const wire::Packet& response) override;
  sim::Time deadline() const override { return deadline_; }
  void expire(sim::Time now) override;

 private:
  std::uint64_t bytes_before(std::size_t index, Sequence sequence) const;
  [[gnu::noinline]] std::uint64_t bytes_in_flight() const;
  bool is_repairing() const { return repair_next_ < repair_end_; }
  [[gnu::noinline]] bool next_repair(sim::Time now, wire::Packet& packet);
  void plan_repair();

  void take_response(sim::Time now, const wire::Packet& response);
  [[gnu::noinline]] void take_and_report(sim::Time now, const wire::Packet& response);
  [[gnu::noinline]] void on_nak(sim::Time now, std::uint8_t syndrome);
  void on_gap();
  void on_receiver_not_ready(sim::Time now, sim::Time wait);
  [[gnu::noinline]] void on_fetched(sim::Time now, const wire::Packet& response);
  bool acknowledge_before(sim::Time now, Sequence limit);
  void advance_to(sim::Time now, Sequence sequence);

  void probe();
  void retry();
  void go_back();

  // Selective repeat resends this range before any new packet.
  Sequence repair_next_ = 0;
  Sequence repair_end_ = 0;
  std::uint32_t repair_length_ = 0;
  bool gap_reported_ = false;
  bool is_probing_ = false;
  bool recovering_ = false;  // has gone back, and seen no progress since
};

}  // namespace rdmasim::transport
