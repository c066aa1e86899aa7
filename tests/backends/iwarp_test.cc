#include <fmt/core.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "sim/random.h"
#include "tests/support/run.h"

namespace rdmasim::backends {
namespace {

struct MpaChoice {
  int revision = 2;
  bool crc = false;
  bool markers = false;
  bool peer_to_peer = false;
  unsigned rtr = 7;  // bits: write, read, send

  std::string yaml() const {
    return fmt::format("{{revision: {}, crc: {}, markers: {}, peer_to_peer: {}, rtr: [{}{}{}]}}", revision,
                       crc, markers, peer_to_peer, (rtr & 1) != 0 ? "write," : "",
                       (rtr & 2) != 0 ? "read," : "", (rtr & 4) != 0 ? "send" : "");
  }
};

// A revision 1 host has no RTR, and a client-server initiator offers none. A responder's own mode is never
// asked.
std::vector<MpaChoice> every_choice(bool of_initiator) {
  std::vector<MpaChoice> choices;
  for (const bool crc : {false, true}) {
    for (const bool markers : {false, true}) {
      choices.push_back({1, crc, markers});
      if (of_initiator) choices.push_back({2, crc, markers});
      for (unsigned rtr = 1; rtr <= 7; ++rtr) choices.push_back({2, crc, markers, of_initiator || crc, rtr});
    }
  }
  return choices;
}

// The first FPDU in each direction.
struct FirstFpdus final : fabric::Tap {
  void sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) override {
    if (wire::is_rdmap(sent.kind) && !of[sent.from]) of[sent.from] = sent.packet;
  }

  std::uint64_t field(std::size_t host, std::string_view name, std::uint64_t otherwise = UINT64_MAX) const {
    return wire::find_field(name)->get(of[host].value(), wire::kind_of(*of[host])).value_or(otherwise);
  }

