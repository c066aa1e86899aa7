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

TEST(Dcqcn, InThePaperEachCnpCutsAtOnceAndThenRaisesAlpha) {
  const auto dcqcn = control_of("dcqcn", "dialect: paper, initial_alpha_value: 512");
  dcqcn->on_cnp(0);
  dcqcn->on_cnp(kMicrosecond);
  const double second_alpha = 0.5 * 255 / 256 + 1.0 / 256;
  const double rate = 75 * (1 - second_alpha / 2);
  EXPECT_NEAR(gbps(*dcqcn, kMicrosecond), rate, 1e-4);
  // Each cut sets the target, and the timer runs for 55 us.
  EXPECT_NEAR(gbps(*dcqcn, 56 * kMicrosecond), (rate + 75) / 2, 1e-4);
}

TEST(Dcqcn, InThePaperTheHyperStepGrows) {
  const auto dcqcn =
      control_of("dcqcn", "dialect: paper, rate_to_set_on_first_cnp: 10Gbps, rpg_byte_reset: 1");
  dcqcn->on_cnp(0);
  // Thirty increases by bytes: five recover, and the others add 40 Mb/s each. So do five by time.
  dcqcn->on_sent(0, 30 * 64);
  double target = 10 + 30 * 0.04;
  double rate = gbps(*dcqcn, 55 * kMicrosecond * 5);
  for (sim::Time stage = 1; stage <= 3; ++stage) {
    target += 0.2 * static_cast<double>(stage);
    rate = (rate + target) / 2;
    EXPECT_NEAR(gbps(*dcqcn, 55 * kMicrosecond * (5 + stage)), rate, 1e-6);
  }
}

TEST(Dcqcn, InHpccsSimulatorAnAckCarriesTheMarkAndTheCutWaitsForThePeriodsEnd) {
  const auto dcqcn = control_of("dcqcn", "dialect: hpcc");
  EXPECT_FALSE(dcqcn->on_mark(0));
  dcqcn->on_feedback(0, {.is_marked = true});
  EXPECT_EQ(dcqcn->rate(4 * kMicrosecond - 1), kLine);
  const double alpha = 1023.0 / 1024 * std::pow(255.0 / 256, 4);
  EXPECT_NEAR(gbps(*dcqcn, 4 * kMicrosecond), 100 * (1 - alpha / 2), 1e-4);
}

// One hop, with its times in the record's ticks.
wire::Telemetry record_of(std::uint32_t time, std::uint32_t busy, std::uint16_t queue) {
  return {.count = 1,
          .hops = {{{time & wire::HopRecord::kTickMask, busy & wire::HopRecord::kTickMask, queue}}}};
}

constexpr std::uint32_t kRoundInTicks = kBaseRtt / wire::HopRecord::kTick;

TEST(Hpcc, ScalesItsReferenceByTheLoadAndMovesItOnceARoundTrip) {
  const auto hpcc = control_of("hpcc");
  // The counters wrap between the first two records.
  std::uint32_t time = wire::HopRecord::kTickMask - 10;
  const auto ack = [&](std::uint64_t acknowledged, std::uint16_t queue) {
    const wire::Telemetry telemetry = record_of(time, time, queue);
    hpcc->on_feedback(0, {.acknowledged = acknowledged, .sent = acknowledged + 100, .telemetry = &telemetry});
    time += kRoundInTicks;
    return gbps(*hpcc, 0);
  };
  const double load = 1 + 500.0 * wire::HopRecord::kQueueTick / kBaseRtt;
  EXPECT_EQ(ack(1, 500), 100);
  // Of two readings of the queue the smaller counts.
  const double reference = 100 * 0.95 / load + 0.04;
  EXPECT_NEAR(ack(2, 900), reference, 1e-6);
  EXPECT_NEAR(ack(102, 500), reference, 1e-6);
  EXPECT_NEAR(ack(103, 0), reference * 0.95 + 0.04, 1e-6);
}

TEST(Dctcp, CutsOnceAWindowByTheMarkedShare) {
  const auto dctcp = control_of("dctcp");
  // Ten packets are always in flight.
  std::uint64_t acknowledged = 0;
  const auto ack = [&](int count, bool is_marked) {
    for (; count > 0; --count) {
      ++acknowledged;
      dctcp->on_feedback(
          0,
          {.bytes = kMtu, .acknowledged = acknowledged, .sent = acknowledged + 10, .is_marked = is_marked});
    }
    return gbps(*dctcp, 0);
  };
  EXPECT_EQ(ack(3, true), 50);
  // The round ends with the twelfth ACK, and adds a packet per round trip.
  const double rate = 50 + 8.0 * kMtu / 12'000;
  EXPECT_NEAR(ack(9, false), rate, 1e-6);
  const double alpha = 15.0 / 16 + 3.0 / 12 / 16;
  EXPECT_NEAR(ack(1, true), rate * (1 - alpha / 2), 1e-6);
}

constexpr Feedback kTrim{.kind = Feedback::Kind::kTrimmed, .bytes = kMtu};

TEST(Nscc, StartsAtItsCapAndLosesAPacketForEachTrim) {
  const auto nscc = control_of("nscc");
  EXPECT_EQ(nscc->window(), 225'000U);
  for (int i = 0; i < 25; ++i) nscc->on_feedback(kMicrosecond, kTrim);
  EXPECT_EQ(nscc->window(), 200'000U);
}

TEST(Nscc, AdaptsQuicklyToWhatAPeriodHasDelivered) {
  const auto nscc = control_of("nscc");
  nscc->on_feedback(kMicrosecond, kTrim);
  nscc->on_feedback(2 * kMicrosecond, {.bytes = 7000, .is_marked = true});
  // A period is the base round trip and the target of 9 us.
  nscc->on_feedback(22 * kMicrosecond, kTrim);
  EXPECT_EQ(nscc->window(), 223'000U);
  nscc->on_feedback(22 * kMicrosecond + 1,
                    {.kind = Feedback::Kind::kTrimmed, .bytes = kMtu, .in_flight = 50'000});
  EXPECT_EQ(nscc->window(), 7000U);
  nscc->on_feedback(23 * kMicrosecond, kTrim);
  EXPECT_EQ(nscc->window(), 7000U);
}

TEST(Nscc, GrowsByItsFairStepWhenDelayIsLongButUnmarked) {
  const auto nscc = control_of("nscc");
  for (int i = 0; i < 125; ++i) nscc->on_feedback(kMicrosecond, kTrim);
  // A whole window of 100 KB adds five packets.
  nscc->on_feedback(2 * kMicrosecond, {.bytes = 100'000, .round_trip = kBaseRtt + 10 * kMicrosecond});
  EXPECT_EQ(nscc->window(), 105'000U);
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
