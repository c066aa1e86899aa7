#pragma once

#include <cstdint>
#include <functional>

#include <optional>
#include <tuple>

#include "models/wire/cm_messages.h"
#include "traces/finding.h"

namespace rdmasim::traces {

// One end of a connection, as its messages describe it.
struct ConnectedQp {
  fabric::NodeId host = 0;
  std::uint32_t qpn = 0;
  fabric::NodeId peer = 0;
  std::uint32_t peer_qpn = 0;
  std::uint8_t read_slots = 0;  // that it has promised the peer
};

// The cm.* rules.
class CmRules {
 public:
  CmRules(const Findings& report, std::function<void(const ConnectedQp&)> on_connected)
      : report_(report), on_connected_(std::move(on_connected)) {}

  void sent(const Sighting& sighting, const wire::Mad& mad);
  void received(const Sighting& sighting, const wire::Mad& mad);
  // The REQ that was received last has reached an application.
  void request_reported();
  // What a host sends into a dead adapter is never seen, so nothing can be held against it.
  void forget(fabric::NodeId host);
  void finish(sim::Time overdue);

 private:
  // What a REQ or REP says of its sender.
  struct Offer {
    std::uint64_t guid = 0;
    std::uint32_t qpn = 0;
    std::uint8_t responder_resources = 0;
    std::uint8_t initiator_depth = 0;
  };

  struct Request {
    Offer offer;
    std::uint64_t frame = 0;
    bool is_sound = false;
    bool reported = false;
  };

  struct Connection {
    fabric::NodeId peer = 0;
    Offer own;
    Offer theirs;
    std::optional<std::uint32_t> their_id;
    bool active = false;
    bool established = false;
    // The first repeated REP that has had no MRA.
    std::uint64_t unanswered_frame = 0;
    sim::Time unanswered_since = 0;
  };

  // The receiver, the sender and the sender's ID.
  using RequestKey = std::tuple<fabric::NodeId, fabric::NodeId, std::uint32_t>;
  // A host, and its peer's GUID and QPN.
  using PeerQpKey = std::tuple<fabric::NodeId, std::uint64_t, std::uint32_t>;

  void received_req(const Sighting& sighting, const wire::Req& req);
  void received_rep(const Sighting& sighting, const wire::Rep& rep);
  void sent_rep(const Sighting& sighting, const wire::Rep& rep);
  void sent_rtu(const Sighting& sighting, wire::CommIds ids);
  void sent_rej(const Sighting& sighting, const wire::Rej& rej);
  Connection* find(const HostKey& key);
  void establish(const HostKey& key, Connection& connection);
  void end(const HostKey& key);

  const Findings& report_;
  std::function<void(const ConnectedQp&)> on_connected_;
  sim::Lookup<RequestKey, Request> requests_;  // until they are answered
  RequestKey latest_request_;
  sim::Lookup<HostKey, Connection> connections_;
  sim::Lookup<RequestKey, std::uint32_t> awaiting_rtu_;
  sim::Lookup<PeerQpKey, std::uint32_t> established_;
  Duties rtus_owed_;
  Duties dreqs_owed_;
};

}  // namespace rdmasim::traces
