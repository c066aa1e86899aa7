// The models have no defect for these rules to find, so each test plants one. Most stop the clock early and
// then audit as if nothing were left to happen, which is how a lost timer would look.
#include <gmock/gmock.h>

#include <stdexcept>

#include "backends/sim/host.h"
#include "backends/sim/watchdog.h"
#include "scenarios/run/data_check.h"
#include "scenarios/run/execution.h"
#include "sim/timer.h"
#include "tests/support/run.h"

namespace rdmasim::backends {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using traces::Rule;

// A simulation whose clock and audit the test works by hand.
class OpenRun final : private scenarios::Backend {
 public:
  explicit OpenRun(const std::string& yaml)
      : scenario_(scenarios::parse_scenario("rules_only: true\n" + yaml, "test.yaml")),
        fabric_(zones_, scenario_.network, scenario_.faults, 1),
        journal_(queue_),
        data_check_(scenario_, journal_, {&zones_}),
        referee_(queue_, journal_),
        watchdog_(scenario_, queue_, journal_),
        around_{scenario_, 1, queue_, fabric_, journal_, referee_, timelines_, nullptr} {
    fabric_.add_tap(referee_);
    for (fabric::NodeId id = 0; id < scenario_.hosts.size(); ++id) hosts_.emplace_back(around_, id);
    execution_.emplace(scenario_, static_cast<Backend&>(*this), 1);
  }

  using Backend::queue;
  void run_until(sim::Time time) { queue_.run(time, UINT64_MAX); }
  scenarios::HostState& first_host() { return *execution_->host(0); }
  Watchdog& watchdog() { return watchdog_; }

  std::vector<Rule> broken() {
    std::vector<Rule> rules;
    for (const auto& violation : journal_.result().violations) rules.push_back(violation.rule);
    return rules;
  }

  std::vector<Rule> audit_at(sim::Time time) {
    run_until(time);
    execution_->audit_calls(true);
    execution_->audit_requests();
    for (Host& host : hosts_) host.audit_leaks(false);
    return broken();
  }

 private:
  sim::Task<> start() override {
    for (Host& host : hosts_) co_await host.bring_up();
  }
  scenarios::Application new_application(fabric::NodeId host, scenarios::Owner owner) override {
    return hosts_[host].new_application(owner);
  }
  scenarios::RawPorts& raw_ports(fabric::NodeId /*host*/) override { throw std::logic_error("no scripts"); }
  scenarios::RawStreams& raw_streams(fabric::NodeId /*host*/) override {
    throw std::logic_error("no scripts");
  }
  sim::Zones& zones() override { return zones_; }
  scenarios::Journal& journal(sim::ZoneId /*zone*/) override { return journal_; }
  scenarios::Verifier& verifier(sim::ZoneId /*zone*/) override { return data_check_; }
  base::HostMemory& memory(fabric::NodeId host) override { return hosts_[host].memory(); }
  const fabric::Directory& directory() override { return fabric_.directory(); }
  std::uint32_t port_mtu(fabric::NodeId host) override { return fabric_.port(host, 1).active_mtu(); }
  bool may_wait_for_ever(fabric::NodeId host, std::uint32_t qpn) override {
    return hosts_[host].may_wait_for_ever(qpn);
  }
  void power_off(fabric::NodeId host) override { hosts_[host].power_off(); }
  sim::Task<> power_on(fabric::NodeId host) override { return hosts_[host].power_on(); }

  scenarios::Scenario scenario_;
  sim::EventQueue queue_;
  sim::Zones zones_{queue_};
  fabric::Fabric fabric_;
  scenarios::Journal journal_;
  scenarios::DataCheck data_check_;
  Referee referee_;
  Watchdog watchdog_;
  std::vector<traces::Timeline*> timelines_;
  Surroundings around_;
  std::deque<Host> hosts_;
  std::optional<scenarios::Execution> execution_;
};

// Before any retry timer, and after them all.
constexpr sim::Time kTooEarly = 10 * sim::kMillisecond;
constexpr sim::Time kAtRest = 3600 * sim::kSecond;

std::string two_writes(const std::string& pair_keys = "") {
  return "hosts:\n  client: {steps: [pair: {with: server" + pair_keys +
         "}, write: {remote: server.buf, count: 2}]}\n"
         "  server: {steps: [mr: {name: buf, size: 4KiB}, pair: client]}\n";
}

TEST(Oracles, ARequestThatCompletesAgain) {
  OpenRun run(two_writes());
  ASSERT_THAT(run.audit_at(kTooEarly), IsEmpty());
  scenarios::HostState& client = run.first_host();
  const scenarios::HostRegion& region = client.hosts[1]->regions.at("buf");
  client.app().verbs.post_send(client.latest_qp()->qpn, {.wr_id = 1,
                                                         .opcode = transport::SendOpcode::kWrite,
                                                         .remote_addr = region.address,
                                                         .rkey = region.key});
  EXPECT_THAT(run.audit_at(kAtRest), ElementsAre(Rule::kCompletedTwice));
}

TEST(Oracles, ACompletionThatPassesAnother) {
  OpenRun run(two_writes());
  run.run_until(kTooEarly);
  scenarios::HostState& client = run.first_host();
  ASSERT_TRUE(client.app().verbs.poll_cq(client.latest_qp()->init.send_cq).value());
  EXPECT_THAT(run.audit_at(kAtRest), ElementsAre(Rule::kCompletedOutOfOrder));
}

TEST(Oracles, ARequestThatNeitherCompletesNorTimesOut) {
  const std::string loss = "faults: [drop: rc.WRITE]";
  EXPECT_THAT(OpenRun(two_writes() + loss).audit_at(kTooEarly), ElementsAre(Rule::kNeverCompleted));
  EXPECT_THAT(OpenRun(two_writes() + loss).audit_at(kAtRest), IsEmpty());
  // A timeout of 0 means none.
  EXPECT_THAT(OpenRun(two_writes(", timeout: 0") + loss).audit_at(kAtRest), IsEmpty());
}

TEST(Oracles, AConnectThatNeverReturnsButNotAnAcceptThatNobodyCalls) {
  constexpr const char* kLostRequests = R"(hosts:
  client: {steps: [connect: {to: server, port: 1}]}
  server: {steps: [accept: {port: 1}]}
faults: [drop: cm.REQ])";
  EXPECT_THAT(OpenRun(kLostRequests).audit_at(kTooEarly), ElementsAre(Rule::kNoOutcome));
  EXPECT_THAT(OpenRun(kLostRequests).audit_at(kAtRest), IsEmpty());
}

