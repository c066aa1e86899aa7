// DCQCN (Zhu and others, SIGCOMM 2015), with the parameters of ConnectX-4 and later. It has three dialects:
// the cards', the paper's, and that of HPCC's simulator.
#include <algorithm>
#include <utility>

#include "models/congestion/control.h"

namespace rdmasim::congestion {
namespace {

constexpr Parameter kDcqcnParameters[] = {
    {"dce_tcp_g", Parameter::Unit::kNumber, "1019", "The weight of the old alpha in each update, out of 1024",
     0, 1023},
    {"dce_tcp_rtt", Parameter::Unit::kTime, "1us", "The time between updates of alpha", 1},
    {"initial_alpha_value", Parameter::Unit::kNumber, "1023", "Alpha at the first CNP, out of 1024", 0, 1023},
    {"rate_to_set_on_first_cnp", Parameter::Unit::kRate, "0", "0 leaves the rate to the first cut"},
    {"rpg_gd", Parameter::Unit::kNumber, "11", "A cut multiplies the rate by 1 - alpha / 2^gd", 10, 20},
    {"rpg_min_dec_fac", Parameter::Unit::kNumber, "50", "The least percentage that one cut leaves", 0, 100},
    {"rpg_min_rate", Parameter::Unit::kRate, "1Mbps", "The lowest rate", kMbps},
    {"rpg_max_rate", Parameter::Unit::kRate, "0", "The highest; 0 for the link's"},
    {"rate_reduce_monitor_period", Parameter::Unit::kTime, "4us", "The least time between cuts"},
    {"rpg_time_reset", Parameter::Unit::kTime, "300us", "The time between increases", sim::kMicrosecond},
    {"rpg_byte_reset", Parameter::Unit::kNumber, "32767",
     "The data between increases, in units of 64 bytes; 0 for never"},
    {"rpg_threshold", Parameter::Unit::kNumber, "1",
     "Increases of one kind that only recover towards the target"},
    {"rpg_ai_rate", Parameter::Unit::kRate, "5Mbps",
     "The target's step once one kind has passed the threshold", kMbps},
    {"rpg_hai_rate", Parameter::Unit::kRate, "50Mbps",
     "Its step once both have; without a byte counter, after one step of `rpg_ai_rate`", kMbps},
    {"clamp_tgt_rate", Parameter::Unit::kFlag, "false", "Every cut sets the target to the rate before it"},
    {"clamp_tgt_rate_after_time_inc", Parameter::Unit::kFlag, "true",
     "So does a cut after an increase by time, like one after an increase by bytes"},
    {"min_time_between_cnps", Parameter::Unit::kTime, "4us", "At the receiver, for each QP"},
    {"cnp_dscp", Parameter::Unit::kNumber, "48", "The DSCP of CNPs", 0, 63},
    {"cnp_802p_prio", Parameter::Unit::kNumber, "6", "Their priority in a VLAN tag", 0, 7},
};

// The paper gives no hyper step. That one is from its first author's simulator.
constexpr Dialect::Default kPaperDefaults[] = {{"dce_tcp_g", "1020"},
                                               {"dce_tcp_rtt", "55us"},
                                               {"rate_reduce_monitor_period", "0"},
                                               {"rpg_time_reset", "55us"},
                                               {"rpg_byte_reset", "156250"},
                                               {"rpg_threshold", "5"},
                                               {"rpg_ai_rate", "40Mbps"},
                                               {"rpg_hai_rate", "200Mbps"},
                                               {"clamp_tgt_rate", "true"},
                                               {"min_time_between_cnps", "50us"}};
constexpr Dialect::Default kHpccDefaults[] = {{"dce_tcp_g", "1020"},
                                              {"rpg_min_rate", "1Gbps"},
                                              {"rpg_byte_reset", "0"},
                                              {"rpg_ai_rate", "20Mbps"},
                                              {"rpg_hai_rate", "200Mbps"}};

constexpr Dialect kDcqcnDialects[] = {
    {"connectx", Signal::kCnp, false, {150e3, 1500e3, 1, Marks::Unit::kBytes}},
    {"paper", Signal::kCnp, false, {5e3, 200e3, 0.01, Marks::Unit::kBytes}, kPaperDefaults},
    {"hpcc", Signal::kEcho, false, {400e3, 1600e3, 0.2, Marks::Unit::kBytesAt100Gbps}, kHpccDefaults}};

// Alpha is a fixed-point fraction with this many bits. The parameters give its top ten bits.
constexpr unsigned kAlphaBits = 30;
constexpr unsigned kExtraAlphaBits = kAlphaBits - 10;

class Dcqcn final : public Control {
 public:
  Dcqcn(const Settings& settings, const Path& path)
      : is_of_paper_(settings.dialect->name == "paper"),
        is_of_hpcc_(settings.dialect->name == "hpcc"),
        old_weight_(settings.get("dce_tcp_g") << kExtraAlphaBits),
        alpha_period_(settings.time("dce_tcp_rtt")),
        first_alpha_(settings.get("initial_alpha_value") << kExtraAlphaBits),
        first_rate_(settings.get("rate_to_set_on_first_cnp")),
        cut_shift_(settings.get("rpg_gd") + kExtraAlphaBits),
        least_percentage_(settings.get("rpg_min_dec_fac")),
        ceiling_(settings.get("rpg_max_rate") == 0 ? path.line_rate
                                                   : std::min(path.line_rate, settings.get("rpg_max_rate"))),
        floor_(std::min(ceiling_, settings.get("rpg_min_rate"))),
        cut_period_(settings.time("rate_reduce_monitor_period")),
        increase_period_(settings.time("rpg_time_reset")),
        increase_bytes_(64 * settings.get("rpg_byte_reset")),
        threshold_(settings.get("rpg_threshold")),
        additive_step_(settings.get("rpg_ai_rate")),
        hyper_step_(settings.get("rpg_hai_rate")),
        always_clamps_(settings.get("clamp_tgt_rate") != 0),
        clamps_after_time_(settings.get("clamp_tgt_rate_after_time_inc") != 0),
        cnp_period_(settings.time("min_time_between_cnps")),
        cnp_dscp_(static_cast<std::uint8_t>(settings.get("cnp_dscp"))),
        cnp_priority_(static_cast<std::uint8_t>(settings.get("cnp_802p_prio"))) {
    rate_ = ceiling_;
  }

