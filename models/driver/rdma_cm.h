#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "models/base/payload.h"
#include "models/driver/qp_attributes.h"
#include "models/driver/result.h"
#include "sim/task.h"
#include "sim/time.h"

namespace rdmasim::driver {

enum class CmEventType : std::uint8_t {
  kAddrResolved = 0,
  kAddrError = 1,
  kRouteResolved = 2,
  kConnectRequest = 4,
  kConnectError = 6,
  kUnreachable = 7,
  kRejected = 8,
  kEstablished = 9,
  kDisconnected = 10,
  kTimewaitExit = 15,
};

inline constexpr base::Named<CmEventType> kCmEvents[] = {
    {CmEventType::kAddrResolved, "ADDR_RESOLVED",
     "The peer's IP address has been turned into a port address"},
    {CmEventType::kAddrError, "ADDR_ERROR", "No host has the IP address"},
    {CmEventType::kRouteResolved, "ROUTE_RESOLVED", "A path to the peer is known"},
    {CmEventType::kConnectRequest, "CONNECT_REQUEST", "A REQ reached a listening port"},
    {CmEventType::kConnectError, "CONNECT_ERROR",
     "The QP could not be made ready; the status is a negative errno"},
    {CmEventType::kUnreachable, "UNREACHABLE",
     "A REQ or REP was never answered; the status is -110 (ETIMEDOUT)"},
    {CmEventType::kRejected, "REJECTED",
     "A REJ came; the status is its reason: 8 no listener, 28 the application refused"},
    {CmEventType::kEstablished, "ESTABLISHED", "The connection is up"},
    {CmEventType::kDisconnected, "DISCONNECTED",
     "A DREQ or DREP came, or a DREQ was never answered (status -110)"},
    {CmEventType::kTimewaitExit, "TIMEWAIT_EXIT",
     "No packet of the old connection can still be in the network"},
};

// How many bytes of private data each message leaves the application.
inline constexpr std::size_t kRequestPrivateData = 56;
inline constexpr std::size_t kReplyPrivateData = 196;
inline constexpr std::size_t kRejectPrivateData = 148;

using CmId = std::uint32_t;

struct CmEvent {
  CmEventType type = CmEventType::kAddrResolved;
  int status = 0;
  CmId id = 0;
  std::uint16_t listen_port = 0;  // of a CONNECT_REQUEST
  base::Bytes private_data;       // always the whole field, padded with zeros
};

// rdma_conn_param, and the options that rdma_set_option would set.
struct ConnParam {
  base::Bytes private_data;
  std::uint8_t responder_resources = 16;
  std::uint8_t initiator_depth = 16;
  std::uint8_t retry_count = 7;
  std::uint8_t rnr_retry_count = 7;

  std::optional<std::uint8_t> ack_timeout;
  std::uint8_t min_rnr_timer = 0;
  // These three count on the active side only.
  std::uint32_t path_mtu = 4096;
  AhAttr path;  // its destination is filled in by resolution
  sim::Time delay_before_rtu = 0;
};

// Connection management for one application, after librdmacm.
class RdmaCm {
 public:
  virtual ~RdmaCm() = default;

  // The handler must not call back.
  virtual void on_event(std::function<void(const CmEvent&)> handler) = 0;

  virtual void listen(std::uint16_t port) = 0;

  // Makes an ID, and resolves the address and the route; events tell how that went.
  virtual CmId resolve(const wire::Gid& ip, std::uint16_t port) = 0;

  // Gives the ID its QP and takes that to INIT, so that receives can be posted.
  virtual sim::Task<Outcome> attach_qp(CmId id, std::uint32_t qpn, bool uses_srq) = 0;

  virtual Outcome connect(CmId id, const ConnParam& param) = 0;
  virtual sim::Task<Outcome> accept(CmId id, const ConnParam& param) = 0;
  virtual Outcome reject(CmId id, const base::Bytes& private_data) = 0;
  virtual sim::Task<Outcome> disconnect(CmId id) = 0;
};

}  // namespace rdmasim::driver
