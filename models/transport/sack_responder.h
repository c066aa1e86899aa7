#pragma once

#include <memory>

#include "models/transport/rc_responder.h"

namespace rdmasim::transport {

// The responder for selective ACKs. It places the data of a write as soon as it arrives, keeps all other
// requests until those before them have come, and reports what it has in place of NAKs for gaps.
class SackResponder final : public RcResponder {
 public:
  using RcResponder::RcResponder;

  std::string_view receive(const wire::Packet& request) override;
  bool next_packet(wire::Packet& packet) override;

 private:
  // A packet beyond the gap. Nothing need be kept of a write's middle packet once it is in memory.
  struct Held {
    bool has_arrived = false;
    bool is_placed = false;
    std::unique_ptr<wire::Packet> packet;
  };

  // What an ACK says beyond its PSN.
  struct Report {
    wire::Sack sack;
    std::uint32_t flags = wire::kSack;
    bool is_marked = false;
  };

  bool has(Sequence sequence) const;
  void keep(const wire::Packet& request, std::size_t ahead);
  void execute_in_order(const wire::Packet& request);
  void consider_reporting(const wire::Packet& request, Sequence sequence);
  void report(const wire::Packet& cause, Sequence newest, std::uint32_t flags = 0);

  sim::Fifo<Held> held_;       // from the expected packet on
  sim::Fifo<Report> reports_;  // one for each response that has one
  Sequence asked_end_ = 0;     // one past the highest packet that has asked for an ACK
  // What has arrived since the last report.
  std::uint32_t unreported_bytes_ = 0;
  Sequence unreported_first_ = 0;
  Sequence unreported_last_ = 0;
};

}  // namespace rdmasim::transport
