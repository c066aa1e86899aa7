#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "models/base/names.h"
#include "models/base/payload.h"
#include "models/fabric/directory.h"
#include "models/verbs/qp_attributes.h"
#include "models/verbs/result.h"
#include "models/verbs/work_requests.h"
#include "models/wire/cm_codes.h"
#include "sim/task.h"
#include "sim/time.h"

namespace rdmasim::verbs {

enum class CmEventType : std::uint8_t {
  kAddrResolved = 0,
  kAddrError = 1,
  kRouteResolved = 2,
  kRouteError = 3,
  kConnectRequest = 4,
  kConnectResponse = 5,
  kConnectError = 6,
  kUnreachable = 7,
  kRejected = 8,
  kEstablished = 9,
  kDisconnected = 10,
  kDeviceRemoval = 11,
  kTimewaitExit = 15,
};

inline constexpr base::Named<CmEventType> kCmEvents[] = {
    {CmEventType::kAddrResolved, "ADDR_RESOLVED",
     "The peer's IP address has been turned into a port address"},
    {CmEventType::kAddrError, "ADDR_ERROR",
     "Nobody answered for the IP address; the status is -110 (ETIMEDOUT)"},
    {CmEventType::kRouteResolved, "ROUTE_RESOLVED", "A path to the peer is known"},
    {CmEventType::kRouteError, "ROUTE_ERROR",
     "No path was found in time (status -110), or the subnet administrator gave none (-22)"},
    {CmEventType::kConnectRequest, "CONNECT_REQUEST",
     "A REQ, SIDR_REQ or MPA Request reached a listening port"},
    {CmEventType::kConnectResponse, "CONNECT_RESPONSE", "A REP came for a program that moves its QP itself"},
    {CmEventType::kConnectError, "CONNECT_ERROR",
     "The QP could not be made ready, no ID was free, or the MPA start-up failed; the status is a negative "
     "errno"},
    {CmEventType::kUnreachable, "UNREACHABLE",
     "A request or reply was never answered (status -110), or a SIDR_REP refused (its status)"},
    {CmEventType::kRejected, "REJECTED",
     "A REJ came; the status is its reason: 8 no listener, 28 the application refused. On iWARP it is -111 "
     "for no listener, and -104 otherwise"},
    {CmEventType::kEstablished, "ESTABLISHED", "The connection is up, or the datagram service is found"},
    {CmEventType::kDisconnected, "DISCONNECTED",
     "A DREQ or DREP came, or a DREQ was never answered (status -110). On iWARP the stream has ended: by a "
     "reset with -104, by a timeout with -110"},
    {CmEventType::kDeviceRemoval, "DEVICE_REMOVAL",
     "The device under the ID has failed and is going away; destroy the ID and its QP"},
    {CmEventType::kTimewaitExit, "TIMEWAIT_EXIT",
     "No packet of the old connection can still be in the network"},
};

// How many bytes of private data each message leaves the application.
inline constexpr std::size_t kRequestPrivateData = 56;
inline constexpr std::size_t kReplyPrivateData = 196;
inline constexpr std::size_t kRejectPrivateData = 148;
inline constexpr std::size_t kSidrRequestPrivateData = 180;
inline constexpr std::size_t kSidrReplyPrivateData = 136;

using CmId = std::uint32_t;

struct CmEvent {
  CmEventType type = CmEventType::kAddrResolved;
  int status = 0;
  CmId id = 0;
  base::Bytes private_data;  // the IB CM always gives the whole field, padded with zeros
  // The read depths that the peer's REQ or REP allows this side.
  std::uint8_t responder_resources = 0;
  std::uint8_t initiator_depth = 0;
  // These three are from the peer's REQ or REP. iWARP does not have them.
  std::uint32_t peer_qpn = 0;
  std::uint8_t retry_count = 0;
  std::uint8_t rnr_retry_count = 0;
  // This is false if MPA shows that the peer's application will not read, whatever `responder_resources` is.
  bool peer_may_read = true;
  // These two are set for a CONNECT_REQUEST.
  CmId listener = 0;
  wire::Gid peer_ip{};
  // The ports are set for a CONNECT_REQUEST. On iWARP, the active side's ESTABLISHED has `own_port` too.
  std::uint16_t own_port = 0;
  std::uint16_t peer_port = 0;
  // The first is set by a successful SIDR_REP, and the second by an answer that redirects.
  std::optional<UdDestination> datagram_peer;
  std::optional<wire::Gid> redirect;
  // If set, the application sees no event. The driver's connect blocks, and has returned this status.
  bool fails_the_call = false;
};

struct BindParam {
  std::uint16_t first_port = 0;
  std::uint16_t last_port = 0;
  const fabric::PortAddress* address = nullptr;  // one of the host's own; null for any
  bool takes_any_port = false;
};

// Raw service IDs, which stand in for ports below rdma_cm.
struct ServiceRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// The QP type picks the port space: TCP for RC, UDP for UD and IB for UC.
struct ListenParam {
  QpType type = QpType::kRc;
  std::uint16_t first_port = 0;
  std::uint16_t last_port = 0;
  std::uint32_t backlog = 1024;
  std::optional<ServiceRange> services;  // in place of the ports; only if there is an IbCm
};

struct ResolveParam {
  QpType type = QpType::kRc;
  wire::Gid address{};  // an IP address or a GID
  std::uint16_t port = 0;
  sim::Time timeout = 2 * sim::kSecond;  // of each of the two stages
  bool goes_on_to_route = true;
  std::optional<std::uint64_t> service_id;  // in place of the port; only if there is an IbCm
};

// rdma_conn_param, and the options that rdma_set_option would set.
struct ConnParam {
  base::Bytes private_data;
  std::uint8_t responder_resources = 16;
  std::uint8_t initiator_depth = 16;
  std::uint8_t retry_count = 7;
  std::uint8_t rnr_retry_count = 7;
  bool flow_control = false;
  std::optional<std::uint8_t> ack_timeout;
  std::uint8_t min_rnr_timer = 0;
  // These describe the QP if the ID has none attached, or the QP that a SIDR_REP names.
  std::uint32_t qp_num = 0;
  bool uses_srq = false;
  // The events of a program's QP go to the program, so its CM hears of a first packet only by notify().
  bool needs_notify = false;
  // Only the active side uses these.
  std::uint32_t path_mtu = 4096;
  AhAttr path;  // its destination is filled in by resolution
  bool with_alternate_path = false;
  sim::Time delay_before_rtu = 0;
  // On iWARP the passive side cannot send until it has received a message. This option sends it an empty one.
  bool lets_peer_send_first = false;
};

struct RejectParam {
  base::Bytes private_data;
  wire::RejectReason reason = wire::RejectReason::kConsumer;
  std::optional<wire::Gid> redirect;  // for reasons 24 and 25; it makes a SIDR_REP a redirect
  // An enhanced MPA Reply has these even if it rejects.
  std::uint8_t responder_resources = 0;
  std::uint8_t initiator_depth = 0;
};

// By default, the port at each end that the connection is not using.
struct AlternatePorts {
  std::optional<std::uint8_t> local;
  std::optional<std::uint8_t> remote;
};

class IbCm;

// Connection management for one application, after librdmacm.
//
// The passive side calls listen, and for each CONNECT_REQUEST attach_qp and accept, or reject. The active
// side calls resolve, and after ROUTE_RESOLVED attach_qp and connect. Both then hear ESTABLISHED. Either may
// disconnect, and each destroys its ID in the end.
class RdmaCm {
 public:
  virtual ~RdmaCm() = default;

