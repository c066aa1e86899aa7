#include <fmt/core.h>

#include "backends/wire/frame_link.h"
#include "backends/wire/gateway.h"
#include "models/base/environment_error.h"
#include "models/base/text.h"
#include "models/wire/arp.h"
#include "models/wire/crc.h"
#include "traces/describe.h"

namespace rdmasim::backends {
namespace {

using wire::ArpFrame;

constexpr wire::Mac kBroadcast = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
constexpr sim::Time kArpInterval = 250 * sim::kMillisecond;
constexpr std::chrono::milliseconds kInterruptCheckInterval(20);
// A peer that floods the model loses frames, as it would to a card.
constexpr std::size_t kMostFramesWaiting = 1 << 16;

std::uint32_t ipv4_of(const wire::Gid& address) {
  return static_cast<std::uint32_t>(wire::read_bits(address, wire::word(12)));
}

// The gateway replaces the fabric's MAC addresses with real ones, which the ICRC does not cover.
class RoceGateway final : public Gateway, private fabric::Endpoint, private fabric::Tap {
 public:
  explicit RoceGateway(Crossing& crossing)
      : crossing_(crossing),
        port_(crossing.around.fabric.port(crossing.peer, 1)),
        model_(crossing.around.fabric.directory().address(crossing.options.model, 1)) {
    const WireOptions& options = crossing.options;
    const auto receiver = [this](base::ByteView frame) { on_frame(frame); };
    link_ = options.interface.empty() ? open_frame_socket(crossing.io, options.frame_socket, receiver)
                                      : open_interface(crossing.io, options.interface, receiver);
    find_peer();
    port_.attach(*this);
    crossing.around.fabric.add_tap(*this);
  }

  std::string cure() const override {
    return "it answers ARP, so check that it has an RDMA device with RoCEv2 on that address, and that the "
           "program there is running";
  }

 private:
  struct Arrival {
    wire::Packet packet;
    std::optional<std::uint32_t> bad_icrc;
  };

  void send_arp(std::uint16_t operation, const wire::Mac& to) {
    link_->send(wire::encode(ArpFrame{.ethernet = {to, link_->mac(), ArpFrame::kEtherType},
                                      .operation = operation,
                                      .sender_mac = link_->mac(),
                                      .sender_ip = ipv4_of(model_.ip),
                                      .target_mac = peer_mac_.value_or(wire::Mac()),
                                      .target_ip = ipv4_of(crossing_.options.peer)}));
  }

  void find_peer() {
    sim::Time next_request = 0;
    while (!peer_mac_ && crossing_.clock.now() < crossing_.options.timeout && crossing_.keep_going()) {
      if (crossing_.clock.now() >= next_request) {
        next_request += kArpInterval;
        send_arp(ArpFrame::kRequest, kBroadcast);
      }
      crossing_.io.run_one_for(kInterruptCheckInterval);
    }
    if (peer_mac_) return;
    throw base::EnvironmentError(
        fmt::format("{} has not answered ARP in {}; check the address, and that it is on this link with no "
                    "router between",
                    wire::format_ip(crossing_.options.peer), base::format_time(crossing_.options.timeout)));
  }

  void on_arp(const ArpFrame& arp) {
    const bool is_between_us =
        arp.sender_ip == ipv4_of(crossing_.options.peer) && arp.target_ip == ipv4_of(model_.ip);
    const bool is_from_group = (arp.sender_mac[0] & 1) != 0;
    if (arp.kinds != ArpFrame::kEthernetAndIpv4 || !is_between_us || is_from_group) return;
    peer_mac_ = peer_mac_.value_or(arp.sender_mac);
    if (arp.operation == ArpFrame::kRequest) send_arp(ArpFrame::kReply, *peer_mac_);
  }

  void on_frame(base::ByteView frame) {
    if (frame.size() < ArpFrame::kSize) return;
    if (wire::decode<wire::EthernetHeader>(frame).type == ArpFrame::kEtherType)
      return on_arp(wire::decode<ArpFrame>(frame));
    wire::Parsed parsed = wire::parse(wire::LinkLayer::kEthernet, frame);
    wire::Route& route = parsed.packet.route;
    const bool is_roce = route.framing == wire::Framing::kRoceIpv4 && route.udp_source_port != 0;
    if (!is_roce || route.source != crossing_.options.peer || route.destination != model_.ip) return;
    crossing_.note_heard(parsed.error.empty());
    if (!parsed.error.empty() && parsed.error != wire::kBadIcrc) return note_defect(parsed.error);
    route.source_mac = port_.address().mac;
    route.destination_mac = model_.mac;
    const std::optional<std::uint32_t> icrc =
        parsed.error.empty() ? std::nullopt : std::optional(take_bad_icrc(frame, parsed.packet));
    if (arrivals_.size() < kMostFramesWaiting) arrivals_.push({std::move(parsed.packet), icrc});
    port_.wake();
  }

