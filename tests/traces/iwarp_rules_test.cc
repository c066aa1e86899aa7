// A script plays the offender, and a rule binds it once the scenario expects that rule.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/support/run.h"

namespace rdmasim::traces {
namespace {

struct Case {
  std::string rule;
  std::string peer;  // a host's keys
  std::string guilty_steps;
  std::string innocent_steps;
};

const std::string kServer =
    "steps: [mr: {name: buf, size: 1MiB}, accept: {port: 7471, responder_resources: 1, recv: {count: 2, "
    "size: 64}, expect: any}]";
const std::string kClient =
    "steps: [connect: {to: script, port: 1, responder_resources: 2, recv: {size: 64}, expect: any}, send: "
    "{size: 8, expect: any}]";
const std::string kP2pClient = "mpa: {peer_to_peer: true}, " + kClient;

std::string initiating(const std::string& steps, const std::string& request = "") {
  return "send_packet: {packet: mpa.REQ, " + request + "}, await_packet: mpa.REP, " + steps;
}

std::string replying(const std::string& reply, const std::string& steps = "") {
  return "await_packet: mpa.REQ, send_packet: {packet: mpa.REP, " + reply + "}, " + steps;
}

std::vector<Case> cases() {
  const std::string read = "send_packet: {packet: rdmap.READ_REQ, remote: peer.buf}, ";
  const std::string send = "send_packet: rdmap.SEND, ";
  const std::string terminate = "send_packet: rdmap.TERMINATE, ";
  const std::string p2p = "peer_to_peer: true, rtr_write: true";
  return {
      {"mpa.bad-start-frame", kClient, replying("enhanced: false"), replying("rejected: true")},
      {"mpa.peer-to-peer-not-echoed", kClient, replying(p2p), replying("rtr_write: true")},
      {"mpa.peer-to-peer-not-echoed", kP2pClient,
       replying("rtr_write: false, rtr_read: false, rtr_send: false"),
       replying("rejected: true, peer_to_peer: false")},
      {"mpa.rtr-without-peer-to-peer", kServer, initiating("", "rtr_write: true"), initiating("", p2p)},
      {"ddp.short-segment", "mpa: {crc: false}, " + kServer,
       initiating("send_packet: {packet: tcp.DATA, data: {hex: '0002414300000000'}}", "crc: false"),
       initiating(send)},
      {"mpa.ord-exceeds-ird", kClient, replying("ord: 3"), replying("ord: 0x3fff")},
      {"mpa.rtr-not-negotiated", kServer,
       initiating("send_packet: {packet: rdmap.WRITE, remote: peer.buf}", p2p), initiating(terminate, p2p)},
      {"mpa.responder-sent-first", kClient, replying("", send),
       replying("", "await_packet: rdmap.SEND, " + send)},
      {"mpa.bad-crc", kServer, initiating("send_packet: {packet: rdmap.SEND, crc32c: 1}", "crc: false"),
       initiating(send, "crc: false")},
      {"mpa.bad-marker", "mpa: {markers: true}, " + kServer,
       initiating("send_packet: {packet: rdmap.SEND, fpduptr: 4}"),
       initiating("send_packet: {packet: rdmap.SEND, fpduptr: 3}")},
      {"ddp.msn-out-of-order", kServer, initiating(send + "send_packet: {packet: rdmap.SEND, msn: 1}"),
       initiating("send_packet: {packet: rdmap.SEND, part: first, size: 8}, send_packet: {packet: "
                  "rdmap.SEND, part: last, size: 8}, " +
                  read)},
      {"rdmap.malformed-terminate", kServer, initiating("send_packet: {packet: rdmap.TERMINATE, layer: 3}"),
       initiating("send_packet: {packet: rdmap.TERMINATE, error_code: 0xff}")},
      {"rdmap.malformed-terminate", kServer,
       initiating("send_packet: {packet: rdmap.TERMINATE, has_ddp_header: true}"), initiating(terminate)},
      {"rdmap.too-many-reads", kServer, initiating(read + read),
       initiating(read + "await_packet: rdmap.READ_RESP, " + read)},
      {"rdmap.sent-after-terminate", kServer, initiating(terminate + send), initiating(send + terminate)},
  };
}

scenarios::RunResult play(const Case& one, const std::string& steps) {
  return test::run(
      fmt::format("network: {{transport: iwarp}}\nhosts:\n  script: {{scripted: true, steps: [{}]}}\n  peer: "
                  "{{{}}}\nexpect: {{violations: [{}]}}",
                  steps, one.peer, one.rule));
}

TEST(IwarpRules, EachBlamesTheGuiltyAndNotTheNearlyGuilty) {
  for (const Case& one : cases()) {
    SCOPED_TRACE(one.rule + ": " + one.guilty_steps);
    const scenarios::RunResult guilty = play(one, one.guilty_steps);
    EXPECT_EQ(test::complaints(guilty), "");
    ASSERT_EQ(guilty.violations.size(), 1U);
    EXPECT_EQ(guilty.violations[0].by, 0U);
    const scenarios::RunResult innocent = play(one, one.innocent_steps);
    EXPECT_TRUE(innocent.violations.empty());
    EXPECT_EQ(innocent.failures.size(), 1U) << test::complaints(innocent);
  }
}

// Whatever is changed on the way, each end acts on what it received, and is judged by that.
TEST(IwarpRules, SoundHostsAreNeverBlamedForRewrittenFrames) {
  for (const wire::Field& field : wire::packet_fields()) {
    for (const auto& kind : wire::kPacketKinds) {
      if (!wire::is_stream(kind.value) || !field.occurs_in(kind.value) || !field.writable()) continue;
      for (const std::uint64_t value : {std::uint64_t{0}, field.largest()}) {
        const std::string shown =
            field.largest() == 1 ? (value == 0 ? "false" : "true") : std::to_string(value);
        const std::string fault =
            fmt::format("rewrite: {{packet: {}, nth: 1, set: {{{}: {}}}}}", kind.name, field.name(), shown);
        SCOPED_TRACE(fault);
        const scenarios::RunResult result = test::run(R"(
network: {transport: iwarp}
defaults: {mpa: {peer_to_peer: true, markers: true, rtr: [read]}}
hosts:
  client:
    steps:
      - connect: {to: server, port: 1, expect: any}
      - write: {size: 2000, remote: server.buf, expect: any}
      - read: {size: 2000, remote: server.buf, count: 2, expect: any}
      - send: {size: 8, count: 2, expect: any}
  server: {steps: [mr: {name: buf, size: 4KiB}, accept: {port: 1, recv: {size: 8}, expect: any}]}
faults: [)" + fault + "]");
        for (const auto& violation : result.violations)
          EXPECT_EQ(violation.rule, Rule::kDataNotAsSent) << violation.message;
      }
    }
  }
}

}  // namespace
}  // namespace rdmasim::traces
