// Ultra Ethernet's network signal congestion control, with the constants of the consortium's simulator. It
// sets a window from two signals: the ECN mark and the queueing delay.
#include <algorithm>

#include "models/congestion/control.h"

namespace rdmasim::congestion {
namespace {

constexpr Parameter kNsccParameters[] = {
    {"target_delay", Parameter::Unit::kTime, "0",
     "The queueing delay that it aims for; 0 for `base_rtt`, or three quarters of that with trimming"},
    {"qa_gate", Parameter::Unit::kNumber, "3",
     "Quick adapt acts if a period delivers less than the largest window over 2 to this power", 0, 16},
};

constexpr Dialect kNsccNeeds[] = {{.signal = Signal::kSack, .marks = {0.2, 0.8, 1, Marks::Unit::kBdps}}};

class Nscc final : public Control {
 public:
  Nscc(const Settings& settings, const Path& path)
      : path_(path),
        packet_(path.mtu),
        target_(settings.time("target_delay") != 0 ? settings.time("target_delay")
                                                   : path.base_rtt * (path.trims ? 3 : 4) / 4),
        gate_(static_cast<double>(1U << settings.get("qa_gate"))),
        scale_(bytes_in(path.base_rtt) / kReferenceBdp) {}

  std::uint64_t rate(sim::Time /*now*/) override { return path_.line_rate; }
  std::uint64_t window() const override { return static_cast<std::uint64_t>(window_ / packet_) * path_.mtu; }

  void on_feedback(sim::Time now, const Feedback& feedback) override {
    const auto bytes = static_cast<double>(feedback.bytes);
    if (feedback.round_trip != 0) least_rtt_ = std::min(least_rtt_, feedback.round_trip);
    if (feedback.kind == Feedback::Kind::kAcknowledged) {
      on_ack(now, feedback);
    } else if (feedback.kind == Feedback::Kind::kLost || !adapts_to_trim(now, feedback)) {
      window_ -= bytes;
    }
    bound_window();
  }

 private:
  // The gains are given for 100 Gb/s and a round trip of 12 us, and are scaled from there.
  static constexpr double kReferenceBdp = 150'000;
  static constexpr double kReferenceRtt = 12 * sim::kMicrosecond;

  double bytes_in(sim::Time time) const {
    return static_cast<double>(time) * static_cast<double>(path_.line_rate) / (8 * sim::kSecond);
  }
  double largest_window() const { return std::max(packet_, 1.5 * bytes_in(least_rtt_)); }
  void bound_window() { window_ = std::clamp(window_, packet_, largest_window()); }

  // A long delay without a mark comes from a queue that has already gone, so it counts as short.
  void average_in(sim::Time delay, bool is_marked) {
    const sim::Time sample = !is_marked && delay > target_ ? least_rtt_ / 4 : delay;
    average_delay_ += 0.0125 * (static_cast<double>(sample) - average_delay_);
  }

  void on_ack(sim::Time now, const Feedback& feedback) {
    const auto bytes = static_cast<double>(feedback.bytes);
    delivered_in_period_ += bytes;
    delivered_since_increase_ += bytes;
    left_to_ignore_ -= bytes;
    auto delay = static_cast<sim::Time>(average_delay_);
    if (feedback.round_trip != 0) {
      delay = feedback.round_trip - least_rtt_;
      average_in(delay, feedback.is_marked);
    }
    if (adapts_quickly(now, feedback.is_marked, delay > 4 * target_, feedback.in_flight)) return;
    // A mark with a short delay changes only the choice of paths.
    if (!feedback.is_marked) {
      increase(bytes, delay);
    } else if (delay >= target_) {
      decrease(now);
    }
    bound_window();
    apply_increase(now);
  }

  bool adapts_to_trim(sim::Time now, const Feedback& feedback) {
    left_to_ignore_ -= static_cast<double>(feedback.bytes);
    average_in(path_.base_rtt, true);
    has_had_trim_ = true;
    return adapts_quickly(now, true, true, feedback.in_flight + feedback.bytes);
  }

  // Under heavy congestion the window drops to what the last period has delivered. Returns true if it does,
  // or if this feedback is about packets from before it last did.
  bool adapts_quickly(sim::Time now, bool is_marked, bool is_severe, std::uint64_t in_flight) {
    bool has_adapted = is_marked && left_to_ignore_ > 0;
    if (!has_adapted && now > period_end_) {
      has_adapted =
          period_end_ != 0 && (is_severe || has_had_trim_) && delivered_in_period_ < largest_window() / gate_;
      if (has_adapted) {
        window_ = delivered_in_period_;
        left_to_ignore_ = static_cast<double>(in_flight);
        has_had_trim_ = false;
      }
      delivered_in_period_ = 0;
      period_end_ = now + least_rtt_ + target_;
    }
    if (has_adapted) credit_ = delivered_since_increase_ = 0;
    return has_adapted;
  }

  void increase(double bytes, sim::Time delay) {
    if (delay >= target_) {
      credit_ += 5 * packet_ * scale_ * bytes;
      return;
    }
    const bool is_idle = delay < sim::kMicrosecond;
    bytes_without_delay_ = is_idle ? bytes_without_delay_ + bytes : 0;
    is_in_fast_increase_ = is_idle && (is_in_fast_increase_ || bytes_without_delay_ > window_);
    if (is_in_fast_increase_) {
      window_ += 0.25 * scale_ * bytes;
    } else {
      credit_ += 4 * packet_ * scale_ * bytes * static_cast<double>(target_ - delay) / kReferenceRtt;
    }
  }

  void decrease(sim::Time now) {
    is_in_fast_increase_ = false;
    bytes_without_delay_ = 0;
    const double excess = average_delay_ - static_cast<double>(target_);
    if (excess <= 0 || now - decreased_at_ <= least_rtt_) return;
    window_ *= std::max(1 - 0.8 * excess / average_delay_, 0.5);
    decreased_at_ = now;
  }

  void apply_increase(sim::Time now) {
    const bool ends_round = now - round_began_at_ > path_.base_rtt;
    if (!ends_round && delivered_since_increase_ <= 8 * packet_) return;
    window_ += credit_ / window_;
    credit_ = delivered_since_increase_ = 0;
    if (!ends_round) return;
    window_ += 0.15 * packet_ * scale_;
    round_began_at_ = now;
  }

  const Path path_;
  const double packet_;
  const sim::Time target_;
  const double gate_;
  const double scale_;

  sim::Time least_rtt_ = path_.base_rtt;
  double window_ = largest_window();
  double average_delay_ = 0;
  double credit_ = 0;  // the increase that is due, times the window
  double delivered_since_increase_ = 0;
  double delivered_in_period_ = 0;
  double left_to_ignore_ = 0;
  double bytes_without_delay_ = 0;
  sim::Time period_end_ = 0;
  sim::Time round_began_at_ = 0;
  sim::Time decreased_at_ = 0;
  bool has_had_trim_ = false;
  bool is_in_fast_increase_ = false;
};

}  // namespace

const Algorithm& nscc() {
  static constexpr Algorithm kAlgorithm{"nscc",
                                        "Ultra Ethernet's senders set a window from marks, delay and trims",
                                        kNsccParameters, kNsccNeeds, make<Nscc>};
  return kAlgorithm;
}

}  // namespace rdmasim::congestion