  // Returns the ICRC with which the frame goes on, for the model to discard and a capture to keep. Ethernet's
  // own CRC has been right, so the fault is the sender's.
  std::uint32_t take_bad_icrc(base::ByteView frame, const wire::Packet& packet) {
    constexpr std::size_t kIcrcSize = 4;
    const base::ByteView ip = frame.subspan(packet.route.ethernet_header_size());
    const base::ByteView covered =
        ip.first(std::min<std::size_t>(ip.size(), wire::decode<wire::Ipv4Header>(ip).total_length));
    const auto given = static_cast<std::uint32_t>(base::from_little_endian(covered.last(kIcrcSize)));
    const std::uint32_t expected =
        wire::icrc(packet.route.framing, covered.first(covered.size() - kIcrcSize));
    if (crossing_.bad_icrcs++ == 0) {
      crossing_.around.journal.violate(
          traces::Rule::kBadIcrc, crossing_.peer,
          fmt::format("its {} has a {}", base::name_of(wire::kPacketKinds, wire::kind_of(packet)),
                      traces::describe_bad_icrc(given, expected)));
    }
    // The model's frame may differ in bits that it does not keep, such as the pad, and must be as wrong.
    return wire::right_icrc(packet) ^ given ^ expected;
  }

  void note_defect(std::string_view defect) {
    if (has_warned_) return;
    has_warned_ = true;
    const Surroundings& around = crossing_.around;
    around.journal.result().warnings.push_back(
        {around.scenario.where, fmt::format("a frame from the peer was dropped: {}", defect)});
  }

  bool has_packet(fabric::LaneSet /*open*/) const override { return !arrivals_.empty(); }

  bool next_packet(fabric::LaneSet /*open*/, wire::Packet& packet) override {
    if (arrivals_.empty()) return false;
    Arrival next = arrivals_.pop();
    if (next.bad_icrc) port_.forge({.icrc = next.bad_icrc});
    packet = std::move(next.packet);
    return true;
  }

  // Frames are taken here and not in receive(), so that forged and corrupted ones go out as they are.
  bool follows_arrivals() const override { return true; }
  void arrived(const fabric::Cargo& cargo, fabric::NodeId node, sim::Time /*time*/) override {
    if (node != crossing_.peer || cargo.packet.is_pause() ||
        cargo.packet.route.destination != crossing_.options.peer)
      return;
    wire::Packet packet = cargo.packet;
    packet.route.source_mac = link_->mac();
    packet.route.destination_mac = *peer_mac_;
    wire::emit(packet, frame_, cargo.forgery_or_none());
    if (cargo.flipped_bit()) wire::flip_bit(frame_, *cargo.flipped_bit());
    if (const std::optional<std::string> objection = objection_to_frame(packet.route))
      return crossing_.note_withheld(*objection);
    link_->send(frame_);
    crossing_.note_sent();
  }

  // The check reads the frame's own bytes, since a peer that ignores the ICRC would act on a flipped bit.
  std::optional<std::string> objection_to_frame(const wire::Route& route) {
    constexpr std::size_t kUdpSize = 8;
    constexpr std::size_t kIcrcSize = 4;
    base::ByteView rest = base::ByteView(frame_).first(frame_.size() - kIcrcSize);
    rest = rest.subspan(route.ethernet_header_size() + wire::Ipv4Header::kSize + kUdpSize);
    const auto bth = wire::decode<wire::Bth>(rest);
    const wire::OpcodeInfo& info = wire::kOpcodes[bth.opcode];
    if (info.operation != wire::Operation::kSend || !info.starts()) return std::nullopt;
    const std::size_t headers = wire::Bth::kSize + wire::kExtensionHeaderBytes[bth.opcode];
    return crossing_.guard.objection_to(bth.dest_qp, rest.subspan(std::min(headers, rest.size())));
  }

  std::string_view receive(const wire::Packet& packet) override {
    if (wire::is_for_gsi(packet)) crossing_.around.referee.mad_received(crossing_.peer);
    return {};
  }

  void link_changed(bool /*up*/) override {}

  Crossing& crossing_;
  fabric::HostPort& port_;
  const fabric::PortAddress& model_;
  std::unique_ptr<FrameLink> link_;
  std::optional<wire::Mac> peer_mac_;
  sim::Fifo<Arrival> arrivals_;
  base::Bytes frame_;
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<Gateway> make_roce_gateway(Crossing& crossing) {
  return std::make_unique<RoceGateway>(crossing);
}

}  // namespace rdmasim::backends