  std::optional<wire::Packet> of[2];
};

std::string pairing(const MpaChoice& initiator, const MpaChoice& responder, const std::string& client,
                    const std::string& server) {
  return fmt::format(
      "network: {{transport: iwarp}}\nhosts:\n  client: {{mpa: {}, steps: [{}]}}\n  server: {{mpa: {}, "
      "steps: [{}]}}",
      initiator.yaml(), client, responder.yaml(), server);
}

void expect_transfer(const MpaChoice& initiator, const MpaChoice& responder) {
  FirstFpdus first;
  const scenarios::RunResult result =
      test::run(pairing(initiator, responder,
                        "connect: {to: server, port: 1, recv: {size: 600}}, send: {size: 600}, read: {size: "
                        "600, remote: server.buf}, poll: {count: 3}",
                        "mr: {name: buf, size: 600, fill: pattern}, accept: {port: 1, recv: {size: 600}}, "
                        "send: {size: 600}, poll: {count: 2}"),
                {}, {.taps = {&first}});
  ASSERT_EQ(test::complaints(result), "");
  ASSERT_EQ(result.metrics.bytes_delivered, 1800U);
  ASSERT_EQ(first.field(0, "fpduptr") == 0, responder.markers);
  ASSERT_EQ(first.field(1, "fpduptr") == 0, initiator.markers);
  for (const std::size_t host : {0U, 1U})
    ASSERT_EQ(first.field(host, "crc32c") != 0, initiator.crc || responder.crc);

  const unsigned common = initiator.peer_to_peer ? initiator.rtr & responder.rtr : 4;
  const std::uint64_t opcode = (common & 1) != 0 ? 0 : (common & 2) != 0 ? 1 : 3;
  ASSERT_EQ(first.field(0, "opcode"), opcode);
  ASSERT_EQ(first.field(0, opcode == 1 ? "read_size" : "size"), initiator.peer_to_peer ? 0U : 600U);
}

void expect_pairing(const MpaChoice& initiator, const MpaChoice& responder) {
  if (initiator.revision > responder.revision) {
    ASSERT_EQ(
        test::complaints(test::run(
            pairing(initiator, responder, "connect: {to: server, port: 1, expect: REJECTED}", "listen: 1") +
            "\nexpect: {count: {mpa.REP: 0, tcp.FIN: 2}}")),
        "");
  } else if (initiator.peer_to_peer && (initiator.rtr & responder.rtr) == 0) {
    ASSERT_EQ(test::complaints(test::run(
                  pairing(initiator, responder, "connect: {to: server, port: 1, expect: CONNECT_ERROR}",
                          "accept: {port: 1, expect: CONNECT_ERROR}") +
                  "\nexpect: {packets: [{packet: rdmap.TERMINATE, from: client, layer: 2, error_code: 7}]}")),
              "");
  } else {
    expect_transfer(initiator, responder);
  }
}

TEST(Iwarp, EveryPairingOfStartUpChoicesEndsAsTheRfcsSay) {
  for (const MpaChoice& initiator : every_choice(true)) {
    for (const MpaChoice& responder : every_choice(false)) {
      SCOPED_TRACE(initiator.yaml() + " to " + responder.yaml());
      ASSERT_NO_FATAL_FAILURE(expect_pairing(initiator, responder));
    }
  }
}

TEST(Iwarp, DataStaysIntactUnderLossReorderingAndResegmentation) {
  scenarios::Metrics total;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    sim::Random random(seed, "iwarp", "test");
    const auto draw = [&random](std::uint64_t bound) { return random.below(bound); };
    const std::uint64_t size = 1 + draw(20'000);
    const auto host = [&](std::string_view opening, std::string_view peer) {
      const MpaChoice mpa{2, draw(2) == 0, draw(2) == 0, draw(2) == 0};
      const std::uint64_t window = 2048 + draw(50'000);
      const std::uint64_t sequence = UINT32_MAX - draw(2 * size);
      return fmt::format(R"(
    mpa: {0}
    tcp: {{receive_window: {1}, initial_sequence: {2}}}
    steps:
      - mr: {{name: buf, size: {3}, fill: pattern}}
      - {4}, port: 1, initiator_depth: 2, recv: {{count: 3, size: {3}}}}}
      - repeat: {{times: 3, steps: [write: {{size: {3}, remote: {5}.buf}}, read: {{size: {3}, remote: {5}.buf}}, send: {{size: {3}, sges: 3}}]}}
      - poll: {{count: 12}})",
                         mpa.yaml(), window, sequence, size, opening, peer);
    };
    std::string yaml =
        fmt::format("seed: {}\nnetwork: {{transport: iwarp, link_mtu: {}}}", seed, 400 + draw(4000));
    yaml += "\ndefaults: {mpa: {timeout: 10min}}\nhosts:\n  a:" + host("connect: {to: b", "b");
    yaml += "\n  b:" + host("accept: {after: 0", "a") + "\nfaults:";
    for (const std::string_view fault :
         {"drop: {", "corrupt: {", "duplicate: {by: 5us, ", "delay: {by: 3us, ", "delay: {by: 300ms, "})
      yaml += fmt::format("\n  - {}probability: 0.0{}}}", fault, draw(6));
    yaml += fmt::format("\n  - split: {{probability: 0.3}}\n  - split: {{probability: 0.05, every: {}}}",
                        1 + draw(100));
    SCOPED_TRACE(yaml);
    const scenarios::RunResult result = test::run(yaml);
    ASSERT_EQ(test::complaints(result), "");
    ASSERT_EQ(result.metrics.bytes_delivered, 2 * 9 * size);
    total.drops += result.metrics.drops;
    total.retransmits += result.metrics.retransmits;
  }
  EXPECT_GT(total.drops, 1000U);
  EXPECT_GT(total.retransmits, 1000U);
}

struct Offence {
  std::string packet;  // a script's
  int layer = 0;
  int type = 0;
  int code = 0;
  int ulpdu_length = 0;  // of the Terminate: 18 + 4, then 2 + 14 or 18 of the segment, then 28 of a read
};