  std::uint64_t rate(sim::Time now) override {
    catch_up(now);
    return rate_;
  }

  void on_sent(sim::Time now, std::uint32_t bytes) override {
    catch_up(now);
    if (!is_limiting_ || increase_bytes_ == 0) return;
    for (bytes_ += bytes; bytes_ >= increase_bytes_; bytes_ -= increase_bytes_) increase(byte_increases_);
  }

  void on_feedback(sim::Time now, const Feedback& feedback) override {
    if (is_of_hpcc_ && feedback.is_marked) on_cnp(now);
  }

  void on_cnp(sim::Time now) override {
    catch_up(now);
    // Only the cards forget alpha once the rate has recovered.
    if (is_limiting_ || (first_cnp_at_ && (is_of_paper_ || is_of_hpcc_))) {
      update_alpha(now);
      had_cnp_ = !is_of_paper_;
    } else {
      alpha_ = first_alpha_;
      first_cnp_at_ = alpha_updated_at_ = now;
      had_cnp_ = false;
      if (first_rate_ != 0) rate_ = target_ = std::clamp(first_rate_, floor_, ceiling_);
    }
    is_limiting_ = true;
    cut_due_ = std::max(now, no_cut_before_);
    // HPCC's simulator looks for CNPs at the end of each period.
    if (is_of_hpcc_ && cut_period_ > 0) cut_due_ = now + cut_period_ - (now - *first_cnp_at_) % cut_period_;
  }

  // The marks that come within the interval after a CNP share one more CNP at its end (section 3.1).
  std::optional<Cnp> on_mark(sim::Time now) override {
    if (is_of_hpcc_) return std::nullopt;
    if (latest_cnp_due_ && now <= *latest_cnp_due_) return std::nullopt;
    latest_cnp_due_ = latest_cnp_due_ ? std::max(now, *latest_cnp_due_ + cnp_period_) : now;
    return Cnp{*latest_cnp_due_, cnp_dscp_, cnp_priority_};
  }

 private:
  void catch_up(sim::Time now) {
    while (std::min(cut_due_, increase_due_) <= now) {
      if (cut_due_ <= increase_due_) {
        cut(std::exchange(cut_due_, sim::kNever));
      } else {
        increase_due_ += increase_period_;
        increase(time_increases_);
      }
    }
  }

  void raise_alpha() {
    alpha_ = (alpha_ * old_weight_ >> kAlphaBits) + (std::uint64_t{1} << kAlphaBits) - old_weight_;
  }

