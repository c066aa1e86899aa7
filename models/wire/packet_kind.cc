#include "models/wire/packet_kind.h"

#include "models/wire/sa_messages.h"

namespace rdmasim::wire {
namespace {

PacketKind administration_kind(const MadHeader& header) {
  const bool is_service = header.attribute == ServiceRecord::kAttribute;
  if (!is_service && header.attribute != PathRecord::kAttribute) return PacketKind::kUdSend;
  if (header.method == MadHeader::kGet)
    return is_service ? PacketKind::kSaServiceGet : PacketKind::kSaPathGet;
  if (header.method == MadHeader::kGetResponse)
    return is_service ? PacketKind::kSaServiceResponse : PacketKind::kSaPathResponse;
  return is_service && header.method == MadHeader::kSet ? PacketKind::kSaServiceSet : PacketKind::kUdSend;
}

[[gnu::noinline]] PacketKind datagram_kind(const Packet& packet) {
  if (!holds_mad(packet)) return PacketKind::kUdSend;
  const MadHeader header = mad_header_of(packet);
  if (header.management_class == kSaClass) return administration_kind(header);
  return header.management_class == MadHeader::kCmClass ? kind_of(header.attribute) : PacketKind::kUdSend;
}

[[gnu::noinline]] PacketKind segment_kind(const Packet& packet) {
  if (!packet.payload.empty()) return packet.tag.kind.value_or(PacketKind::kTcpData);
  if (packet.tcp.has(TcpHeader::kRst)) return PacketKind::kTcpRst;
  if (packet.tcp.has(TcpHeader::kSyn)) return PacketKind::kTcpSyn;
  return packet.tcp.has(TcpHeader::kFin) ? PacketKind::kTcpFin : PacketKind::kTcpAck;
}

PacketKind acknowledgement_kind(const Aeth& aeth) {
  if (aeth.is_ack()) return PacketKind::kRcAck;
  return aeth.is_rnr_nak() ? PacketKind::kRcRnrNak : PacketKind::kRcNak;
}

}  // namespace

PacketKind kind_of(CmAttribute attribute) {
  if (attribute == CmAttribute::kClassPortInfo) return PacketKind::kCmClassPortInfo;
  if (attribute < CmAttribute::kReq || attribute > CmAttribute::kApr) return PacketKind::kUdSend;
  return static_cast<PacketKind>(static_cast<int>(attribute) - static_cast<int>(CmAttribute::kReq));
}

PacketKind kind_of(const Packet& packet) {
  if (packet.is_pause()) return PacketKind::kPfc;
  if (packet.route.is_tcp()) return segment_kind(packet);
  const Service service = service_of(packet.bth.opcode);
  switch (packet.info().operation) {
    case Operation::kSend:
      if (service == Service::kUd) return datagram_kind(packet);
      return service == Service::kRc ? PacketKind::kRcSend : PacketKind::kUcSend;
    case Operation::kWrite: return service == Service::kRc ? PacketKind::kRcWrite : PacketKind::kUcWrite;
    case Operation::kReadRequest: return PacketKind::kRcReadRequest;
    case Operation::kReadResponse: return PacketKind::kRcReadResponse;
    case Operation::kAcknowledge: return acknowledgement_kind(packet.aeth);
    case Operation::kAtomicAcknowledge: return PacketKind::kRcAtomicAck;
    case Operation::kCompareSwap:
    case Operation::kFetchAdd: return PacketKind::kRcAtomic;
    case Operation::kCongestionNotification: return PacketKind::kCnp;
    case Operation::kInvalid: break;
  }
  return PacketKind::kUnknown;
}

}  // namespace rdmasim::wire
