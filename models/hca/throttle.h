#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "models/congestion/control.h"
#include "models/congestion/reading.h"
#include "models/hca/config.h"
#include "models/wire/packet.h"
#include "sim/timer.h"

namespace rdmasim::hca {

// Joins a QP to its congestion control and its window. As a sender it spaces the QP's packets at the
// control's rate, and gives the control its feedback. As a receiver it sends the peer's control what that
// needs.
class Throttle : sim::Pinned {
 public:
  // `on_open` is called when a packet that was held back may be able to leave, and `send_cnp` when a CNP is
  // due.
  Throttle(sim::EventQueue& queue, const Sending& settings, const congestion::Path& path,
           std::function<void()> on_open, std::function<void(const congestion::Cnp&)> send_cnp);

  // As in transport::Parameters. It changes only with feedback, or with time.
  std::uint64_t window();
  bool wants_feedback() const { return signal_ >= congestion::Signal::kEcho || largest_window_ != 0; }
  bool wants_every_ack() const;
  congestion::Reading read();

  bool lets_through();
  // Accounts for a packet that is leaving, and adds to it what the control needs.
  void sending(wire::Packet& packet);
  void received(const wire::Packet& packet);
  bool has_control() const { return control_ != nullptr; }
  void take_cnp() { control_->on_cnp(queue_.now()); }
  void take_feedback(const congestion::Feedback& feedback);

 private:
  struct Probe {
    std::uint32_t psn = 0;
    sim::Time sent_at = 0;
  };

  std::uint64_t rate() { return control_ ? control_->rate(queue_.now()) : line_rate_; }
  [[gnu::noinline]] void add_echo(wire::Packet& ack);
  void time_round_trip(wire::Packet& packet);

  const sim::EventQueue& queue_;
  std::unique_ptr<congestion::Control> control_;  // null if there is only a window
  std::optional<congestion::Signal> signal_;
  std::uint64_t line_rate_;
  // Time spent waiting for the port, up to this one packet's worth, does not delay the QP's next packet.
  sim::Time slack_;
  std::uint64_t largest_window_;
  bool window_follows_rate_;
  bool has_mark_to_echo_ = false;
  sim::Time last_start_ = 0;
  std::uint32_t last_size_ = 0;
  sim::Time due_ = 0;  // when the next packet could have left
  std::optional<Probe> probe_;
  sim::Time round_trip_ = 0;
  sim::Timer timer_;
  std::function<void(const congestion::Cnp&)> send_cnp_;
  congestion::Cnp waiting_cnp_;
  sim::Timer cnp_timer_;
  std::optional<wire::Telemetry> telemetry_to_echo_;
};

// Builds a CNP, except for its P_Key and QPN. `back` is the route of the QP that sends it.
wire::Packet packet_for(const congestion::Cnp& cnp, const wire::Route& back);

}  // namespace rdmasim::hca
