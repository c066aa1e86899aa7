#include "traces/rules/packet_rules.h"

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>

#include "models/base/text.h"
#include "models/wire/cm_messages.h"

namespace rdmasim::traces {
namespace {

using Flaw = std::optional<std::pair<Rule, std::string>>;

Flaw flaw(Rule rule, std::string message) {
  return std::pair(rule, std::move(message));
}

Flaw flaw_in_size(const wire::Packet& packet) {
  const wire::OpcodeInfo& info = packet.info();
  const std::uint32_t size = packet.payload_size();
  const bool has_data = info.operation == wire::Operation::kSend ||
                        info.operation == wire::Operation::kWrite ||
                        info.operation == wire::Operation::kReadResponse;
  if (!has_data) {
    if (size == 0) return std::nullopt;
    return flaw(Rule::kUnexpectedPayload, fmt::format("its opcode {:#04x} has no payload, yet it carries {}",
                                                      packet.bth.opcode, base::counted(size, "byte")));
  }
  const bool fits =
      info.ends() ? size <= wire::kLargestPathMtu && (size > 0 || info.starts()) : wire::mtu_code(size) != 0;
  if (fits) return std::nullopt;
  return flaw(Rule::kBadPacketSize,
              fmt::format("its {} packet carries {}", base::name_of(wire::kParts, info.part),
                          base::counted(size, "byte")));
}

Flaw flaw_in_reth(const wire::Packet& packet) {
  const std::uint32_t length = packet.reth.dma_length;
  if (length > 1U << 31) return flaw(Rule::kMessageTooLong, fmt::format("its RETH gives {} bytes", length));
  const std::uint32_t size = packet.payload_size();
  if (packet.info().operation != wire::Operation::kWrite ||
      (packet.info().ends() ? size == length : size < length))
    return std::nullopt;
  return flaw(Rule::kWriteLengthMismatch,
              fmt::format("its RETH gives {}, but its {} packet carries {}", base::counted(length, "byte"),
                          base::name_of(wire::kParts, packet.info().part), size));
}

Flaw flaw_in_cm_body(const wire::Mad& mad, wire::PacketKind kind) {
  constexpr auto kReserved = wire::Answered{3};
  if (kind == wire::PacketKind::kCmReq) {
    const unsigned code = wire::message_in<wire::Req>(mad).path_mtu;
    if (!wire::is_mtu_code(code))
      return flaw(Rule::kBadPathMtu, fmt::format("its REQ has path MTU code {}", code));
  } else if (kind == wire::PacketKind::kCmMra) {
    if (wire::message_in<wire::Mra>(mad).answered == kReserved)
      return flaw(Rule::kReservedCmValue, "its MRA answers message type 3");
  } else if (kind == wire::PacketKind::kCmRej) {
    const auto rej = wire::message_in<wire::Rej>(mad);
    if (rej.answered == kReserved) return flaw(Rule::kReservedCmValue, "its REJ answers message type 3");
    if (rej.reason == wire::RejectReason{0}) return flaw(Rule::kReservedCmValue, "its REJ has reason 0");
    if (rej.info_length > sizeof(wire::CmInfo))
      return flaw(Rule::kReservedCmValue,
                  fmt::format("its REJ claims {} bytes of information", rej.info_length));
  }
  return std::nullopt;
}

Flaw flaw_in_mad(const wire::Packet& packet, wire::PacketKind kind) {
  const wire::MadHeader header = wire::mad_header_of(packet);
  // Other class versions have their own rules, and a receiver may reject them, so they are not judged.
  const bool is_of_cm = header.management_class == wire::MadHeader::kCmClass && header.base_version == 1 &&
                        header.class_version == wire::MadHeader::kCmVersion &&
                        header.attribute >= wire::CmAttribute::kReq &&
                        header.attribute <= wire::CmAttribute::kApr;
  if (!is_of_cm) return std::nullopt;
  const std::optional<wire::Mad> mad = wire::mad_of(packet);
  if (!mad)
    return flaw(Rule::kMalformedMad, fmt::format("its CM message has {} bytes", packet.payload.size()));
  if (packet.deth.qkey != wire::kGsiQkey)
    return flaw(Rule::kWrongQkey, fmt::format("its CM message has Q_Key {:#x}", packet.deth.qkey));
  // A MAD layer returns what it cannot handle as a response with a status, which is not malformed.
  if (header.method == wire::MadHeader::kGetResponse && header.status != 0) return std::nullopt;
  if (header.method != wire::MadHeader::kSend)
    return flaw(Rule::kMalformedMad, fmt::format("its CM message has method {:#x}", header.method));
  return flaw_in_cm_body(*mad, kind);
}

Flaw flaw_in(const wire::Packet& packet, wire::PacketKind kind) {
  const wire::OpcodeInfo& info = packet.info();
  const wire::Service service = wire::service_of(packet.bth.opcode);
  if (packet.bth.version != 0)
    return flaw(Rule::kBadTransportVersion, fmt::format("its BTH has version {}", packet.bth.version));
  if (info.operation == wire::Operation::kInvalid) {
    // Later specifications and vendors have added opcodes to RC, and services of their own.
    if (service != wire::Service::kUc && service != wire::Service::kUd) return std::nullopt;
    return flaw(Rule::kOpcodeNotOfService,
                fmt::format("{} has no opcode {:#04x}", service == wire::Service::kUc ? "UC" : "UD",
                            packet.bth.opcode));
  }
  if (info.operation == wire::Operation::kCongestionNotification || packet.is_trimmed()) return std::nullopt;
  if (wire::is_for_gsi(packet)) return flaw_in_mad(packet, kind);
  if (Flaw found = flaw_in_size(packet)) return found;
  if (info.has(wire::kReth)) return flaw_in_reth(packet);
  constexpr std::uint8_t kLastNak = 0x64;
  const std::uint8_t syndrome = packet.aeth.syndrome;
  const bool is_reserved =
      (syndrome >= 0x40 && syndrome < wire::Aeth::kSequenceError) || (syndrome > kLastNak && syndrome < 0x80);
  if (!info.has(wire::kAeth) || !is_reserved) return std::nullopt;
  return flaw(Rule::kReservedSyndrome, fmt::format("its AETH has syndrome {:#04x}", syndrome));
}

}  // namespace

void judge_packet(const Sighting& sighting, const Findings& report) {
  if (Flaw found = flaw_in(sighting.packet, sighting.kind))
    report(finding_at(sighting, found->first, std::move(found->second)));
}

}  // namespace rdmasim::traces
