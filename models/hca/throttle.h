#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "models/congestion/control.h"
#include "models/wire/packet.h"
#include "sim/timer.h"

namespace rdmasim::hca {

// Joins a QP to its congestion control: it spaces the QP's packets at the control's rate, and feeds the
// control with marks and round trips.
class Throttle : sim::Pinned {
 public:
  // `on_open` is called when a packet that was held back may be able to leave.
  Throttle(sim::EventQueue& queue, const congestion::Settings& settings, std::uint64_t line_rate,
           std::function<void()> on_open);

  congestion::Control& control() { return *control_; }
  void set_ecn_field(wire::Route& route) const;

  bool lets_through();
  // It may ask for an ACK of the packet.
  void sending(wire::Packet& packet);
  // Returns the CNP to send, if any, without its P_Key and QPN. `back` is the QP's own route.
  std::optional<wire::Packet> received(const wire::Packet& packet, const wire::Route& back);

 private:
  struct Probe {
    std::uint32_t psn = 0;
    sim::Time sent_at = 0;
  };

  const sim::EventQueue& queue_;
  std::unique_ptr<congestion::Control> control_;
  congestion::Algorithm::Signal signal_;
  std::uint64_t line_rate_;
  sim::Time last_start_ = 0;
  std::uint32_t last_size_ = 0;
  sim::Time due_ = 0;  // when the next packet could have left
  std::optional<Probe> probe_;
  sim::Timer timer_;
};

}  // namespace rdmasim::hca