const Offence kOffences[] = {
    {"rdmap.WRITE, stag: 0x1234", 1, 1, 0, 38},
    {"rdmap.WRITE, stag: 0x100", 1, 1, 0, 38},
    {"rdmap.WRITE, remote: server.read_only", 1, 1, 0, 38},
    {"rdmap.WRITE, remote: server.buf, offset: 1000, size: 25", 1, 1, 1, 38},
    {"rdmap.WRITE, remote: server.foreign", 1, 1, 2, 38},
    {"rdmap.WRITE, remote: server.buf, tagged_offset: 0xfffffffffffffff0", 1, 1, 3, 38},
    {"rdmap.WRITE, remote: server.buf, ddp_version: 2", 1, 1, 4, 38},
    {"rdmap.SEND, queue: 3", 1, 2, 1, 42},
    {"rdmap.SEND, msn: 1", 1, 2, 3, 42},
    {"rdmap.SEND, msn: 3", 1, 2, 3, 42},
    {"rdmap.SEND, message_offset: 4", 1, 2, 4, 42},
    {"rdmap.SEND, size: 65", 1, 2, 5, 42},
    {"rdmap.SEND, ddp_version: 0", 1, 2, 6, 42},
    {"rdmap.SEND, rdmap_version: 2", 0, 2, 5, 42},
    {"rdmap.SEND, opcode: 9", 0, 2, 6, 42},
    {"rdmap.SEND, queue: 1", 0, 2, 6, 42},
    {"rdmap.SEND, invalidate_stag: 0x1234", 0, 1, 9, 42},
    {"rdmap.READ_RESP, size: 8", 0, 2, 6, 38},
    {"rdmap.READ_REQ, source_stag: 0x1234", 0, 1, 0, 70},
    {"rdmap.READ_REQ, remote: server.buf, size: 1025", 0, 1, 1, 70},
    {"rdmap.READ_REQ, remote: server.write_only", 0, 1, 2, 70},
    {"rdmap.READ_REQ, remote: server.foreign", 0, 1, 3, 70},
    {"rdmap.READ_REQ, remote: server.buf, source_offset: 0xfffffffffffffff0", 0, 1, 4, 70},
    {"rdmap.READ_REQ, data: short", 0, 2, 0xff, 42},
    {"rdmap.SEND, crc32c: 1", 2, 0, 2, 22},
    {"rdmap.SEND, ulpdu_length: 40", 2, 0, 2, 22},
    {"rdmap.WRITE, remote: server.buf, size: 600, fpduptr: 4", 2, 0, 3, 22},
};

TEST(Iwarp, EachOffenceGetsItsTerminateAndNothingAfterItIsDelivered) {
  for (const Offence& offence : kOffences) {
    SCOPED_TRACE(offence.packet);
    const scenarios::RunResult result = test::run(fmt::format(R"(
network: {{transport: iwarp}}
hosts:
  script:
    scripted: true
    steps:
      - send_packet: mpa.REQ
      - await_packet: mpa.REP
      - send_packet: {{packet: rdmap.SEND, size: 10}}
      - send_packet: {{packet: {}}}
      - send_packet: {{packet: rdmap.WRITE, remote: server.buf}}
      - send_packet: rdmap.SEND
      - await_packet: {{packet: rdmap.TERMINATE, next: true, layer: {}, error_type: {}, error_code: {}, ulpdu_length: {}}}
      - await_packet: {{packet: tcp.FIN, next: true}}
  server:
    mpa: {{markers: true}}
    steps:
      - mr: {{name: buf, size: 1KiB}}
      - mr: {{name: read_only, size: 1KiB, access: [remote_read]}}
      - mr: {{name: write_only, size: 1KiB, access: [remote_write]}}
      - mr: {{name: foreign, size: 1KiB, pd: other}}
      - accept: {{port: 7471, recv: {{count: 3, size: 64}}}}
      - wait: DISCONNECTED
      - query_qp: {{state: ERR}})",
                                                              offence.packet, offence.layer, offence.type,
                                                              offence.code, offence.ulpdu_length));
    EXPECT_EQ(test::complaints(result), "");
    EXPECT_EQ(result.metrics.bytes_delivered, 10U);
    EXPECT_EQ(result.completions.size(), 3U);
  }
}