  // The handler may claim, reject and destroy the request that it is told of, and must call nothing else.
  virtual void on_event(std::function<void(const CmEvent&)> handler) = 0;

  // These two make an ID, and take it through the steps below. Events tell how resolving goes.
  Result<CmId> listen(const ListenParam& param);
  CmId resolve(const ResolveParam& param);

  virtual CmId create_id(QpType type) = 0;
  virtual Outcome bind(CmId id, const BindParam& param) = 0;
  virtual Outcome start_listening(CmId id, std::uint32_t backlog) = 0;
  virtual void resolve_address(CmId id, const ResolveParam& param) = 0;

  // Takes a request out of its listener's backlog, as reading its event does. Answering it does too.
  virtual void claim(CmId request) = 0;
  // Gives the ID its QP, and takes that to INIT so that receives can be posted; a UD QP goes to RTS.
  virtual sim::Task<Outcome> attach_qp(CmId id, std::uint32_t qpn, bool uses_srq) = 0;

  // Call this when the attached QP has been destroyed. The connection goes on without it.
  virtual void detach_qp(CmId id) = 0;
  virtual Outcome connect(CmId id, const ConnParam& param) = 0;
  virtual sim::Task<Outcome> accept(CmId id, const ConnParam& param) = 0;
  virtual Outcome reject(CmId id, const RejectParam& param) = 0;
  virtual sim::Task<Outcome> disconnect(CmId id) = 0;
  // Not in librdmacm, which leaves LAP and APR to the layer below it.
  virtual sim::Task<Result<wire::AprStatus>> load_alternate_path(CmId id, AlternatePorts ports) = 0;
  // An ID can be destroyed in any state. It gets no more events, and its QP is left as it is.
  virtual void destroy(CmId id) = 0;

  // Only the simulated InfiniBand CM has one.
  virtual IbCm* ib_cm() { return nullptr; }
};

struct QpChange {
  QpAttr attributes;
  AttrMask mask = 0;
};

// The two ends of an ID, as far as they are known.
struct CmEnds {
  const fabric::PortAddress* own = nullptr;
  const fabric::PortAddress* peer = nullptr;
  std::uint16_t own_port = 0;
  std::uint16_t peer_port = 0;
};

// The further steps that a kernel offers, for a library that moves its QPs itself. Such a caller attaches no
// QP, and names it in ConnParam. On the active side it then hears CONNECT_RESPONSE in place of ESTABLISHED,
// makes the QP ready and calls establish. On iWARP the connection moves the QP all the same.
class KernelCm : public RdmaCm {
 public:
  virtual Outcome resolve_route(CmId id, sim::Time timeout) = 0;
  // Returns the attributes and the mask that move the ID's QP to that state.
  virtual Result<QpChange> init_qp_attr(CmId id, QpState state) = 0;
  virtual Outcome establish(CmId id) = 0;
  virtual CmEnds ends_of(CmId id) = 0;
  // As rdma_notify with COMM_EST: data that has come ahead of the RTU stands for it.
  virtual Outcome notify(CmId id) = 0;
};

inline Outcome no_such_id() {
  return invalid("the ID has been destroyed");
}

}  // namespace rdmasim::verbs
