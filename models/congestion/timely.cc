// TIMELY (Mittal and others, SIGCOMM 2015). The paper's links had 10 Gb/s; the step and the lowest rate here
// suit 100.
#include <algorithm>
#include <utility>

#include "models/congestion/control.h"

namespace rdmasim::congestion {
namespace {

constexpr Parameter kTimelyParameters[] = {
    {"t_low", Parameter::Unit::kTime, "50us", "Below this round trip the rate always rises"},
    {"t_high", Parameter::Unit::kTime, "500us", "Above this it always falls"},
    {"min_rtt", Parameter::Unit::kTime, "20us", "What a change of the round trip is measured against", 1},
    {"alpha", Parameter::Unit::kNumber, "875", "The weight of the latest change, out of 1000", 1, 1000},
    {"beta", Parameter::Unit::kNumber, "800", "How hard it cuts, out of 1000", 0, 1000},
    {"step", Parameter::Unit::kRate, "100Mbps", "What a rise adds; five times as much after five in a row",
     kMbps},
    {"min_rate", Parameter::Unit::kRate, "100Mbps", "The lowest rate", kMbps},
};

constexpr Dialect kTimelyNeeds[] = {{.signal = Signal::kRoundTrip}};

class Timely final : public Control {
 public:
  Timely(const Settings& settings, const Path& path)
      : low_(settings.time("t_low")),
        high_(settings.time("t_high")),
        shortest_(settings.time("min_rtt")),
        alpha_(static_cast<std::int64_t>(settings.get("alpha"))),
        beta_(settings.get("beta")),
        step_(settings.get("step")),
        ceiling_(path.line_rate),
        floor_(std::min(ceiling_, settings.get("min_rate"))) {}

  std::uint64_t rate(sim::Time /*now*/) override { return rate_; }

  void on_round_trip(sim::Time /*now*/, sim::Time round_trip) override {
    const sim::Time previous = std::exchange(last_round_trip_, round_trip);
    if (previous == 0) return;
    change_ += (round_trip - previous - change_) / kWhole * alpha_;
    if (round_trip < low_) {
      rises_ = 0;
      rate_ += step_;
    } else if (round_trip > high_) {
      cut(round_trip - high_, round_trip);
    } else if (change_ > 0) {
      cut(std::min(change_, shortest_), shortest_);
    } else {
      rate_ += ++rises_ > kRisesToHurry ? kRisesToHurry * step_ : step_;
    }
    rate_ = std::clamp(rate_, floor_, ceiling_);
  }

 private:
  static constexpr std::int64_t kWhole = 1000;
  static constexpr std::uint64_t kRisesToHurry = 5;

  // Cuts the rate by beta times the given fraction.
  void cut(sim::Time numerator, sim::Time denominator) {
    __extension__ using Wide = unsigned __int128;
    rises_ = 0;
    rate_ -= static_cast<std::uint64_t>(Wide{rate_} * beta_ * static_cast<Wide>(numerator) /
                                        (static_cast<Wide>(denominator) * kWhole));
  }

  const sim::Time low_;
  const sim::Time high_;
  const sim::Time shortest_;
  const std::int64_t alpha_;
  const std::uint64_t beta_;
  const std::uint64_t step_;
  const std::uint64_t ceiling_;
  const std::uint64_t floor_;

  std::uint64_t rate_ = ceiling_;
  std::uint64_t rises_ = 0;
  sim::Time last_round_trip_ = 0;
  sim::Time change_ = 0;  // a moving average
};

}  // namespace

const Algorithm& timely() {
  static constexpr Algorithm kAlgorithm{"timely", "Senders slow down as their round trips grow",
                                        kTimelyParameters, kTimelyNeeds, make<Timely>};
  return kAlgorithm;
}

}  // namespace rdmasim::congestion