  void update_alpha(sim::Time now) {
    sim::Time periods = (now - alpha_updated_at_) / alpha_period_;
    if (periods == 0) return;
    alpha_updated_at_ += periods * alpha_period_;
    if (had_cnp_) {
      had_cnp_ = false;
      raise_alpha();
      --periods;
    }
    // Alpha decays once for each period without a CNP. Repeated squaring applies all those periods at once.
    for (std::uint64_t decay = old_weight_; periods > 0; periods /= 2, decay = decay * decay >> kAlphaBits) {
      if (periods % 2 != 0) alpha_ = alpha_ * decay >> kAlphaBits;
    }
  }

  void cut(sim::Time now) {
    __extension__ using Wide = unsigned __int128;
    update_alpha(now);
    if (always_clamps_ || byte_increases_ > 0 || (clamps_after_time_ && time_increases_ > 0)) target_ = rate_;
    const auto loss = static_cast<std::uint64_t>(Wide{rate_} * alpha_ >> cut_shift_);
    rate_ = std::max({rate_ - loss, rate_ * least_percentage_ / 100, floor_});
    bytes_ = byte_increases_ = time_increases_ = 0;
    no_cut_before_ = now + cut_period_;
    increase_due_ = now + increase_period_;
    // In the paper each cut raises alpha at once, and restarts its timer.
    if (!is_of_paper_) return;
    raise_alpha();
    alpha_updated_at_ = now;
  }

  // The paper asks that both counts pass the threshold. Without a byte counter the timer decides alone, as in
  // HPCC's simulator: one additive step follows fast recovery, and the later steps are hyper increases.
  bool is_in_hyper_increase() const {
    if (increase_bytes_ == 0) return time_increases_ > threshold_ + 1;
    return std::min(time_increases_, byte_increases_) > threshold_;
  }

  void increase(std::uint64_t& count) {
    ++count;
    if (is_in_hyper_increase()) {
      // The paper refers to QCN, whose step grows with each further increase.
      const std::uint64_t stage = std::min(time_increases_, byte_increases_);
      target_ += hyper_step_ * (is_of_paper_ && stage > threshold_ ? stage - threshold_ : 1);
    } else if (std::max(time_increases_, byte_increases_) > threshold_) {
      target_ += additive_step_;
    }
    target_ = std::min(target_, ceiling_);
    rate_ = (rate_ + target_ + 1) / 2;
    if (rate_ < ceiling_ || cut_due_ != sim::kNever) return;
    is_limiting_ = false;
    increase_due_ = sim::kNever;
  }

  // Each packet reads these, so they come first and share a cache line.
  std::uint64_t rate_ = 0;
  std::uint64_t bytes_ = 0;
  sim::Time cut_due_ = sim::kNever;
  sim::Time increase_due_ = sim::kNever;
  bool is_limiting_ = false;  // from a CNP until the rate is back at its ceiling

  const bool is_of_paper_;
  const bool is_of_hpcc_;
  const std::uint64_t old_weight_;
  const sim::Time alpha_period_;
  const std::uint64_t first_alpha_;
  const std::uint64_t first_rate_;
  const std::uint64_t cut_shift_;
  const std::uint64_t least_percentage_;
  const std::uint64_t ceiling_;
  const std::uint64_t floor_;
  const sim::Time cut_period_;
  const sim::Time increase_period_;
  const std::uint64_t increase_bytes_;
  const std::uint64_t threshold_;
  const std::uint64_t additive_step_;
  const std::uint64_t hyper_step_;
  const bool always_clamps_;
  const bool clamps_after_time_;
  const sim::Time cnp_period_;
  const std::uint8_t cnp_dscp_;
  const std::uint8_t cnp_priority_;

  bool had_cnp_ = false;  // since alpha was last updated
  std::uint64_t target_ = ceiling_;
  std::uint64_t alpha_ = 0;
  std::uint64_t byte_increases_ = 0;
  std::uint64_t time_increases_ = 0;
  sim::Time alpha_updated_at_ = 0;
  sim::Time no_cut_before_ = 0;
  std::optional<sim::Time> first_cnp_at_;
  std::optional<sim::Time> latest_cnp_due_;
};

}  // namespace

const Algorithm& dcqcn() {
  static constexpr Algorithm kAlgorithm{
      "dcqcn", "Switches mark packets, receivers answer with CNPs, and senders cut their rates",
      kDcqcnParameters, kDcqcnDialects, make<Dcqcn>};
  return kAlgorithm;
}

}  // namespace rdmasim::congestion
