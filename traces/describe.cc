#include "traces/describe.h"

#include <fmt/core.h>

#include "models/base/text.h"
#include "models/hca/qp_transitions.h"
#include "models/transport/timers.h"
#include "models/wire/cm_other_messages.h"
#include "models/wire/fields.h"
#include "models/wire/ip_cm.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/nvme_cm.h"
#include "traces/describe_stream.h"
#include "traces/field_text.h"

namespace rdmasim::traces {
namespace {

using wire::PacketKind;

// In the order shown. A packet shows those that it has.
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
  return service >> 32 == 0 ? fmt::format(" port={}", service & 0xffff)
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

std::string_view cqe_operation(const hca::Cqe& cqe) {
  using transport::SendOpcode;
  constexpr base::Named<SendOpcode> kSent[] = {{SendOpcode::kSend, "SEND"},
                                               {SendOpcode::kSendImmediate, "SEND_IMM"},
                                               {SendOpcode::kSendInvalidate, "SEND_INVAL"},
                                               {SendOpcode::kWrite, "RDMA_WRITE"},
                                               {SendOpcode::kWriteImmediate, "RDMA_WRITE_IMM"},
                                               {SendOpcode::kRead, "RDMA_READ"},
                                               {SendOpcode::kCompareSwap, "ATOMIC_CS"},
                                               {SendOpcode::kFetchAdd, "ATOMIC_FA"}};
  constexpr std::string_view kReceived[] = {"RDMA_WRITE_IMM", "SEND", "SEND_IMM", "SEND_INVAL"};
  return cqe.is_send ? base::name_of(kSent, static_cast<SendOpcode>(cqe.opcode)) : kReceived[cqe.opcode % 4];
}

std::string describe_path(const hca::Path& path) {
  std::string text = fmt::format("port={} sl={} pkey_index={} timeout={}", path.port(),
                                 path.sl(path.ethernet), path.pkey_index, path.ack_timeout);
  if (path.remote_lid != 0) text += fmt::format(" dlid={}", path.remote_lid);
  return path.grh ? text + " dgid=" + wire::format_ip(path.remote_gid) : text;
}

}  // namespace

std::string describe_packet(const wire::Packet& packet, PacketKind kind) {
  std::string text(base::name_of(wire::kPacketKinds, kind));
  if (wire::is_stream(kind)) return text + describe_segment(packet, kind);
  if (wire::is_cm(kind))
    return text + describe_service(packet, kind) + describe_fields(kCmFields, packet, kind) +
           explain_cm_message(packet, kind);
  const wire::Part part = packet.info().part;
  if (!packet.is_pause() && part != wire::Part::kOnly)
    text += fmt::format(" {}", base::name_of(wire::kParts, part));
  text += describe_fields(kTransportFields, packet, kind);
  const wire::Route& route = packet.route;
  if (kind == PacketKind::kUnknown) text += fmt::format(" opcode={:#04x}", packet.bth.opcode);
  if (route.is_infiniband()) text += fmt::format(" dlid={}", route.dlid);
  if (route.sl != 0) text += fmt::format(" sl={}", route.sl);
  if (!packet.is_pause() && !packet.bth.mig_req) text += " mig_req=0";

  if (kind == PacketKind::kRcAck) text += fmt::format(" msn={}", packet.aeth.msn);
  if (kind == PacketKind::kRcNak || kind == PacketKind::kRcRnrNak) {
    text += fmt::format(" syndrome={:#x} ({})", packet.aeth.syndrome, nak_meaning(packet.aeth));
  }
  return text;
}

std::string PacketDescriber::describe(const wire::Packet& packet, PacketKind kind) {
  has_seen_nvme_ = has_seen_nvme_ || (!packet.is_pause() && wire::nvme_command_in(packet));
  return describe_packet(packet, kind) + (has_seen_nvme_ ? describe_capsule(packet, kind) : "");
}

std::string clock_text(sim::Time time) {
  // A capture's frames can be out of order.
  const sim::Time nanoseconds = std::abs(time) / sim::kNanosecond;
  return fmt::format("{:>4}.{:03} {:03} {:03}",
                     fmt::format("{}{}", time < 0 ? "-" : "", std::abs(time) / sim::kSecond),
                     nanoseconds / 1'000'000 % 1000, nanoseconds / 1000 % 1000, nanoseconds % 1000);
}

std::string describe_command(const hca::Command& command) {
  const bool on_qp = hca::is_qp_command(command.opcode);
  return fmt::format("firmware {} {}={:#x} {}: {}", hca::command_name(command.opcode),
                     on_qp ? "qpn" : "input_modifier",
                     on_qp ? command.input_modifier & ~hca::kModifierFlag : command.input_modifier,
                     command.wants_event ? fmt::format("token={:#x}", command.token) : "polled",
                     base::name_of(hca::kStatuses, command.status));
}

std::string describe_cqe(const hca::Entry& entry) {
  const auto cqe = wire::decode<hca::Cqe>(entry);
  const std::string common =
      fmt::format("CQE qpn={:#x} {} wqe_counter={} owner={}", cqe.qpn, cqe.is_send ? "send" : "recv",
                  cqe.wqe_counter, wire::read_bits(entry, hca::kOwnerBit));
  if (!hca::is_error_cqe(entry))
    return fmt::format("{} {} byte_cnt={}", common, cqe_operation(cqe), cqe.byte_count);
  const auto error = wire::decode<hca::ErrorCqe>(entry);
  return fmt::format("{} syndrome={:#04x} ({}) vendor_syndrome={:#04x}", common,
                     static_cast<unsigned>(error.syndrome), driver::error_status_for(error.syndrome).name,
                     error.vendor_syndrome);
}

std::string describe_completion(const driver::WorkCompletion& completion) {
  if (!completion.ok())
    return fmt::format("CQE qpn={:#x} {}", completion.qp_num,
                       base::name_of(driver::kWcStatuses, completion.status));
  return fmt::format("CQE qpn={:#x} {} byte_len={}", completion.qp_num,
                     base::name_of(driver::kWcOpcodes, completion.opcode), completion.byte_len);
}

std::string describe_eqe(const hca::Entry& entry) {
  const auto event = wire::decode<hca::Eqe>(entry);
  const std::string common = fmt::format("EQE type={:#04x} ({})", static_cast<unsigned>(event.type),
                                         base::name_of(hca::kEventTypes, event.type));
  switch (event.type) {
    case hca::EventType::kLocalCatastrophic: return common;
    case hca::EventType::kPortChange:
      return fmt::format("{} port={} {}", common, event.port,
                         event.subtype == hca::Eqe::kPortActive ? "active" : "down");
    case hca::EventType::kCommandDone:
      return fmt::format("{} token={:#x} status={:#04x}", common, event.object, event.status);
    case hca::EventType::kCompletion:
    case hca::EventType::kCqError: return fmt::format("{} cqn={:#x}", common, event.object);
    case hca::EventType::kSrqLimit: return fmt::format("{} srqn={:#x}", common, event.object);
    default: return fmt::format("{} qpn={:#x}", common, event.object);
  }
}

std::vector<std::string> describe_context(const hca::QpContext& context) {
  std::vector<std::string> lines = {
      fmt::format(
          "state={} service={} pd={} mtu={} remote_qpn={:#x} next_send_psn={:#x} next_receive_psn={:#x}",
          base::name_of(hca::kQpStates, context.state), base::name_of(hca::kServiceTypes, context.service),
          context.pd, wire::is_mtu_code(context.mtu) ? wire::mtu_bytes(context.mtu) : 0, context.remote_qpn,
          context.next_send_psn, context.next_receive_psn),
      fmt::format("{} migration={}", describe_path(context.primary),
                  base::name_of(hca::kMigrations, context.migration)),
      fmt::format("send_cqn={:#x} receive_cqn={:#x} sq_wqe_counter={} rq_wqe_counter={}", context.send_cqn,
                  context.receive_cqn, context.sq_wqe_counter, context.rq_wqe_counter)};
  if (context.service == hca::ServiceType::kUd) lines.back() += fmt::format(" qkey={:#x}", context.qkey);
  if (context.service == hca::ServiceType::kRc) {
    lines.push_back(fmt::format(
        "retry_count={} rnr_retry={} min_rnr_timer={} sra_max={} rra_max={} rre={:d} rwe={:d} rae={:d}",
        context.retry_count, context.rnr_retry, context.min_rnr_timer, context.sra_max, context.rra_max,
        context.remote_read, context.remote_write, context.remote_atomic));
  }
  return lines;
}

}  // namespace rdmasim::traces
