// DCTCP (Alizadeh and others, SIGCOMM 2010) for RDMA, as HPCC's simulator has it: it starts at the line rate,
// and sets a rate that the window follows.
#include <algorithm>

#include "models/congestion/control.h"

namespace rdmasim::congestion {
namespace {

constexpr Parameter kDctcpParameters[] = {
    {"g", Parameter::Unit::kNumber, "64", "The weight of the latest round trip in alpha, out of 1024", 1,
     1024},
    {"step", Parameter::Unit::kRate, "0", "What a round trip adds; 0 for one packet per `base_rtt`"},
    {"min_rate", Parameter::Unit::kRate, "1Gbps", "The lowest rate", kMbps},
};

constexpr Dialect kDctcpNeeds[] = {
    {.signal = Signal::kEcho, .has_window = true, .marks = {300e3, 300e3, 1, Marks::Unit::kBytesAt100Gbps}}};

class Dctcp final : public Control {
 public:
  Dctcp(const Settings& settings, const Path& path)
      : gain_(static_cast<double>(settings.get("g")) / 1024),
        step_(settings.get("step") != 0 ? static_cast<double>(settings.get("step"))
                                        : 8.0 * path.mtu * sim::kSecond / static_cast<double>(path.base_rtt)),
        ceiling_(static_cast<double>(path.line_rate)),
        floor_(std::min(ceiling_, static_cast<double>(settings.get("min_rate")))) {}

  std::uint64_t rate(sim::Time /*now*/) override { return static_cast<std::uint64_t>(rate_); }

  void on_feedback(sim::Time /*now*/, const Feedback& feedback) override {
    const bool is_congested = feedback.is_marked || feedback.kind != Feedback::Kind::kAcknowledged;
    bytes_ += feedback.bytes;
    marked_bytes_ += is_congested ? feedback.bytes : 0;
    const bool ends_round = feedback.acknowledged > round_end_;
    if (ends_round) end_round(feedback.sent);
    if (feedback.acknowledged < recovery_end_) return;
    if (is_congested) {
      rate_ = std::max(floor_, rate_ * (1 - alpha_ / 2));
      recovery_end_ = feedback.sent + 1;
    } else if (ends_round) {
      rate_ = std::min(ceiling_, rate_ + step_);
    }
  }

 private:
  // The first ACK only starts the first round.
  void end_round(std::uint64_t sent) {
    if (round_end_ != 0 && bytes_ > 0) {
      alpha_ += gain_ * (static_cast<double>(marked_bytes_) / static_cast<double>(bytes_) - alpha_);
      bytes_ = marked_bytes_ = 0;
    }
    round_end_ = sent;
  }

  const double gain_;
  const double step_;
  const double ceiling_;
  const double floor_;

  double rate_ = ceiling_;
  double alpha_ = 1;
  std::uint64_t bytes_ = 0;  // in this round
  std::uint64_t marked_bytes_ = 0;
  std::uint64_t round_end_ = 0;
  std::uint64_t recovery_end_ = 0;  // the rate stays until so many packets are acknowledged
};

}  // namespace

const Algorithm& dctcp() {
  static constexpr Algorithm kAlgorithm{"dctcp",
                                        "ACKs echo marks, and senders slow down by the share that was marked",
                                        kDctcpParameters, kDctcpNeeds, make<Dctcp>};
  return kAlgorithm;
}

}  // namespace rdmasim::congestion