TEST(Oracles, AnIdThatNeverLeavesTimeWait) {
  constexpr const char* kGivesUpItsIds = R"(hosts:
  host: {steps: [nvme_connect: target, nvme_disconnect]}
  target: {nvme_target: {}})";
  EXPECT_THAT(OpenRun(kGivesUpItsIds).audit_at(kTooEarly), testing::Contains(Rule::kLeakedCmId));
  EXPECT_THAT(OpenRun(kGivesUpItsIds).audit_at(kAtRest), IsEmpty());
}

TEST(Oracles, AQpThatTheDriverDoesNotKnowOf) {
  EXPECT_THAT(OpenRun("hosts: {a: {steps: [qp, fw: {command: RST2INIT_QP, input_modifier: 0x999}]}, b: {}}")
                  .audit_at(kAtRest),
              ElementsAre(Rule::kLeakedQp));
  EXPECT_THAT(OpenRun("hosts: {a: {steps: [qp, modify_qp: {state: INIT}]}, b: {}}").audit_at(kAtRest),
              IsEmpty());
}

std::vector<Rule> broken_by_ticks(unsigned ticks) {
  OpenRun run(two_writes());
  run.run_until(kTooEarly);
  std::optional<sim::Timer> timer;
  timer.emplace(run.queue(), [&] {
    if (--ticks > 0) timer->set(run.queue().now() + sim::kSecond);
  });
  timer->set(sim::kSecond);
  run.watchdog().look_for_endless_timer();
  return run.broken();
}

TEST(Oracles, ATimerThatKeepsSettingItself) {
  EXPECT_THAT(broken_by_ticks(UINT32_MAX), ElementsAre(Rule::kLeakedTimer));
  EXPECT_THAT(broken_by_ticks(100), IsEmpty());
}

// With the quirk a NAK uses up no retry, so the peer can have the same write sent as often as it likes.
scenarios::RunResult run_with_naks(unsigned naks) {
  return test::run(R"(rules_only: true
params: {naks: 1}
hosts:
  client:
    quirks: [rc.go-back-0]
    steps: [connect: {to: server, port: 1}, write: {size: 8, rkey: 1}, poll]
  server:
    scripted: true
    steps:
      - await_packet: cm.REQ
      - send_packet: cm.REP
      - repeat:
          times: ${naks}
          steps:
            - await_packet: {packet: rc.WRITE, as: it}
            - send_packet: {packet: rc.NAK, syndrome: 0x60, psn: "${it.psn}"}
)",
                   {"naks=" + std::to_string(naks)});
}

TEST(Oracles, ARequestThatIsSentAgainAndAgain) {
  EXPECT_THAT(test::complaints(run_with_naks(400)), testing::HasSubstr("the same rc.WRITE 300 times"));
  EXPECT_EQ(test::complaints(run_with_naks(250)), "");
}

TEST(Oracles, AFailedAssertionIsAFindingOnlyUnderRulesOnly) {
  struct Defect final : fabric::Tap {
    void sent(const fabric::SentPacket& /*sent*/, std::string_view /*fault_note*/) override {
      sim::invariant(false, "planted");
    }
  } defect;
  EXPECT_THROW(test::run(two_writes(), {}, {.taps = {&defect}}), std::logic_error);
  const scenarios::RunResult result = test::run(two_writes(), {"rules_only=true"}, {.taps = {&defect}});
  ASSERT_EQ(result.violations.size(), 1U);
  EXPECT_EQ(result.violations[0].rule, Rule::kInternalError);
}

}  // namespace
}  // namespace rdmasim::backends
