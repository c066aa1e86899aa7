#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "models/cm/agent.h"
#include "models/driver/vocabulary.h"
#include "models/fabric/directory.h"
#include "models/wire/sa_messages.h"

namespace rdmasim::driver {

class CmChannel;

// The state behind an rdma_cm ID. Tasks share ownership, since the ID can be destroyed while they wait.
struct CmConnection {
  CmChannel* channel = nullptr;
  CmId id = 0;
  cm::Id agent_id = 0;
  QpType type = QpType::kRc;
  std::uint8_t packet_lifetime = 0;
  std::optional<BindParam> bound;
  std::uint16_t own_port = 0;
  std::uint16_t peer_port = 0;
  // If this is set, the ID has no ports and its request no IP CM header.
  std::optional<std::uint64_t> raw_service_id;
  const fabric::PortAddress* found = nullptr;  // the peer, once it is resolved or has sent a request
  const fabric::PortAddress* peer = nullptr;   // once the route is resolved
  std::optional<wire::PathRecord> path;        // if a subnet administrator has given the route
  std::optional<std::uint32_t> qpn;
  bool uses_srq = false;
  bool moves_qp = false;  // a QP is attached; if false, the application moves the QP itself
  bool has_psn = false;
  bool has_borrowed_port = false;
  bool has_alternate_path = false;
  bool opening = false;       // its REQ counts against the cap on concurrent opens
  bool disconnected = false;  // the application has been told
  bool closed = false;        // the application has called disconnect
  bool destroyed = false;
  ConnParam param;
  QpAttr attributes;  // gathered from the messages
  std::optional<wire::AprStatus> apr_status;

  // Only a listener uses these two.
  std::optional<std::uint64_t> first_service_id;
  std::uint32_t backlog_room = 0;
  // This is set while a request waits in a listener's backlog.
  std::shared_ptr<CmConnection> listener;
};

using CmConnectionPtr = std::shared_ptr<CmConnection>;

}  // namespace rdmasim::driver
