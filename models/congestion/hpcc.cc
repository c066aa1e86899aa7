// HPCC (Li and others, SIGCOMM 2019), with the defaults of its authors' simulator for 100 Gb/s.
#include <algorithm>
#include <optional>

#include "models/congestion/control.h"

namespace rdmasim::congestion {
namespace {

constexpr Parameter kHpccParameters[] = {
    {"eta", Parameter::Unit::kNumber, "95", "The load that it aims for, as a percentage", 1, 100},
    {"max_stage", Parameter::Unit::kNumber, "0",
     "Round trips of additive increase before a multiplicative one"},
    {"step", Parameter::Unit::kRate, "40Mbps", "The additive increase", kMbps},
    {"min_rate", Parameter::Unit::kRate, "1Gbps", "The lowest rate", kMbps},
};

constexpr Dialect kHpccNeeds[] = {{.signal = Signal::kTelemetry, .has_window = true}};

class Hpcc final : public Control {
 public:
  Hpcc(const Settings& settings, const Path& path)
      : target_(static_cast<double>(settings.get("eta")) / 100),
        most_stages_(settings.get("max_stage")),
        step_(static_cast<double>(settings.get("step"))),
        ceiling_(static_cast<double>(path.line_rate)),
        floor_(std::min(ceiling_, static_cast<double>(settings.get("min_rate")))),
        base_rtt_(static_cast<double>(path.base_rtt)) {}

  std::uint64_t rate(sim::Time /*now*/) override { return static_cast<std::uint64_t>(rate_); }

  void on_feedback(sim::Time /*now*/, const Feedback& feedback) override {
    if (feedback.telemetry == nullptr) return;
    if (!previous_) {
      previous_ = *feedback.telemetry;
      round_end_ = feedback.sent;
      return;
    }
    if (!measure_load(*feedback.telemetry)) return;
    const bool multiplies = load_ >= target_ || stages_ >= most_stages_;
    const double scaled = multiplies ? reference_ * target_ / std::max(load_, kLeastLoad) : reference_;
    rate_ = std::clamp(scaled + step_, floor_, ceiling_);
    // Reacting to the reference, and moving that only once a round trip, avoids reacting twice to one queue.
    if (feedback.acknowledged <= round_end_) return;
    round_end_ = feedback.sent;
    reference_ = rate_;
    stages_ = multiplies ? 0 : stages_ + 1;
  }

 private:
  using Record = wire::HopRecord;
  static constexpr double kLeastLoad = 1e-6;

  static double time_between(std::uint32_t earlier, std::uint32_t later) {
    return static_cast<double>(((later - earlier) & Record::kTickMask) * Record::kTick);
  }

  double load_of_queue(std::uint16_t ticks) const {
    return static_cast<double>(ticks * Record::kQueueTick) / base_rtt_;
  }

  // Blends the load of the busiest hop into the average. Returns false if the records tell nothing new.
  bool measure_load(const wire::Telemetry& latest) {
    const std::span<const Record> now = latest.records();
    const std::span<const Record> before = previous_->records();
    if (now.empty() || before.empty()) return false;
    // All paths to a host end at the same port.
    double interval = time_between(before.back().time, now.back().time);
    const bool is_overtaken = time_between(now.back().time, before.back().time) < base_rtt_;
    if (is_overtaken) return false;
    const bool is_same_path = latest.path == previous_->path && now.size() == before.size();
    double highest = 0;
    for (std::size_t hop = 0; hop < now.size(); ++hop) {
      const bool is_last = hop + 1 == now.size();
      if (!is_same_path && !is_last) {
        // There is no earlier record of this port, but a port with a queue is busy.
        if (now[hop].queue > 0) highest = std::max(highest, 1 + load_of_queue(now[hop].queue));
        continue;
      }
      const Record& earlier = is_last ? before.back() : before[hop];
      const double elapsed = time_between(earlier.time, now[hop].time);
      if (elapsed == 0) continue;
      const double load = std::min(1.0, time_between(earlier.busy, now[hop].busy) / elapsed) +
                          load_of_queue(std::min(earlier.queue, now[hop].queue));
      if (load > highest) interval = elapsed;
      highest = std::max(highest, load);
    }
    const double weight = std::min(interval / base_rtt_, 1.0);
    load_ += weight * (highest - load_);
    previous_ = latest;
    return true;
  }

  const double target_;
  const std::uint64_t most_stages_;
  const double step_;
  const double ceiling_;
  const double floor_;
  const double base_rtt_;

  double rate_ = ceiling_;
  double reference_ = ceiling_;
  double load_ = 1;
  std::uint64_t stages_ = 0;
  std::uint64_t round_end_ = 0;
  std::optional<wire::Telemetry> previous_;
};

}  // namespace

const Algorithm& hpcc() {
  static constexpr Algorithm kAlgorithm{
      "hpcc", "Switches write their load into packets, and senders match their rates to it", kHpccParameters,
      kHpccNeeds, make<Hpcc>};
  return kAlgorithm;
}

}  // namespace rdmasim::congestion
