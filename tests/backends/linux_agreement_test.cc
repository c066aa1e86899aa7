// Runs the exchanges that tests/captures holds, and compares our messages with Linux's.
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <vector>

#include "models/wire/cm_other_messages.h"
#include "models/wire/codec.h"
#include "models/wire/ip_cm.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/nvme_cm.h"
#include "models/wire/nvme_commands.h"
#include "tests/support/captures.h"
#include "tests/support/run.h"

namespace rdmasim::wire {
namespace {

using Packets = std::vector<Packet>;
using Fields = std::vector<NamedBits>;
using Names = std::set<std::string>;

// Random numbers, and those that name a device or one of its objects.
const Names kArbitrary = {"transaction_id", "local_comm_id",      "remote_comm_id", "request_id",
                          "local_guid",     "local_qpn",          "remote_qpn",     "starting_psn",
                          "source_port",    "primary_flow_label", "command_id",     "sgl_address",
                          "sgl_key"};

// That of the link; rxe gives none.
constexpr char kRate[] = "primary_packet_rate";

constexpr std::size_t kReqPrivateData = 24 + 140;

struct Recorder final : fabric::Tap {
  void sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) override {
    packets.push_back(sent.packet);
  }
  Packets packets;
};

// With the addresses and the MTU of the captures.
Packets simulated(const std::string& client, const std::string& server) {
  Recorder recorder;
  const std::string yaml = "network: {link_mtu: 1500}\nhosts:\n  client: {ip: 192.0.2.2, " + client +
                           "}\n  server: {ip: 192.0.2.1, " + server + "}\n";
  EXPECT_EQ(test::complaints(test::run(yaml, {}, {.taps = {&recorder}})), "");
  return recorder.packets;
}

Packets captured(const std::string& name) {
  Packets packets;
  for (const base::Bytes& frame : test::frames_in(name)) {
    const Parsed parsed = parse(LinkLayer::kEthernet, frame);
    if (parsed.error.empty()) packets.push_back(parsed.packet);
  }
  return packets;
}

template <class T>
Fields fields_at(std::size_t offset, Fields fields = {}) {
  for (NamedBits& field : integer_fields<T>()) {
    field.bits.offset += offset;
    fields.push_back(field);
  }
  return fields;
}

// Every bit must agree, reserved ones too, but for the arbitrary fields and those that `differing` names.
void expect_same(base::Bytes ours, const base::Bytes& theirs, const Fields& fields, const Names& differing) {
  ASSERT_EQ(ours.size(), theirs.size());
  for (const auto& [name, bits] : fields) {
    if (differing.contains(name)) {
      EXPECT_NE(read_bits(ours, bits), read_bits(theirs, bits)) << name << " need not be excepted";
    } else if (!kArbitrary.contains(name)) {
      EXPECT_EQ(read_bits(ours, bits), read_bits(theirs, bits)) << name;
    }
    write_bits(ours, bits, read_bits(theirs, bits));
  }
  for (std::size_t i = 0; i < ours.size(); ++i) EXPECT_EQ(ours[i], theirs[i]) << "byte " << i;
}

template <class Message>
Packet nth(const Packets& packets, std::size_t index = 0) {
  Packets matches;
  for (const Packet& packet : packets) {
    if (kind_of(packet) == kind_of(Message::kAttribute)) matches.push_back(packet);
  }
  return matches.at(index);
}

template <class Message>
void expect_same_mad(const Packet& ours, const Packet& theirs, const Fields& inner = {},
                     const Names& differing = {}) {
  SCOPED_TRACE(base::name_of(kPacketKinds, kind_of(theirs)));
  EXPECT_EQ(ours.route.source, theirs.route.source);
  EXPECT_EQ(ours.bth.pkey, theirs.bth.pkey);
  EXPECT_EQ(encode(ours.deth), encode(theirs.deth));
  expect_same(ours.payload.bytes(), theirs.payload.bytes(),
              fields_at<MadHeader>(0, fields_at<Message>(MadHeader::kSize, inner)), differing);
  // A REJ tells by an ID of 0 that it comes straight from REQ_RCVD.
  EXPECT_EQ(message_in<CommIds>(*mad_of(ours)).local == 0, message_in<CommIds>(*mad_of(theirs)).local == 0);
}

template <class Message>
void expect_same_first(const Packets& ours, const Packets& theirs, const Fields& inner = {}) {
  expect_same_mad<Message>(nth<Message>(ours), nth<Message>(theirs), inner);
}

TEST(AgreesWithLinux, OnConnectingAndDisconnecting) {
  const Packets ours = simulated(
      "steps: [connect: {to: server, port: 7174, initiator_depth: 1, responder_resources: 1}, "
      "disconnect]",
      "steps: [accept: {port: 7174, initiator_depth: 1, responder_resources: 1}]");
  const Packets theirs = captured("rxe-rping.pcap");
  expect_same_mad<Req>(nth<Req>(ours), nth<Req>(theirs), fields_at<IpCmHeader>(kReqPrivateData), {kRate});
  expect_same_first<Rep>(ours, theirs);
  expect_same_first<Rtu>(ours, theirs);
  expect_same_first<Dreq>(ours, theirs);
  expect_same_first<Drep>(ours, theirs);

  for (const Packets* packets : {&ours, &theirs}) {
    const Mad req = *mad_of(nth<Req>(*packets));
    EXPECT_EQ(transaction_of(req) & UINT32_MAX, __builtin_bswap32(message_in<Req>(req).local_comm_id));
    EXPECT_EQ(transaction_of(*mad_of(nth<Rep>(*packets))), transaction_of(req));
    EXPECT_EQ(transaction_of(*mad_of(nth<Rtu>(*packets))), transaction_of(req));
  }
}

TEST(AgreesWithLinux, OnAPortWithoutAListener) {
  expect_same_first<Rej>(simulated("steps: [connect: {to: server, port: 7471, expect: REJECTED}]", ""),
                         captured("rxe-no-listener.pcap"));
}

TEST(AgreesWithLinux, OnAnApplicationsReject) {
  expect_same_first<Rej>(simulated("steps: [connect: {to: server, port: 7471, expect: REJECTED}]",
                                   "steps: [reject: {port: 7471, private_data: go away}]"),
                         captured("rxe-reject.pcap"));
}

TEST(AgreesWithLinux, OnFindingADatagramService) {
  const Packets ours =
      simulated("steps: [sidr_query: {to: server, port: 7174}]", "steps: [sidr_listen: 7174]");
  const Packets theirs = captured("rxe-udaddy.pcap");
  expect_same_first<SidrReq>(ours, theirs, fields_at<IpCmHeader>(24 + 16));
  expect_same_first<SidrRep>(ours, theirs);
}

TEST(AgreesWithLinux, OnRefusingAnNvmeQueue) {
  const auto refused = [](const std::string& keys) {
    return nth<Rej>(simulated("steps: [nvme_connect: {to: server, " + keys + "}]", "nvme_target: {}"));
  };
  const Packets theirs = captured("rxe-nvme-reject.pcap");
  expect_same_mad<Rej>(refused("admin_queue_size: 33, expect: INVALID_HSQSIZE"), nth<Rej>(theirs, 1));
  expect_same_mad<Rej>(refused("recfmt: 1, expect: INVALID_RECFMT"), nth<Rej>(theirs, 2));
}

struct Exchange {
  base::Bytes command;
  base::Bytes response;
};

// The fabrics commands with their responses.
std::vector<Exchange> fabrics_exchanges(const Packets& packets) {
  std::vector<Exchange> exchanges;
  for (const Packet& packet : packets) {
    if (const auto command = nvme_command_in(packet); command && command->opcode == NvmeOpcode::kFabrics) {
      exchanges.push_back({packet.payload.slice(0, NvmeCommand::kSize).bytes()});
    } else if (nvme_response_in(packet) && !exchanges.empty() && exchanges.back().response.empty()) {
      exchanges.back().response = packet.payload.bytes();
    }
  }
  return exchanges;
}

struct NvmeAgreesWithLinux : testing::Test {
  // The capture starts with a discovery, which ends with its first DREP.
  NvmeAgreesWithLinux() {
    const auto is_drep = [](const Packet& packet) { return kind_of(packet) == PacketKind::kCmDrep; };
    theirs.erase(theirs.begin(), std::find_if(theirs.begin(), theirs.end(), is_drep) + 1);
  }

