#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "models/wire/cm_messages.h"
#include "models/wire/cm_other_messages.h"
#include "traces/rules/ended_connections.h"
#include "traces/rules/finding.h"

namespace rdmasim::traces {

// One end of a connection, as its messages describe it.
struct ConnectedQp {
  fabric::NodeId host = 0;
  std::uint32_t qpn = 0;
  fabric::NodeId peer = 0;
  std::uint32_t peer_qpn = 0;
  std::uint8_t read_slots = 0;     // how many reads it has promised to serve
  std::uint8_t reads_allowed = 0;  // how many reads the peer allows it
  std::uint16_t mtu = 0;           // 0 if the messages leave the terms in doubt
  std::uint32_t first_psn = 0;     // the first PSN that it sends
  std::uint64_t request_frame = 0;
  std::uint64_t own_frame = 0;     // the frame of its REQ or REP
  std::uint32_t expected_psn = 0;  // the first that it expects
  std::uint32_t id = 0;            // its communication ID
};

// The cm.* rules.
class CmRules {
 public:
  explicit CmRules(const Findings& report) : report_(report) {}

  // Returns the sender's end, if this message is its REP or its first RTU.
  std::optional<ConnectedQp> sent(const Sighting& sighting, const wire::Mad& mad);
  void received(const Sighting& sighting, const wire::Mad& mad);
  // The REQ that was received last has reached an application.
  void request_reported();
  // Drops what the host owes. Messages that it hands to a dead adapter are never seen, so it cannot be
  // blamed.
  void forget(fabric::NodeId host);
  // A host that other rules judge has been reset, which excuses its peers from some duties.
  void note_reset_elsewhere(fabric::NodeId host) { reset_hosts_.insert(host); }
  void finish(sim::Time overdue);
  sim::Time longest_mra_wait() const { return longest_mra_wait_; }

 private:
  // A message that follows a repeated REP this closely may have been queued before the REP came.
  static constexpr sim::Time kAtOnce = 10 * sim::kMillisecond;

  // What a REQ or REP says of its sender.
  struct Offer {
    std::uint64_t guid = 0;
    std::uint32_t qpn = 0;
    std::uint8_t responder_resources = 0;
    std::uint8_t initiator_depth = 0;
    std::uint32_t psn = 0;
    std::uint64_t frame = 0;
    bool qp_was_taken = false;  // by an established connection, when the message arrived
  };
  // The fields that only a REQ has. If faults make copies of the REQ differ, no rule relies on them.
  struct Opening {
    std::uint64_t transaction = 0;
    std::uint8_t mtu_code = 0;
    bool is_ambiguous = false;
    std::uint8_t rep_timeout = 0;

    std::uint16_t mtu() const {
      return is_ambiguous || !wire::is_mtu_code(mtu_code)
                 ? 0
                 : static_cast<std::uint16_t>(wire::mtu_bytes(mtu_code));
    }
  };
  // The value that an answer to a DREQ or a SIDR_REQ must repeat. It is unset if more than one answer is
  // right.
  struct Question {
    std::optional<std::uint64_t> value;
    std::uint64_t frame = 0;
  };

  struct Request {
    Offer offer;
    Opening opening;
    bool is_sound = false;
    bool is_malformed = false;  // in every copy
    // How often the request was reported to an application, less the times it was accepted. REQs with one ID
    // and different GUIDs are each reported.
    std::uint32_t reports = 0;
  };

  struct Connection {
    fabric::NodeId peer = 0;
    Offer own;
    Offer theirs;
    Opening opening;
    std::optional<std::uint32_t> their_id;
    bool active = false;
    bool established = false;
    // The connection has received a DREP, or a REJ with only one of its IDs, which may or may not have ended
    // it.
    bool may_have_ended = false;
    // An active side's REQs in a row, and the latest one's PSN.
    std::uint8_t requests = 0;
    std::uint32_t request_psn = 0;
    std::uint64_t rtu_frame = 0;
    // The first repeated REP that an active side has received and sent no MRA for.
    std::uint64_t unanswered_frame = 0;
    sim::Time unanswered_since = 0;
    sim::Time latest_rep_time = 0;  // when a passive side last sent its REP
  };

