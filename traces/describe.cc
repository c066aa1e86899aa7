#include "traces/describe.h"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "models/base/text.h"
#include "models/transport/timers.h"
#include "models/wire/cm_other_messages.h"
#include "models/wire/fields.h"
#include "models/wire/ip_cm.h"
#include "models/wire/memory_placement.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/nvme_cm.h"
#include "traces/describe_administration.h"
#include "traces/describe_stream.h"
#include "traces/field_text.h"

namespace rdmasim::traces {
namespace {

using wire::PacketKind;

// The fields are listed in the order they are shown. A packet shows only those that it has.
constexpr base::Named<Style> kTransportFields[] = {{Style::kHex, "dest_qp"},
                                                   {Style::kHex, "psn"},
                                                   {Style::kDecimal, "size"},
                                                   {Style::kHex, "va"},
                                                   {Style::kHex, "rkey"},
                                                   {Style::kDecimal, "dma_length"},
                                                   {Style::kDecimal, "swap_add"},
                                                   {Style::kDecimal, "compare"},
                                                   {Style::kDecimal, "original"},
                                                   {Style::kHex, "imm"},
                                                   {Style::kHex, "invalidate_rkey"},
                                                   {Style::kHex, "src_qp"},
                                                   {Style::kHex, "qkey"},
                                                   {Style::kDecimal, "priority"},
                                                   {Style::kDecimal, "quanta"},
                                                   {Style::kFlag, "solicited"},
                                                   {Style::kFlag, "ack_req"}};

constexpr base::Named<Style> kCmFields[] = {
    {Style::kDecimal, "reason"},          {Style::kDecimal, "status"},
    {Style::kDecimal, "service_timeout"}, {Style::kHex, "local_qpn"},
    {Style::kHex, "remote_qpn"},          {Style::kHex, "starting_psn"},
    {Style::kDecimal, "initiator_depth"}, {Style::kDecimal, "responder_resources"}};

// Only rdma_cm's service IDs end in a port.
std::string describe_service(const wire::Packet& packet, PacketKind kind) {
  if (kind != PacketKind::kCmReq && kind != PacketKind::kCmSidrReq) return {};
  const std::uint64_t service = *wire::find_field("service_id")->get(packet, kind);
  return wire::is_ip_service(service) ? fmt::format(" port={}", service & 0xffff)
                                      : fmt::format(" service_id={:#x}", service);
}

std::string explain_rej(const wire::Rej& rej) {
  const auto nvme = wire::decode<wire::NvmeReject>(rej.private_data);
  const bool looks_like_nvme = rej.reason == wire::RejectReason::kConsumer && nvme.recfmt == 0 &&
                               base::has_name(wire::kNvmeRefusals, nvme.status);
  if (looks_like_nvme)
    return fmt::format(" (NVMe status {})", base::name_of(wire::kNvmeRefusals, nvme.status));
  return fmt::format(" ({})", base::name_of(wire::kRejectReasons, rej.reason));
}

std::string explain_cm_message(const wire::Packet& packet, PacketKind kind) {
  const wire::Mad mad = *wire::mad_of(packet);
  const auto header = wire::decode<wire::MadHeader>(mad);
  if (!header.is_cm_message()) {
    return fmt::format(" method={:#x} class_version={} mad_status={:#x}", header.method, header.class_version,
                       header.status);
  }
  switch (kind) {
    case PacketKind::kCmReq: {
      const auto req = wire::message_in<wire::Req>(mad);
      const bool is_nvme = req.service_id == service_id_of(wire::PortSpace::kTcp, wire::kNvmePort);
      return (is_nvme ? describe_nvme_request(packet, kind) : "") +
             (req.has_alternate() ? " (with an alternate path)" : "");
    }
    case PacketKind::kCmMra: {
      constexpr std::string_view kAnswered[] = {"REQ", "REP", "LAP", "unknown message"};
      return fmt::format(" (for the {})",
                         kAnswered[static_cast<std::size_t>(wire::message_in<wire::Mra>(mad).answered)]);
    }
    case PacketKind::kCmRej: return explain_rej(wire::message_in<wire::Rej>(mad));
    case PacketKind::kCmApr:
      return fmt::format(" ({})", base::name_of(wire::kAprStatuses, wire::message_in<wire::Apr>(mad).status));
    case PacketKind::kCmSidrRep:
      return fmt::format(" ({})",
                         base::name_of(wire::kSidrStatuses, wire::message_in<wire::SidrRep>(mad).status));
    case PacketKind::kCmLap: {
      const wire::CmPath path = wire::message_in<wire::Lap>(mad).path;
      return fmt::format(" alternate_local_lid={} alternate_remote_lid={}", path.local_lid, path.remote_lid);
    }
    default: return {};
  }
}

std::string nak_meaning(const wire::Aeth& aeth) {
  if (aeth.is_rnr_nak()) return "wait " + base::format_time(transport::rnr_wait(aeth.syndrome));
  return std::string(base::name_of(wire::kNaks, aeth.syndrome));
}

std::string describe_sack(const wire::Packet& ack) {
  const wire::Sack& sack = ack.own->sack;
  std::string text =
      fmt::format(" {}={:#x}", ack.bth.has(wire::kTrimmed) ? "trimmed" : "answers", sack.answered_psn);
  const char* separator = " sack=";
  for (unsigned bit = 0; bit < wire::Sack::kBits && sack.bitmap >> bit != 0;) {
    bit += static_cast<unsigned>(std::countr_zero(sack.bitmap >> bit));
    const auto length = static_cast<unsigned>(std::countr_one(sack.bitmap >> bit));
    text += fmt::format("{}{:#x}", std::exchange(separator, ","), (sack.first_psn + bit) & wire::kPsnMask);
    bit += length;
    if (length > 1) text += fmt::format("-{:#x}", (sack.first_psn + bit - 1) & wire::kPsnMask);
  }
  return text;
}

std::string describe_telemetry(const wire::Telemetry& telemetry) {
  using wire::HopRecord;
  std::string text = fmt::format(" hops={}", telemetry.count);
  for (const HopRecord& hop : telemetry.records()) {
    text += fmt::format(" [at {}, busy {}, queue {}]", base::format_time(hop.time * HopRecord::kTick),
                        base::format_time(hop.busy * HopRecord::kTick),
                        base::format_time(hop.queue * HopRecord::kQueueTick));
  }
  return text;
}

std::string describe_own_headers(const wire::Packet& packet) {
  std::string text = packet.is_trimmed() ? " trimmed" : "";
  if (packet.bth.has(wire::kPlacement))
    text +=
        fmt::format(" va={:#x} rkey={:#x} left={}", packet.reth.va, packet.reth.rkey, packet.reth.dma_length);
  if (packet.bth.has(wire::kSack)) text += describe_sack(packet);
  if (packet.bth.has(wire::kTelemetry)) text += describe_telemetry(packet.own->telemetry);
  return text;
}

}  // namespace

std::string describe_packet(const wire::Packet& packet, PacketKind kind) {
  const std::optional<wire::PlacementRequest> placement = wire::placement_request_in(packet);
  std::string text(placement ? placement->name : base::name_of(wire::kPacketKinds, kind));
  if (wire::is_stream(kind)) return text + describe_segment(packet, kind);
  if (wire::is_sa(kind)) return text + describe_administration(packet, kind);
  if (wire::is_cm(kind))
    return text + describe_service(packet, kind) + describe_fields(kCmFields, packet, kind) +
           explain_cm_message(packet, kind);
  const wire::Part part = packet.info().part;
  if (!packet.is_pause() && part != wire::Part::kOnly)
    text += fmt::format(" {}", base::name_of(wire::kParts, part));
  text += describe_fields(kTransportFields, packet, kind);
  const wire::Route& route = packet.route;
  if (placement) {
    const wire::Reth& target = placement->target;
    text += fmt::format(" va={:#x} rkey={:#x} dma_length={}", target.va, target.rkey, target.dma_length);
  }
  if (kind == PacketKind::kUnknown && !placement) text += fmt::format(" opcode={:#04x}", packet.bth.opcode);
  if (route.is_infiniband()) text += fmt::format(" dlid={}", route.dlid);
  if (route.sl != 0) text += fmt::format(" sl={}", route.sl);
  if (!packet.is_pause() && !packet.bth.mig_req) text += " mig_req=0";

  if (kind == PacketKind::kRcAck) text += fmt::format(" msn={}", packet.aeth.msn);
  if (kind == PacketKind::kRcAck && (packet.bth.congestion & wire::Bth::kBecn) != 0) text += " becn";
  if (!packet.is_pause()) text += describe_own_headers(packet);
  if (kind == PacketKind::kRcNak || kind == PacketKind::kRcRnrNak) {
    text += fmt::format(" syndrome={:#x} ({})", packet.aeth.syndrome, nak_meaning(packet.aeth));
  }
  return text;
}

PacketDescriber::QueueKey PacketDescriber::key_of(const fabric::SentPacket& sent) {
  const wire::Packet& packet = sent.packet;
  return {sent.from, sent.to, packet.route.is_tcp() ? packet.tcp.source_port : packet.bth.dest_qp};
}

void PacketDescriber::note(const fabric::SentPacket& sent) {
  if (sent.kind != PacketKind::kRcSend && sent.kind != PacketKind::kRdmapSend) return;
  const std::optional<wire::NvmeCommand> command = wire::nvme_command_in(sent.packet);
  if (!command) return;
  has_seen_nvme_ = true;
  if (command->is(wire::FabricsType::kConnect))
    queues_[key_of(sent)] = wire::type_of_queue(wire::decode<wire::ConnectArguments>(command->arguments).qid);
}

wire::NvmeQueueType PacketDescriber::queue_of(const fabric::SentPacket& sent) const {
  const auto known = queues_.find(key_of(sent));
  return known == queues_.end() ? wire::NvmeQueueType::kUnknown : known->second;
}

std::string PacketDescriber::describe(const fabric::SentPacket& sent) const {
  std::string text = describe_packet(sent.packet, sent.kind);
  if (has_seen_nvme_) text += describe_capsule(sent.packet, sent.kind, queue_of(sent));
  if (sent.forgery == nullptr || !sent.forgery->icrc) return text;
  const std::uint32_t right = wire::right_icrc(sent.packet, *sent.forgery);
  return right == *sent.forgery->icrc ? text
                                      : text + "  [" + describe_bad_icrc(*sent.forgery->icrc, right) + "]";
}

std::string clock_text(sim::Time time) {
  // A capture's frames can be out of order.
  const sim::Time nanoseconds = std::abs(time) / sim::kNanosecond;
  return fmt::format("{:>4}.{:03} {:03} {:03}",
                     fmt::format("{}{}", time < 0 ? "-" : "", std::abs(time) / sim::kSecond),
                     nanoseconds / 1'000'000 % 1000, nanoseconds / 1000 % 1000, nanoseconds % 1000);
}

std::string describe_bad_icrc(std::uint32_t given, std::uint32_t expected) {
  return fmt::format("bad ICRC {:#010x}, expected {:#010x}", given, expected);
}

}  // namespace rdmasim::traces
