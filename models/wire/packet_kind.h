#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include "models/base/names.h"
#include "models/wire/mad.h"
#include "models/wire/packet.h"

namespace rdmasim::wire {

// What users call a packet. The eleven CM messages are in the order of their attribute IDs. Stored
// campaigns hold these numbers, so a new kind goes at the end.
enum class PacketKind : std::uint8_t {
  kCmReq,
  kCmMra,
  kCmRej,
  kCmRep,
  kCmRtu,
  kCmDreq,
  kCmDrep,
  kCmSidrReq,
  kCmSidrRep,
  kCmLap,
  kCmApr,
  kCmClassPortInfo,
  kRcSend,
  kRcWrite,
  kRcReadRequest,
  kRcReadResponse,
  kRcAtomic,
  kRcAtomicAck,
  kRcAck,
  kRcNak,
  kRcRnrNak,
  kUcSend,
  kUcWrite,
  kUdSend,
  kCnp,
  kPfc,
  kUnknown,
  kMpaReq,
  kMpaRep,
  kRdmapSend,
  kRdmapWrite,
  kRdmapReadRequest,
  kRdmapReadResponse,
  kRdmapTerminate,
  kTcpSyn,
  kTcpFin,
  kTcpRst,
  kTcpAck,
  kTcpData,
  kSaPathGet,
  kSaPathResponse,
  kSaServiceSet,
  kSaServiceGet,
  kSaServiceResponse,
};

inline constexpr base::Named<PacketKind> kPacketKinds[] = {
    {PacketKind::kCmReq, "cm.REQ", "Connection request"},
    {PacketKind::kCmMra, "cm.MRA", "Message received; the answer will take longer"},
    {PacketKind::kCmRej, "cm.REJ", "Reject"},
    {PacketKind::kCmRep, "cm.REP", "Reply to a connection request"},
    {PacketKind::kCmRtu, "cm.RTU", "Ready to use"},
    {PacketKind::kCmDreq, "cm.DREQ", "Disconnection request"},
    {PacketKind::kCmDrep, "cm.DREP", "Reply to a disconnection request"},
    {PacketKind::kCmSidrReq, "cm.SIDR_REQ", "Service ID resolution request"},
    {PacketKind::kCmSidrRep, "cm.SIDR_REP", "Service ID resolution reply"},
    {PacketKind::kCmLap, "cm.LAP", "Load alternate path"},
    {PacketKind::kCmApr, "cm.APR", "Alternate path response"},
    {PacketKind::kCmClassPortInfo, "cm.ClassPortInfo", "A question about a CM's capabilities, or the answer"},
    {PacketKind::kRcSend, "rc.SEND", "Any packet of a reliable Send"},
    {PacketKind::kRcWrite, "rc.WRITE", "Any packet of a reliable RDMA Write"},
    {PacketKind::kRcReadRequest, "rc.READ_REQ", "RDMA Read request"},
    {PacketKind::kRcReadResponse, "rc.READ_RESP", "Any packet of an RDMA Read response"},
    {PacketKind::kRcAtomic, "rc.ATOMIC", "Compare-and-swap or fetch-and-add request"},
    {PacketKind::kRcAtomicAck, "rc.ATOMIC_ACK", "The result of an atomic"},
    {PacketKind::kRcAck, "rc.ACK", "Acknowledgement of every PSN up to its own"},
    {PacketKind::kRcNak, "rc.NAK",
     "Negative acknowledgement: syndrome 0x60 PSN sequence error, 0x61 invalid request, 0x62 remote access "
     "error, 0x63 remote operational error"},
    {PacketKind::kRcRnrNak, "rc.RNR_NAK", "Receiver not ready: syndrome 0x20 plus the code of the wait"},
    {PacketKind::kUcSend, "uc.SEND", "Any packet of an unreliable Send"},
    {PacketKind::kUcWrite, "uc.WRITE", "Any packet of an unreliable RDMA Write"},
    {PacketKind::kUdSend, "ud.SEND", "A datagram, other than the cm and sa packets"},
    {PacketKind::kCnp, "cnp", "Congestion notification"},
    {PacketKind::kPfc, "pfc", "Priority flow control: a pause, or a resume if its time is 0"},
    {PacketKind::kUnknown, "unknown", "A packet with a reserved opcode"},
    {PacketKind::kMpaReq, "mpa.REQ", "MPA Request, with which an iWARP connection starts"},
    {PacketKind::kMpaRep, "mpa.REP", "MPA Reply, which accepts or rejects"},
    {PacketKind::kRdmapSend, "rdmap.SEND", "Any segment of an iWARP Send, of any of its four kinds"},
    {PacketKind::kRdmapWrite, "rdmap.WRITE", "Any segment of an iWARP RDMA Write"},
    {PacketKind::kRdmapReadRequest, "rdmap.READ_REQ", "iWARP RDMA Read request"},
    {PacketKind::kRdmapReadResponse, "rdmap.READ_RESP", "Any segment of an iWARP RDMA Read response"},
    {PacketKind::kRdmapTerminate, "rdmap.TERMINATE", "The last message of an iWARP stream that has failed"},
    {PacketKind::kTcpSyn, "tcp.SYN", "A SYN, or the SYN-ACK that answers it"},
    {PacketKind::kTcpFin, "tcp.FIN", "The orderly end of one direction of a TCP connection"},
    {PacketKind::kTcpRst, "tcp.RST", "The abrupt end of a TCP connection, or its refusal"},
    {PacketKind::kTcpAck, "tcp.ACK", "A TCP segment that only acknowledges, or probes a window"},
    {PacketKind::kTcpData, "tcp.DATA", "TCP data that starts no known MPA frame"},
    {PacketKind::kSaPathGet, "sa.PATH_GET", "Asks the subnet administrator for a path record"},
    {PacketKind::kSaPathResponse, "sa.PATH_RESP", "The path record, or a status that says why there is none"},
    {PacketKind::kSaServiceSet, "sa.SERVICE_SET", "Registers a service record with the subnet administrator"},
    {PacketKind::kSaServiceGet, "sa.SERVICE_GET", "Asks the subnet administrator for a service record"},
    {PacketKind::kSaServiceResponse, "sa.SERVICE_RESP", "The answer to an sa.SERVICE_SET or sa.SERVICE_GET"},
};

inline constexpr std::size_t kPacketKindCount = std::size(kPacketKinds);

PacketKind kind_of(const Packet& packet);
// Returns kUdSend if the CM has no such attribute.
PacketKind kind_of(CmAttribute attribute);

constexpr bool is_cm(PacketKind kind) {
  return kind <= PacketKind::kCmClassPortInfo;
}

constexpr bool is_sa(PacketKind kind) {
  return kind >= PacketKind::kSaPathGet;
}

constexpr bool is_sa_response(PacketKind kind) {
  return kind == PacketKind::kSaPathResponse || kind == PacketKind::kSaServiceResponse;
}

// The management datagrams that have names of their own.
constexpr bool is_mad(PacketKind kind) {
  return is_cm(kind) || is_sa(kind);
}

// Whatever travels in TCP.
constexpr bool is_stream(PacketKind kind) {
  return kind >= PacketKind::kMpaReq && kind <= PacketKind::kTcpData;
}

// A TCP segment that starts no MPA frame.
constexpr bool is_plain_tcp(PacketKind kind) {
  return kind >= PacketKind::kTcpSyn && kind <= PacketKind::kTcpData;
}

constexpr bool is_start_frame(PacketKind kind) {
  return kind == PacketKind::kMpaReq || kind == PacketKind::kMpaRep;
}

constexpr bool is_rdmap(PacketKind kind) {
  return kind >= PacketKind::kRdmapSend && kind <= PacketKind::kRdmapTerminate;
}

}  // namespace rdmasim::wire
