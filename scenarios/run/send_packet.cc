#include <fmt/core.h>

#include <algorithm>

#include "models/nvme/encoding.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/payload_fields.h"
#include "scenarios/run/perform.h"
#include "scenarios/run/usual_packets.h"

namespace rdmasim::scenarios {
namespace {

using nvme::payload_of;
using wire::PacketKind;

// Returns the QPN that the CM gave, or else the number of the peer's latest QP.
std::uint32_t remote_qpn_of(HostState& host, fabric::NodeId peer) {
  const std::optional<std::uint32_t> learned = host.script().conversation(peer).remote_qpn;
  const HostQpPtr latest = host.hosts[peer] ? host.hosts[peer]->latest_qp() : nullptr;
  return learned.value_or(latest != nullptr ? latest->qpn : 0);
}

PacketContext context_for(HostState& host, const SendPacketStep& step, fabric::NodeId to) {
  World& world = host.world;
  RawPorts& ports = host.script().ports();
  const std::uint8_t port = step.adapter_port;
  const std::uint8_t other_port = port == 1 ? 2 : 1;
  verbs::AhAttr address = address_of(world, to, port);
  address.sl = step.sl.value_or(address.sl);
  return {host.script().conversation(to),  world.backend.address(host.id, port),
          world.backend.address(to, port), ports.route_for(address, port),
          ports.path_for(address, port),   ports.path_for(address_of(world, to, other_port), other_port),
          remote_qpn_of(host, to)};
}

// A send that names NVMe fields, and gives no data to find them in, starts as a blank capsule that has them.
void supply_capsule(wire::Packet& packet, const SendPacketStep& step,
                    const std::function<wire::Packet(const base::Payload&)>& holding) {
  const auto has_every_field = [&step](const wire::Packet& candidate) {
    return std::all_of(step.fields.begin(), step.fields.end(),
                       [&](const auto& given) { return given.field->get(candidate, step.kind).has_value(); });
  };
  const bool is_send = step.kind == PacketKind::kRcSend || step.kind == PacketKind::kRdmapSend;
  if (!is_send || step.data || has_every_field(packet)) return;
  const auto fabrics = [](wire::FabricsType type) {
    return payload_of(wire::NvmeCommand{.nsid = static_cast<std::uint32_t>(type)});
  };
  for (const base::Payload& blank :
       {payload_of(wire::NvmeCommand{.opcode = wire::NvmeOpcode::kRead}),
        fabrics(wire::FabricsType::kConnect), fabrics(wire::FabricsType::kPropertyGet),
        payload_of(wire::NvmeResponse())}) {
    if (!has_every_field(holding(blank))) continue;
    packet = holding(blank);
    return;
  }
}

// Fields that decide which other fields exist are set first. Fields that would hide others, or that setting
// others would undo, are set last.
std::ptrdiff_t rank_of(const SendPacketStep::Given& given) {
  constexpr std::string_view kOrder[] = {"opcode",  "rejected", "",         "attribute_id",
                                         "tagged",  "enhanced", "revision", "ulpdu_length",
                                         "fpduptr", "crc32c"};
  const auto* named = std::find(std::begin(kOrder), std::end(kOrder), given.field->name());
  if (named == std::end(kOrder)) named = std::find(std::begin(kOrder), std::end(kOrder), "");
  return named - std::begin(kOrder);
}

StepResult set_fields(wire::Packet& packet, const Script& script, const SendPacketStep& step) {
  // The order is reversed, since the header of a MAD or capsule decides what the rest of it means.
  std::vector<SendPacketStep::Given> fields(step.fields.rbegin(), step.fields.rend());
  std::stable_sort(fields.begin(), fields.end(),
                   [](const auto& a, const auto& b) { return rank_of(a) < rank_of(b); });
  for (const auto& [field, value] : fields) {
    if (field->set(packet, script.value_of(value, field->mask()))) continue;
    const std::string why =
        wire::is_stream(step.kind) ? "as it is framed" : fmt::format("with opcode {:#x}", packet.bth.opcode);
    return failed(fmt::format("the packet has no field {}, {}", field->name(), why));
  }
  return passed();
}

StepResult set_bytes_fields(wire::Packet& packet, const Script& script, const SendPacketStep& step) {
  for (const GivenBytes& given : step.bytes) {
    if (!wire::set_bytes(packet, given.field, script.value_of(given.value)))
      return failed("the value is too long for " + given.field);
  }
  return passed();
}

// A step with its names and references resolved.
struct Sending {
  HostState& host;
  const SendPacketStep& step;
  fabric::NodeId to = 0;
  std::optional<std::uint32_t> size;
  std::optional<wire::TaggedPlace> remote;
};

StepResult send_on_port(const Sending& sending) {
  const auto& [host, step, to, size, remote] = sending;
  Script& script = host.script();
  const PacketContext context = context_for(host, step, to);
  wire::Packet packet = wire::is_cm(step.kind) ? usual_mad(context, step.kind)
                        : wire::is_sa(step.kind)
                            ? usual_sa_mad(context, step.kind, host.world.backend.directory(),
                                           host.world.scenario.network.topology)
                            : usual_transport_packet(context, step, size);
  // The service ID decides where a request's private data starts.
  for (const auto& [field, value] : step.fields) {
    if (field->name() == "service_id") field->set(packet, script.value_of(value, field->mask()));
  }
  if (remote) {
    packet.reth.va = packet.atomic.va = remote->offset;
    packet.reth.rkey = packet.atomic.rkey = remote->stag;
  }
  if (StepResult result = set_bytes_fields(packet, script, step); !result.ok()) return result;
  supply_capsule(packet, step, [plain = packet](const base::Payload& capsule) {
    wire::Packet holder = plain;
    holder.payload = capsule;
    return holder;
  });
  if (StepResult result = set_fields(packet, script, step); !result.ok()) return result;
  if (wire::is_mad(step.kind) && size) {
    base::Bytes mad = packet.payload.bytes();
    mad.resize(*size);
    packet.payload = base::Payload::copy_of(mad);
  }
  script.note_sent(packet, step.kind, to, step.as);
  script.ports().send(step.adapter_port, std::move(packet), step.forgery);
  return passed();
}

StepResult send_on_stream(const Sending& sending) {
  const auto& [host, step, to, size, remote] = sending;
  Script& script = host.script();
  std::shared_ptr<ScriptStream>& stream = script.conversation(to).stream;
  const bool awaits_request = stream && stream->initiates() && !stream->has_sent_start_frame();
  const bool opens =
      step.kind == PacketKind::kTcpSyn || (step.kind == PacketKind::kMpaReq && !awaits_request);
  if (opens) stream = script.new_stream(to, true);
  if (!stream) return failed("there is no connection: send mpa.REQ or tcp.SYN first, or await one");

  wire::Packet packet = usual_stream_packet(script, *stream, step, size, remote);
  if (StepResult result = set_bytes_fields(packet, script, step); !result.ok()) return result;
  supply_capsule(packet, step, [&](const base::Payload& capsule) {
    return usual_stream_packet(script, *stream, sending.step, {}, {}, &capsule);
  });
  if (StepResult result = set_fields(packet, script, step); !result.ok()) return result;
  script.note_sent(packet, step.kind, to, step.as);
  World& world = host.world;
  if (opens) {
    world.backend.raw_streams(host.id).connect(stream, world.backend.address(to, step.adapter_port),
                                               packet.tcp.destination_port,
                                               step.sl.value_or(world.scenario.path.sl));
  }
  if (step.kind == PacketKind::kTcpFin) stream->close(iwarp::Intent::kFinish);
  if (step.kind == PacketKind::kTcpRst) stream->close(iwarp::Intent::kReset);
  if (!packet.payload.empty()) stream->send(packet);
  return passed();
}

}  // namespace

StepTask perform(Strand& strand, const SendPacketStep& step) {
  HostState& host = strand.host;
  Script& script = host.script();
  std::optional<fabric::NodeId> to = step.to ? step.to : script.usual_peer();
  // A pause goes no further than the other end of the link, so any host will do.
  if (!to && step.kind == PacketKind::kPfc) to = host.id == 0 ? 1 : 0;
  if (!to) co_return failed("it needs the key 'to', since there is no earlier packet to go by");
  HostRegion remote;
  if (step.remote) remote = co_await await_region(strand, *step.remote);
  // A peer that starts at the same instant gets to listen, or to make its QP, first.
  co_await sim::Sleep(host.world.queue, 0);

  StepResult references = script.check_references(step);
  if (!references.ok()) co_return references;
  std::optional<std::uint32_t> size;
  if (step.size) size = static_cast<std::uint32_t>(script.value_of(*step.size, UINT32_MAX));
  if (size > wire::kLargestPathMtu && step.kind != PacketKind::kRcReadRequest &&
      step.kind != PacketKind::kRdmapReadRequest) {
    co_return failed(
        fmt::format("a packet holds at most {} bytes, but its size is {}", wire::kLargestPathMtu, *size));
  }
  Sending sending{host, step, *to, size};
  if (remote.region != nullptr) sending.remote = {remote.key, remote.address + step.offset};
  if (step.uses_advertised) {
    const std::optional<wire::Advertisement> offer = script.conversation(*to).advertised;
    if (!offer) co_return failed("no Send of 16 bytes has been awaited, so no buffer is advertised");
    sending.remote = {offer->key, offer->address + step.offset};
  }
  co_return wire::is_stream(step.kind) ? send_on_stream(sending) : send_on_port(sending);
}

}  // namespace rdmasim::scenarios
