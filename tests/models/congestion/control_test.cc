#include "models/congestion/control.h"

#include <gtest/gtest.h>

#include <cmath>

#include "scenarios/language/loader.h"

namespace rdmasim::congestion {
namespace {

using sim::kMicrosecond;

constexpr std::uint64_t kLine = 100'000 * kMbps;
// With these, the bandwidth-delay product is NSCC's reference of 150 KB.
constexpr sim::Time kBaseRtt = 12 * kMicrosecond;
constexpr std::uint32_t kMtu = 1000;

std::unique_ptr<Control> control_of(const std::string& name, const std::string& parameters = "") {
  const std::string network = "network: {congestion: " + name + ", " + name + ": {" + parameters + "}}";
  const Settings settings =
      scenarios::parse_scenario(network, "test.yaml").hosts[0].device.sending.congestion;
  return settings.algorithm->make(settings, {kLine, kBaseRtt, kMtu, true});
}

double gbps(Control& control, sim::Time now) {
  return static_cast<double>(control.rate(now)) / 1e9;
}

// Of the first cut: 1 - alpha / 2^gd.
constexpr double kFirstCut = 1 - 1023.0 / 2048;

TEST(Dcqcn, TheFirstCnpNearlyHalvesTheRate) {
  const auto dcqcn = control_of("dcqcn");
  EXPECT_EQ(dcqcn->rate(0), kLine);
  dcqcn->on_cnp(0);
  EXPECT_NEAR(gbps(*dcqcn, 0), 100 * kFirstCut, 1e-6);
}

TEST(Dcqcn, ACutWaitsForTheMonitorPeriod) {
  const auto dcqcn = control_of("dcqcn");
  dcqcn->on_cnp(0);
  dcqcn->on_cnp(kMicrosecond / 2);
  EXPECT_NEAR(gbps(*dcqcn, 4 * kMicrosecond - 1), 100 * kFirstCut, 1e-6);
  // One period with a CNP, and three without.
  const double g = 1019.0 / 1024;
  const double alpha = (1023.0 / 1024 * g + 1 - g) * g * g * g;
  EXPECT_NEAR(gbps(*dcqcn, 4 * kMicrosecond), 100 * kFirstCut * (1 - alpha / 2), 1e-4);
}

TEST(Dcqcn, AlphaDecaysWhileNoCnpComes) {
  const auto dcqcn = control_of("dcqcn");
  dcqcn->on_cnp(0);
  dcqcn->on_cnp(200 * kMicrosecond);
  const double alpha = 1023.0 / 1024 * std::pow(1019.0 / 1024, 200);
  EXPECT_NEAR(gbps(*dcqcn, 200 * kMicrosecond), 100 * kFirstCut * (1 - alpha / 2), 1e-3);
}

TEST(Dcqcn, RecoversHalfwayToItsTargetAndThenRaisesThat) {
  const auto dcqcn = control_of(
      "dcqcn",
      "rate_to_set_on_first_cnp: 40Gbps, rpg_ai_rate: 1Gbps, rpg_hai_rate: 8Gbps, rpg_byte_reset: 1000");
  dcqcn->on_cnp(0);
  double rate = 40 * kFirstCut;
  const auto expect_step_towards = [&](double target, sim::Time now) {
    rate = (rate + target) / 2;
    EXPECT_NEAR(gbps(*dcqcn, now), rate, 1e-6);
  };
  expect_step_towards(40, 300 * kMicrosecond);
  expect_step_towards(41, 600 * kMicrosecond);
  dcqcn->on_sent(601 * kMicrosecond, 64'000);
  expect_step_towards(42, 601 * kMicrosecond);
  dcqcn->on_sent(602 * kMicrosecond, 64'000);
  expect_step_towards(50, 602 * kMicrosecond);
  EXPECT_EQ(dcqcn->rate(sim::kMinute), kLine);
}

TEST(Dcqcn, ACutAfterAnIncreaseLowersTheTargetUnlessThatIsSwitchedOff) {
  for (const bool clamps : {true, false}) {
    const auto dcqcn =
        control_of("dcqcn", std::string("clamp_tgt_rate_after_time_inc: ") + (clamps ? "true" : "false"));
    dcqcn->on_cnp(0);
    const double before = gbps(*dcqcn, 300 * kMicrosecond);
    dcqcn->on_cnp(300 * kMicrosecond);
    const double after = gbps(*dcqcn, 300 * kMicrosecond);
    EXPECT_NEAR(gbps(*dcqcn, 600 * kMicrosecond), (after + (clamps ? before : 100)) / 2, 1e-6);
  }
}

TEST(Dcqcn, KeepsToItsBounds) {
  const auto dcqcn = control_of("dcqcn", "rpg_max_rate: 50Gbps, rpg_min_rate: 10Gbps, rpg_min_dec_fac: 90");
  EXPECT_EQ(gbps(*dcqcn, 0), 50);
  dcqcn->on_cnp(0);
  EXPECT_EQ(gbps(*dcqcn, 0), 45);
  for (sim::Time step = 1; step < 50; ++step) dcqcn->on_cnp(step * 4 * kMicrosecond);
  EXPECT_EQ(gbps(*dcqcn, 200 * kMicrosecond), 10);
}

TEST(Dcqcn, WithoutAByteCounterHyperIncreaseFollowsOneAdditiveStep) {
  const auto dcqcn = control_of(
      "dcqcn",
      "rate_to_set_on_first_cnp: 40Gbps, rpg_ai_rate: 1Gbps, rpg_hai_rate: 8Gbps, rpg_byte_reset: 0, "
      "rpg_threshold: 2");
  dcqcn->on_cnp(0);
  double rate = 40 * kFirstCut;
  sim::Time now = 0;
  for (const double target : {40, 40, 41, 49, 57}) {
    now += 300 * kMicrosecond;
    rate = (rate + target) / 2;
    EXPECT_NEAR(gbps(*dcqcn, now), rate, 1e-6) << target;
  }
}

TEST(Dcqcn, MarksWithinTheIntervalShareOneCnpAtItsEnd) {
  const auto dcqcn = control_of("dcqcn", "min_time_between_cnps: 50us");
  // In microseconds; -1 if the mark earns no CNP of its own.
  const auto cnp_for_mark_at = [&dcqcn](sim::Time microseconds) {
    const std::optional<Cnp> cnp = dcqcn->on_mark(microseconds * kMicrosecond);
    return cnp ? cnp->due / kMicrosecond : -1;
  };
  EXPECT_EQ(cnp_for_mark_at(0), 0);
  EXPECT_EQ(cnp_for_mark_at(10), 50);
  EXPECT_EQ(cnp_for_mark_at(49), -1);
  EXPECT_EQ(cnp_for_mark_at(51), 100);
  EXPECT_EQ(cnp_for_mark_at(170), 170);
}

TEST(Timely, FollowsThePapersThreeRanges) {
  const auto timely = control_of("timely", "alpha: 1000");
  const auto after = [&timely](sim::Time microseconds) {
    timely->on_round_trip(0, microseconds * kMicrosecond);
    return gbps(*timely, 0);
  };
  EXPECT_EQ(after(100), 100);
  // A gradient of 5 over min_rtt's 20.
  double rate = 100 * (1 - 0.8 * 5 / 20);
  EXPECT_NEAR(after(105), rate, 1e-6);
  rate *= 1 - 0.8 * (1 - 500.0 / 1000);
  EXPECT_NEAR(after(1000), rate, 1e-6);
  for (sim::Time falling = 400; falling > 395; --falling) EXPECT_NEAR(after(falling), rate += 0.1, 1e-6);
  EXPECT_NEAR(after(300), rate += 0.5, 1e-6);
  EXPECT_NEAR(after(10), rate += 0.1, 1e-6);
  EXPECT_NEAR(after(40), rate + 0.1, 1e-6);
}

}  // namespace
}  // namespace rdmasim::congestion
