#include <fmt/core.h>

#include <algorithm>

#include "models/nvme/link.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/payload_fields.h"
#include "scenarios/run/perform.h"
#include "scenarios/run/usual_packets.h"

namespace rdmasim::scenarios {
namespace {

using nvme::payload_of;

// What the CM has told, or else the number of the peer's latest QP.
std::uint32_t remote_qpn_of(HostState& host, fabric::NodeId peer) {
  const std::optional<std::uint32_t> learned = host.script().conversation(peer).remote_qpn;
  const HostQp* const latest = host.hosts[peer] ? host.hosts[peer]->latest_qp() : nullptr;
  return learned.value_or(latest != nullptr ? latest->qpn : 0);
}

PacketContext context_for(HostState& host, const SendPacketStep& step, fabric::NodeId to) {
  World& world = host.world;
  RawPorts& ports = host.script().ports();
  const std::uint8_t port = step.adapter_port;
  const std::uint8_t other_port = port == 1 ? 2 : 1;
  driver::AhAttr address = address_of(world, to, port);
  address.sl = step.sl.value_or(address.sl);
  return {host.script().conversation(to),  world.backend.address(host.id, port),
          world.backend.address(to, port), ports.route_for(address, port),
          ports.path_for(address, port),   ports.path_for(address_of(world, to, other_port), other_port),
          remote_qpn_of(host, to)};
}

// A send that names NVMe fields, and gives no data to find them in, starts as a blank capsule that has them.
void supply_capsule(wire::Packet& packet, const SendPacketStep& step) {
  const auto has_every_field = [&step](const wire::Packet& candidate) {
    return std::all_of(step.fields.begin(), step.fields.end(),
                       [&](const auto& given) { return given.field->get(candidate, step.kind).has_value(); });
  };
  if (step.kind != wire::PacketKind::kRcSend || step.data || has_every_field(packet)) return;
  const auto fabrics = [](wire::FabricsType type) {
    return payload_of(wire::NvmeCommand{.nsid = static_cast<std::uint32_t>(type)});
  };
  wire::Packet candidate = packet;
  for (const base::Payload& blank :
       {payload_of(wire::NvmeCommand{.opcode = wire::NvmeOpcode::kRead}),
        fabrics(wire::FabricsType::kConnect), fabrics(wire::FabricsType::kPropertyGet),
        payload_of(wire::NvmeResponse())}) {
    candidate.payload = blank;
    if (!has_every_field(candidate)) continue;
    packet = candidate;
    return;
  }
}

// The opcode decides which headers there are, so it goes first. The headers of a MAD or capsule decide what
// the rest of it means, so they go after it: the reverse of the fields' order, and the attribute last of all.
void set_fields(wire::Packet& packet, const Script& script, const SendPacketStep& step) {
  std::vector<SendPacketStep::Given> fields(step.fields.rbegin(), step.fields.rend());
  std::stable_partition(fields.begin(), fields.end(),
                        [](const auto& given) { return given.field->name() == "opcode"; });
  std::stable_partition(fields.begin(), fields.end(),
                        [](const auto& given) { return given.field->name() != "attribute_id"; });
  for (const auto& [field, value] : fields) {
    if (field->set(packet, script.value_of(value, field->mask()))) continue;
    throw StepFailure(
        fmt::format("the packet has no field {}, with opcode {:#x}", field->name(), packet.bth.opcode));
  }
}

}  // namespace

sim::Task<> perform(Strand& strand, const SendPacketStep& step) {
  HostState& host = strand.host;
  Script& script = host.script();
  const std::optional<fabric::NodeId> to = step.to ? step.to : script.usual_peer();
  if (!to) throw StepFailure("it needs the key 'to', since there is no earlier packet to go by");
  HostRegion remote;
  if (step.remote) remote = co_await await_region(strand, *step.remote);
  // A peer that starts at the same instant gets to listen, or to make its QP, first.
  co_await sim::Sleep(host.world.queue, 0);

  std::optional<std::uint32_t> size;
  if (step.size) size = static_cast<std::uint32_t>(script.value_of(*step.size, UINT32_MAX));
  if (size > wire::kLargestPathMtu && step.kind != wire::PacketKind::kRcReadRequest) {
    throw StepFailure(
        fmt::format("a packet holds at most {} bytes, but its size is {}", wire::kLargestPathMtu, *size));
  }
  const PacketContext context = context_for(host, step, *to);
  wire::Packet packet =
      wire::is_cm(step.kind) ? usual_mad(context, step.kind) : usual_transport_packet(context, step, size);
  if (remote.region != nullptr) {
    packet.reth.va = packet.atomic.va = remote.region->buffer().address() + step.offset;
    packet.reth.rkey = packet.atomic.rkey = remote.key;
  }
  for (const GivenBytes& given : step.bytes) {
    if (!wire::set_bytes(packet, given.field, script.value_of(given.value)))
      throw StepFailure("the value is too long for " + given.field);
  }
  supply_capsule(packet, step);
  set_fields(packet, script, step);
  if (wire::is_cm(step.kind) && size) {
    base::Bytes mad = packet.payload.bytes();
    mad.resize(*size);
    packet.payload = base::Payload::copy_of(mad);
  }
  script.note_sent(packet, step.kind, *to, step.as);
  script.ports().send(step.adapter_port, std::move(packet), step.forgery);
}

}  // namespace rdmasim::scenarios