  // The receiver, the sender and the sender's ID.
  using RequestKey = std::tuple<fabric::NodeId, fabric::NodeId, std::uint32_t>;
  // A host, and its peer's GUID and QPN.
  using PeerQpKey = std::tuple<fabric::NodeId, std::uint64_t, std::uint32_t>;

  void blame(const Sighting& sighting, Rule rule, std::string message, Frames earlier) const;
  void sent_req(const Sighting& sighting, const wire::Req& req, std::uint64_t transaction);
  void received_req(const Sighting& sighting, const wire::Req& req, std::uint64_t transaction);
  void received_rep(const Sighting& sighting, const wire::Rep& rep, std::uint64_t transaction);
  bool may_be_taken_for_another(const Sighting& sighting, wire::CommIds rep_ids) const;
  void received_rtu(const Sighting& sighting, wire::CommIds ids, std::uint64_t transaction);
  void sent_rep(const Sighting& sighting, const wire::Rep& rep, std::uint64_t transaction);
  void judge_rep(const Sighting& sighting, const wire::Rep& rep, std::uint64_t transaction,
                 const Request& request) const;
  void sent_sidr_rep(const Sighting& sighting, const wire::SidrRep& rep);
  void judge_ids(const Sighting& sighting, wire::CommIds ids);
  static void ask(sim::Lookup<RequestKey, Question>& open, const Sighting& sighting, std::uint32_t id,
                  std::optional<std::uint64_t> value);
  void sent_rtu(const Sighting& sighting, wire::CommIds ids);
  Connection* find(const HostKey& key);
  void establish(const HostKey& key, Connection& connection);

  // cm_answers.cc
  void judge_answered(const Sighting& sighting, wire::CommIds ids, wire::Answered answered);
  void judge_acceptance(const Sighting& sighting, wire::CommIds ids, const Request& request);
  void judge_late_message(const Sighting& sighting, wire::CommIds ids);
  void judge_rtu_has_cause(const Sighting& sighting, const Connection& connection) const;

  // cm_endings.cc
  void end(const HostKey& key);
  void end_by_peer(const Sighting& sighting, wire::CommIds ids);
  void sent_dreq(const Sighting& sighting, const wire::Dreq& dreq);
  void received_dreq(const Sighting& sighting, wire::CommIds ids, std::uint64_t transaction);
  void sent_drep(const Sighting& sighting, wire::CommIds ids, std::uint64_t transaction);
  void sent_rej(const Sighting& sighting, const wire::Rej& rej);
  void received_rej(const Sighting& sighting, const wire::Rej& rej);

  const Findings& report_;
  std::optional<ConnectedQp> connected_;  // by the message that is being judged
  EndedConnections ended_;
  // IDs that have received a DREQ or REJ that did not fit their connection. They may go on after a DREP.
  // Each has its peer's true ID if that is known, and is kept until either side really ends it.
  std::map<HostKey, std::optional<std::uint32_t>> misaddressed_;
  sim::Lookup<RequestKey, Request> requests_;  // until they are answered
  RequestKey latest_request_;
  sim::Lookup<HostKey, Connection> connections_;
  sim::Lookup<RequestKey, std::uint32_t> awaiting_rtu_;
  sim::Lookup<PeerQpKey, std::uint32_t> established_;
  sim::Lookup<RequestKey, Question> dreqs_;
  sim::Lookup<RequestKey, Question> sidr_requests_;
  // Maps each ID that arrived in a REP, but that its sender never gave out, to the receiver's own ID.
  sim::Lookup<RequestKey, std::uint32_t> altered_ids_;
  std::set<fabric::NodeId> reset_hosts_;
  // Requests that got a REP, which a CM may repeat after its adapter's reset.
  std::set<RequestKey> answered_before_reset_;
  sim::Time longest_mra_wait_ = 0;
  Duties rtus_owed_;
  Duties dreqs_owed_;
};

}  // namespace rdmasim::traces
