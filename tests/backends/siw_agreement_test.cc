// Runs the exchanges of the siw captures in tests/captures, and compares our frames with Linux's.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "models/base/text.h"
#include "models/iwarp/mpa_framer.h"
#include "models/wire/codec.h"
#include "tests/support/captures.h"
#include "tests/support/run.h"
#include "traces/rules/stream_watcher.h"

namespace rdmasim::iwarp {
namespace {

using Frames = std::vector<ParsedFrame>;

// The frames of a connection, as its server saw them.
struct SeenByServer final : fabric::Tap {
  void sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) override { take(sent.packet); }

  void take(const wire::Packet& packet) {
    if (packet.route.source == wire::parse_ip("192.0.2.2")) {
      if (watcher)
        watcher->received(packet, [this](const ParsedFrame& frame) { from_client.push_back(frame); });
      return;
    }
    if (!watcher) watcher.emplace(packet.tcp);
    watcher->sent(packet, [this](const ParsedFrame& frame) { from_server.push_back(frame); });
  }

  std::optional<traces::StreamWatcher> watcher;
  Frames from_client;
  Frames from_server;
};

SeenByServer of_siw(const std::string& name) {
  SeenByServer seen;
  for (const base::Bytes& frame : test::frames_in(name)) {
    const wire::Parsed parsed = wire::parse(wire::LinkLayer::kEthernet, frame);
    EXPECT_EQ(parsed.error, "");
    seen.take(parsed.packet);
  }
  return seen;
}

// Linux's timestamp option leaves 1448 bytes of a segment.
SeenByServer of_ours(const std::string& client_steps, const std::string& server,
                     const std::string& expect = "{}") {
  SeenByServer seen;
  const std::string yaml = R"(
network: {transport: iwarp}
defaults: {mpa: {crc: false}, tcp: {mss: 1448}}
hosts:
  client:
    ip: 192.0.2.2
    steps:
      - connect: {to: server, port: 1, responder_resources: 4, initiator_depth: 2, private_data: sixteen bytes of, expect: any}
)" + client_steps + "\n  server: {ip: 192.0.2.1, " +
                           server + "}\nexpect: " + expect;
  EXPECT_EQ(test::complaints(test::run(yaml, {}, {.taps = {&seen}})), "");
  return seen;
}

// All but data, STags and addresses, which are arbitrary.
std::vector<std::string> outlines(const Frames& frames) {
  std::vector<std::string> lines;
  for (const ParsedFrame& frame : frames) {
    const std::size_t fixed = frame.start ? 24 : frame.segment->control.tagged ? 4 : 20;
    lines.push_back(base::to_hex(frame.bytes.slice(0, fixed).bytes()) + " of " +
                    std::to_string(frame.bytes.size()));
  }
  return lines;
}

const std::string kAccept =
    "accept: {port: 1, responder_resources: 2, initiator_depth: 3, private_data: sixteen bytes of";
const std::string kLikeSiw =
    "quirks: [rdmap.swapped-terminate-nibbles, rdmap.terminate-length-of-payload], steps: [" + kAccept + "}]";
const std::string kMalformed = "{violations: [rdmap.malformed-terminate]}";

TEST(SiwAgreement, TransfersAreCutAndNumberedAlike) {
  const SeenByServer siw = of_siw("siw-write-read.pcap");
  const SeenByServer ours =
      of_ours(R"(
      - write: {size: 3501, remote: server.buf}
      - read: {size: 3501, remote: server.buf}
      - send: {size: 2501}
      - write: {size: 0, remote: server.buf})",
              "steps: [mr: {name: buf, size: 4KiB}, " + kAccept + ", recv: {size: 4KiB}}]");
  ASSERT_EQ(siw.from_client.size(), 8U);
  EXPECT_EQ(outlines(ours.from_client), outlines(siw.from_client));
  EXPECT_EQ(outlines(ours.from_server), outlines(siw.from_server));
}

TEST(SiwAgreement, ARejectIsTheSameToTheByte) {
  const SeenByServer ours = of_ours(
      "", "steps: [reject: {port: 1, private_data: go away, responder_resources: 2, initiator_depth: 4}]");
  EXPECT_EQ(ours.from_server.at(0).bytes.bytes(), of_siw("siw-reject.pcap").from_server.at(0).bytes.bytes());
}

TEST(SiwAgreement, WithItsQuirksTerminatesAreTheSameToTheByte) {
  EXPECT_EQ(of_ours("      - send: {size: 64}", kLikeSiw, kMalformed).from_server.at(1).bytes.bytes(),
            of_siw("siw-no-recv.pcap").from_server.at(1).bytes.bytes());
  EXPECT_EQ(of_ours("      - write: {size: 64, rkey: 0xbad00, offset: 0x55c8867b5000}", kLikeSiw, kMalformed)
                .from_server.at(1)
                .bytes.bytes(),
            of_siw("siw-bad-rkey.pcap").from_server.at(1).bytes.bytes());
}

TEST(SiwAgreement, OurCrcIsTheOneThatSiwSent) {
  const ParsedFrame read = of_siw("siw-host-peer.pcap").from_server.at(1);
  MpaFramer framer;
  framer.begin_fpdus({.crc = true});
  EXPECT_EQ(framer.fpdu(read.segment.value()).bytes.bytes(), read.bytes.bytes());
}

}  // namespace
}  // namespace rdmasim::iwarp
