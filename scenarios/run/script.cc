#include "scenarios/run/script.h"

#include <fmt/core.h>

#include "models/transport/segmentation.h"
#include "models/wire/cm_other_messages.h"
#include "models/wire/payload_fields.h"
#include "scenarios/run/host_state.h"

namespace rdmasim::scenarios {
namespace {

using wire::message_in;
using wire::PacketKind;
using Conversation = Script::Conversation;

void learn_from_mad(Conversation& talk, PacketKind kind, const wire::Mad& mad) {
  talk.transaction_id = wire::transaction_of(mad);
  if (kind == PacketKind::kCmReq) {
    const auto req = message_in<wire::Req>(mad);
    // A further connection gets an ID and a QP of its own.
    if (talk.ids.remote != 0 && talk.ids.remote != req.local_comm_id) {
      ++talk.ids.local;
      ++talk.local_qpn;
      talk.msn = 0;
    }
    talk.ids.remote = req.local_comm_id;
    talk.remote_qpn = req.local_qpn;
    talk.request_psn = req.starting_psn;
    talk.responder_resources = req.initiator_depth;
    talk.initiator_depth = req.responder_resources;
    talk.answering = wire::Answered::kReq;
    if (wire::is_mtu_code(req.path_mtu)) talk.path_mtu = wire::mtu_bytes(req.path_mtu);
  } else if (kind == PacketKind::kCmRep) {
    const auto rep = message_in<wire::Rep>(mad);
    // A repeated REP must not reset the PSN.
    if (talk.ids.remote != rep.ids.local) talk.request_psn = rep.starting_psn;
    talk.ids = {rep.ids.remote, rep.ids.local};
    talk.remote_qpn = rep.local_qpn;
    talk.answering = wire::Answered::kRep;
  } else if (kind == PacketKind::kCmSidrReq) {
    const auto req = message_in<wire::SidrReq>(mad);
    talk.ids.remote = req.request_id;
    talk.service_id = req.service_id;
  } else if (kind == PacketKind::kCmSidrRep) {
    const auto rep = message_in<wire::SidrRep>(mad);
    talk.remote_qpn = rep.qpn;
    talk.remote_qkey = rep.qkey;
  } else if (kind == PacketKind::kCmDreq || kind == PacketKind::kCmLap || kind == PacketKind::kCmRtu) {
    const auto theirs = message_in<wire::CommIds>(mad);
    talk.ids = {theirs.remote, theirs.local};
    talk.answering = wire::Answered::kOther;
  }
}

}  // namespace

Script::Script(World& world, fabric::NodeId host) : world_(world), host_(host), arrival_(world.queue) {
  if (world.scenario.hosts.size() == 2) usual_peer_ = 1 - host;
  if (!world.scenario.network.iwarp) {
    ports().on_packet([this](const wire::Packet& packet, fabric::NodeId from, std::uint64_t frame) {
      add_to_inbox(packet, from, frame, nullptr);
    });
    return;
  }
  world.backend.raw_streams(host).on_connection([this](fabric::NodeId from) {
    const std::shared_ptr<ScriptStream> stream = new_stream(from, false);
    const RawStreams::Arrival syn = world_.backend.raw_streams(host_).arriving();
    add_to_inbox(syn.segment, from, syn.frame, stream);
    return stream;
  });
}

void Script::add_to_inbox(const wire::Packet& packet, fabric::NodeId from, std::uint64_t frame,
                          std::shared_ptr<ScriptStream> stream) {
  inbox_.push_back({packet, wire::kind_of(packet), from, world_.queue.now(), frame, std::move(stream)});
  arrival_.notify();
}

std::shared_ptr<ScriptStream> Script::new_stream(fabric::NodeId peer, bool initiates) {
  return std::make_shared<ScriptStream>(
      initiates, [this, peer](ScriptStream& stream, const wire::StreamFrame& frame, std::uint8_t tcp_flag) {
        const RawStreams::Arrival last = world_.backend.raw_streams(host_).arriving();
        wire::Packet packet{
            .route = last.segment.route, .payload = frame.bytes, .tcp = last.segment.tcp, .tag = frame.tag};
        packet.tcp.flags |= tcp_flag;
        add_to_inbox(packet, peer, last.frame, stream.shared_from_this());
      });
}

Conversation& Script::conversation(fabric::NodeId peer) {
  const auto [entry, is_new] =
      conversations_.try_emplace(peer, Conversation{.path_mtu = path_mtu_between(world_, host_, peer)});
  Conversation& talk = entry->second;
  if (is_new && world_.scenario.conformance) {
    // A device remembers the IDs and QPs of the cases before, and would refuse them as stale.
    constexpr std::uint32_t kNumbers = 0xf00000;
    talk.ids.local = talk.local_qpn =
        0x10000 + static_cast<std::uint32_t>(world_.random(host_, "script").below(kNumbers));
  }
  return talk;
}

void Script::note_awaited(const Seen& seen, const Name& as) {
  if (!as.empty()) bound_[as.text] = seen;
  usual_peer_ = seen.from;
  Conversation& talk = conversation(seen.from);
  const wire::Packet& packet = seen.packet;
  const base::Payload data = seen.kind == PacketKind::kRdmapSend
                                 ? wire::segment_in(packet).value_or(wire::DdpSegment()).payload
                                 : packet.payload;
  if ((seen.kind == PacketKind::kRcSend || seen.kind == PacketKind::kRdmapSend) &&
      data.size() == wire::Advertisement::kSize)
    talk.advertised = wire::decode<wire::Advertisement>(data.bytes());
  if (seen.stream) {
    talk.stream = seen.stream;
    talk.stream->note_awaited(packet);
  } else if (wire::is_cm(seen.kind)) {
    learn_from_mad(talk, seen.kind, *wire::mad_of(packet));
  } else if (wire::is_sa(seen.kind)) {
    if (!wire::is_sa_response(seen.kind)) talk.sa_request = wire::mad_of(packet);
  } else if (seen.kind == PacketKind::kUdSend) {
    talk.remote_qpn = packet.deth.src_qp;
    talk.remote_qkey = packet.deth.qkey;
  } else if (!packet.info().is_response()) {
    talk.response_psn = packet.bth.psn;
    talk.read_left = seen.kind == PacketKind::kRcReadRequest ? packet.reth.dma_length : 0;
    if (packet.info().ends()) talk.msn = (talk.msn + 1) & wire::kPsnMask;
  }
}

void Script::note_sent(const wire::Packet& packet, PacketKind kind, fabric::NodeId to, const Name& as) {
  if (!as.empty()) bound_[as.text] = {packet, wire::kind_of(packet), host_};
  usual_peer_ = to;
  if (wire::is_stream(kind) || kind == PacketKind::kPfc) return;
  Conversation& talk = conversation(to);
  const std::optional<wire::Mad> mad = wire::mad_of(packet);
  if (mad && kind == PacketKind::kCmReq) {
    const auto req = message_in<wire::Req>(*mad);
    if (talk.ids.local != req.local_comm_id) talk.ids = {req.local_comm_id, 0};
    talk.local_qpn = req.local_qpn;
    if (wire::is_mtu_code(req.path_mtu)) talk.path_mtu = wire::mtu_bytes(req.path_mtu);
  } else if (mad && kind == PacketKind::kCmRep) {
    talk.ids.local = message_in<wire::Rep>(*mad).ids.local;
    talk.local_qpn = message_in<wire::Rep>(*mad).local_qpn;
  } else if (kind == PacketKind::kRcReadResponse) {
    talk.response_psn = (packet.bth.psn + 1) & wire::kPsnMask;
    talk.read_left -= std::min(talk.read_left, packet.payload_size());
  } else if (!wire::is_mad(kind) && !packet.info().is_response() && kind != PacketKind::kCnp) {
    const std::uint32_t count = kind == PacketKind::kRcReadRequest
                                    ? transport::packet_count(packet.reth.dma_length, talk.path_mtu)
                                    : 1;
    talk.request_psn = (packet.bth.psn + count) & wire::kPsnMask;
  }
}

StepResult Script::check_all(const std::vector<std::optional<Reference>>& references) const {
  for (const std::optional<Reference>& reference : references) {
    if (!reference) continue;
    const std::string packet = quoted(reference->packet.text);
    const auto found = bound_.find(reference->packet.text);
    if (found == bound_.end()) return failed(fmt::format("no packet is named {} yet", packet));
    const Seen& seen = found->second;
    const wire::Field* const field = wire::find_field(reference->field);
    const bool has_it = field != nullptr
                            ? field->get(seen.packet, seen.kind).has_value()
                            : wire::get_bytes(seen.packet, seen.kind, reference->field).has_value();
    if (!has_it) return failed(fmt::format("the packet named {} has no field {}", packet, reference->field));
  }
  return passed();
}

StepResult Script::check_references(const AwaitPacketStep& step) const {
  std::vector<std::optional<Reference>> references;
  for (const AwaitPacketStep::Range& range : step.fields) {
    if (range.min) references.push_back(range.min->reference);
    if (range.max) references.push_back(range.max->reference);
  }
  for (const GivenBytes& given : step.bytes) references.push_back(given.value.reference);
  return check_all(references);
}

StepResult Script::check_references(const SendPacketStep& step) const {
  std::vector<std::optional<Reference>> references;
  if (step.size) references.push_back(step.size->reference);
  for (const GivenBytes& given : step.bytes) references.push_back(given.value.reference);
  for (const SendPacketStep::Given& given : step.fields) references.push_back(given.value.reference);
  return check_all(references);
}

std::uint64_t Script::value_of(const ScriptNumber& number, std::uint64_t largest) const {
  if (!number.reference) return number.literal;
  const Reference& reference = *number.reference;
  const Seen& seen = bound_.at(reference.packet.text);
  const std::uint64_t value = wire::find_field(reference.field)->get(seen.packet, seen.kind).value();
  return (value + static_cast<std::uint64_t>(reference.plus)) & largest;
}

base::Bytes Script::value_of(const ScriptValue<base::Bytes>& bytes) const {
  if (!bytes.reference) return bytes.literal;
  const Seen& seen = bound_.at(bytes.reference->packet.text);
  return wire::get_bytes(seen.packet, seen.kind, bytes.reference->field).value();
}

}  // namespace rdmasim::scenarios
