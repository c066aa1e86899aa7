// The steps that use rdma_cm, and the connection manager below it.
#pragma once

#include <cstdint>
#include <optional>

#include "models/verbs/rdma_cm.h"
#include "models/wire/sa_messages.h"
#include "scenarios/steps/objects.h"
#include "scenarios/steps/verbs.h"

namespace rdmasim::scenarios {

// A host's port, or an IP address that may be nobody's.
struct Address {
  std::optional<fabric::NodeId> host;
  std::uint8_t port = 1;
  wire::Gid ip{};
};

// What a request asks for: a port of rdma_cm, or a raw service ID.
struct Service {
  std::uint16_t port = 0;
  std::optional<std::uint64_t> id;
};

// connect and sidr_query.
struct ConnectStep {
  Address to;
  Service service;
  Name reused_qp;
  verbs::ConnParam param;
  std::optional<std::uint32_t> path_mtu;
  std::optional<std::uint8_t> sl;
  sim::Time resolve_timeout = 0;
  bool follow_redirects = false;
  sim::Time abort_after = sim::kNever;
  QpShape shape;
  std::optional<PostStep> recv;
  Expected expect;
};

struct Refusal {
  wire::RejectReason reason = wire::RejectReason::kConsumer;
  std::optional<Address> redirect;
};

// accept and reject.
struct AnswerStep {
  Service service;
  Name reused_qp;
  sim::Time after = 0;
  verbs::ConnParam param;
  std::optional<Refusal> refusal;
  sim::Time abort_after = sim::kNever;
  QpShape shape;
  std::optional<PostStep> recv;
  Expected expect;
};

struct ListenStep {
  verbs::ListenParam param;
  Expected expect;
};

struct SidrListenStep {
  Service service;
  sim::Time after = 0;
  base::Bytes private_data;
  std::optional<Refusal> refusal;
  QpShape shape{.type = verbs::QpType::kUd};
  std::optional<PostStep> recv;
  Expected expect;
};

struct DisconnectStep : OnQp {
  base::Bytes private_data;
};

struct AbortStep : OnQp {};

struct AltPathStep : OnQp {
  verbs::AlternatePorts ports;
};

struct RegisterServiceStep {
  std::uint64_t service_id = 0;
  wire::ServiceRecord::Text name{};
  wire::ServiceRecord::Text data{};
  std::uint8_t adapter_port = 1;
  sim::Time timeout = 0;
  Expected expect;
};

struct FindServiceStep {
  std::optional<std::uint64_t> service_id;
  std::optional<wire::ServiceRecord::Text> name;
  std::optional<Address> host;
  std::optional<wire::ServiceRecord::Text> data;
  std::uint8_t adapter_port = 1;
  sim::Time timeout = 0;
  Expected expect;
};

struct WaitStep {
  Expected event;
  EventSource of;
  bool acknowledges = true;
};

}  // namespace rdmasim::scenarios