  Packets ours = simulated("steps: [nvme_connect: server, nvme_disconnect]", "nvme_target: {}");
  Packets theirs = captured("rxe-nvme.pcap");
};

// The read depths are the device's limit, which is 128 for rxe.
TEST_F(NvmeAgreesWithLinux, OnTheAdminAndTheIoQueuesHandshakes) {
  const Fields request =
      fields_at<NvmeRequest>(kReqPrivateData + IpCmHeader::kSize, fields_at<IpCmHeader>(kReqPrivateData));
  for (const std::size_t queue : {0U, 1U}) {
    SCOPED_TRACE(queue);
    expect_same_mad<Req>(nth<Req>(ours, queue), nth<Req>(theirs, queue), request,
                         {kRate, "responder_resources"});
    expect_same_mad<Rep>(nth<Rep>(ours, queue), nth<Rep>(theirs, queue), fields_at<NvmeReply>(24 + 36),
                         {"initiator_depth"});
  }
}

TEST_F(NvmeAgreesWithLinux, OnConnectsAndProperties) {
  const std::vector<Exchange> our = fabrics_exchanges(ours);
  std::vector<Exchange> their = fabrics_exchanges(theirs);
  ASSERT_EQ(their.size(), 10U);
  // Before it enables the controller, Linux also writes CC without the enable bit and reads CAP again.
  their.erase(their.begin() + 2, their.begin() + 4);
  ASSERT_EQ(our.size(), their.size());
  for (std::size_t i = 0; i < their.size(); ++i) {
    const auto command = decode<NvmeCommand>(their[i].command);
    SCOPED_TRACE(std::to_string(i) + ": " + nvme_command_name(command, NvmeQueueType::kUnknown));
    const bool is_connect = command.is(FabricsType::kConnect);
    const Fields arguments = is_connect ? fields_at<ConnectArguments>(40) : fields_at<PropertyArguments>(40);
    expect_same(our[i].command, their[i].command, fields_at<NvmeCommand>(0, arguments), {});
    // The head counts the commands that only Linux sends.
    const Names differing = is_connect || i < 2 ? Names() : Names{"sq_head"};
    expect_same(our[i].response, their[i].response, fields_at<NvmeResponse>(0), differing);
  }
}

}  // namespace
}  // namespace rdmasim::wire