TEST(Iwarp, ABadStartFrameGetsAClose) {
  for (const std::string_view change : {"mpa_key: MPA ID Rep Frame", "revision: 0", "revision: 3",
                                        "private_data_length: 513", "private_data_length: 2"}) {
    SCOPED_TRACE(change);
    EXPECT_EQ(test::complaints(test::run(fmt::format(R"(
network: {{transport: iwarp}}
hosts:
  script: {{scripted: true, steps: [send_packet: {{packet: mpa.REQ, {}}}, await_packet: {{packet: tcp.FIN, within: 1ms}}]}}
  server: {{steps: [listen: 7471]}}
expect: {{count: {{mpa.REP: 0}}, violations: [mpa.bad-start-frame]}})",
                                                     change))),
              "");
  }
}

TEST(Iwarp, AResponderWhoseFirstFpduIsBadResetsWithoutSendingOne) {
  EXPECT_EQ(test::complaints(test::run(R"(
network: {transport: iwarp}
hosts:
  client: {steps: [connect: {to: server, port: 1}, send: {size: 8}, wait: {event: DISCONNECTED, status: -104}]}
  server: {steps: [accept: {port: 1, recv: {size: 8}}, poll: {status: WR_FLUSH_ERR}]}
faults: [rewrite: {packet: rdmap.SEND, set: {crc32c: 0}}]
expect: {count: {rdmap.TERMINATE: 0, tcp.RST: 1}})")),
            "");
}

TEST(Iwarp, RequestsCompleteInOrderAndABadOneWaitsItsTurn) {
  EXPECT_EQ(test::complaints(test::run(R"(
network: {transport: iwarp}
hosts:
  client:
    steps:
      - connect: {to: server, port: 1}
      - read: {size: 100KiB, remote: server.buf}
      - write: {size: 8, remote: server.buf, signaled: false}
      - send: {size: 8, inline: true}
      - send: {size: 8, lkey: 0xbad}
      - send: {size: 8}
      - poll: {opcode: RDMA_READ}
      - poll: {opcode: SEND}
      - poll: {status: LOC_PROT_ERR}
      - poll: {status: WR_FLUSH_ERR}
  server: {steps: [mr: {name: buf, size: 100KiB}, accept: {port: 1, recv: {count: 3, size: 8}}]}
expect: {packets: [{packet: rdmap.TERMINATE, from: client, layer: 0, error_type: 0}], count: {rdmap.SEND: 1}})")),
            "");
}

TEST(Iwarp, PfcLosesNothingWithJumboFrames) {
  const scenarios::RunResult result = test::run(R"(
network: {transport: iwarp, link_mtu: 30000, buffer: 256KiB, topology: {star: {hosts: 9}}}
traffic: [{pattern: incast, senders: 8, to: h0, op: send, size: 1MB, count: 4, depth: 2}])");
  EXPECT_EQ(test::complaints(result), "");
  EXPECT_GT(result.metrics.pfc_pauses, 0U);
  EXPECT_EQ(result.metrics.drops, 0U);
  EXPECT_EQ(result.metrics.bytes_delivered, 32'000'000U);
}

TEST(Iwarp, EachPieceOfASplitSegmentTakesItsOwnTimeBehindASwitch) {
  const auto duration = [](const std::string& faults) {
    const test::Run result = test::run(R"(
network: {transport: iwarp, rate: 8Gbps, topology: {star: {hosts: 2}}}
traffic: [{pattern: flow, from: h0, to: h1, op: write, size: 1400}]
faults: )" + faults);
    EXPECT_EQ(test::complaints(result), "");
    return result.flows.at(0).duration;
  };
  // The whole segment holds the first link either way, and the last 20 bytes follow it in a frame of 98.
  // The first piece is 20 bytes shorter on the second link, so the write ends 78 byte times later.
  EXPECT_EQ(duration("[split: {packet: rdmap.WRITE, nth: 1, every: 1400}]") - duration("[]"),
            78 * sim::kNanosecond);
}

TEST(Iwarp, OneFlowFillsTheLink) {
  const scenarios::RunResult result = test::run(
      "network: {transport: iwarp}\ntraffic: [{pattern: flow, from: h0, to: h1, op: write, size: 20MB}]");
  // 1440 bytes of data in each 1538 on the wire.
  EXPECT_NEAR(static_cast<double>(result.metrics.goodput_kbps), 100e6 * 1440 / 1538, 0.5e6);
}

}  // namespace
}  // namespace rdmasim::backends
