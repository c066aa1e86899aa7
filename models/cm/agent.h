#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "models/cm/dialect.h"
#include "models/cm/states.h"
#include "models/cm/timing.h"
#include "models/wire/cm_other_messages.h"
#include "sim/fifo.h"
#include "sim/lookup.h"
#include "sim/time.h"

namespace rdmasim::cm {

struct Transition;

// A local communication ID; never 0.
using Id = std::uint32_t;

// How to reach the agent at the other end.
struct Peer {
  std::uint8_t port = 1;
  std::uint16_t pkey = wire::kDefaultPkey;
  wire::Route route;
};

struct Outgoing {
  Peer peer;
  wire::Mad mad{};
};

// Something that the consumer must know: which input moved a connection, and the message behind it, if any.
struct Report {
  Id id = 0;
  Input input = Input::kNewReq;
  State previous = State::kIdle;
  wire::Mad mad{};
};

// Who the agent is.
struct Identity {
  std::uint64_t guid = 0;
  std::array<wire::Gid, 2> gids{};  // by port
  // Drawn at each boot. Linux scrambles its IDs with it, and illumos's uptime is counted from it.
  std::uint32_t boot_random = 0;
};

// The CM agent: one host's InfiniBand connection manager. It does no I/O and has no clock. Its caller drives
// it in this order:
// 1. listen() on the passive side, or send_req() or send_sidr_req() on the active side.
// 2. receive() for each MAD that arrives, and expire() once deadline() has come.
// 3. send_rep(), send_rtu(), call() and the like, when the consumer answers a report or disconnects.
// 4. destroy(), when the consumer gives up the ID.
// After every call, the caller drains outgoing() and reports(), and reads deadline() again.
//
// The agent fills in the IDs, GUIDs and CM timeouts of a message, and the caller fills in the rest. agent.cc
// runs the state table, agent_calls.cc has the calls, and agent_messages.cc matches arriving MADs.
class Agent {
 public:
  Agent(const Settings& settings, const Identity& identity)
      : settings_(settings), dialect_(*settings.dialect), timing_(settings), identity_(identity) {}

  // False if the range overlaps another.
  bool listen(std::uint64_t first_service_id, std::uint64_t last_service_id);
  void stop_listening(std::uint64_t first_service_id) { services_.erase(first_service_id); }
  // The start of the range that holds a service ID.
  std::optional<std::uint64_t> range_of(std::uint64_t service_id) const;

  // These two return 0 if no ID is free.
  Id send_req(sim::Time now, const Peer& peer, wire::Req req, std::uint8_t packet_lifetime);
  Id send_sidr_req(sim::Time now, const Peer& peer, wire::SidrReq req);

  // These return false if the connection's state does not allow the call.
  bool send_rep(sim::Time now, Id id, wire::Rep rep);
  bool send_rtu(sim::Time now, Id id);
  bool send_rej(sim::Time now, Id id, wire::Rej rej);
  bool send_sidr_rep(sim::Time now, Id id, wire::SidrRep rep);
  bool send_lap(sim::Time now, Id id, wire::Lap lap);
  bool send_apr(sim::Time now, Id id, wire::Apr apr);
  bool send_dreq(sim::Time now, Id id, const wire::Dreq& dreq);
  bool send_drep(sim::Time now, Id id, base::ByteView private_data);
  // Makes a call that needs no data from the consumer: sending an empty DREQ or DREP, deferring, notifying or
  // discarding.
  bool call(sim::Time now, Id id, Input input);
  void destroy(sim::Time now, Id id);

  // Sends the connection's later messages by a new path, after its QP has migrated.
  void set_peer(Id id, const Peer& peer);

  // Returns why the MAD was dropped, or nothing.
  std::string_view receive(sim::Time now, const Peer& sender, const wire::Mad& mad);

  sim::Time deadline() const { return timers_.empty() ? sim::kNever : timers_.begin()->first; }
  void expire(sim::Time now);

  sim::Fifo<Outgoing>& outgoing() { return outgoing_; }
  sim::Fifo<Report>& reports() { return reports_; }

  State state(Id id) const;
  // Returns kIdle unless the ID is of a connection of that QP.
  State state_of_qp(Id id, std::uint32_t qpn) const;
  State alternate_path_state(Id id) const;
  const Peer& peer(Id id) const { return connections_.at(id).peer; }
  std::size_t connection_count() const { return connections_.size(); }
  // Returns the IDs of all connections, in no particular order.
  std::vector<Id> ids() const;

  // The observer is called for each transition that is taken.
  void observe(std::function<void(Role, State, Input)> observer) { observer_ = std::move(observer); }

 private:
  // The peer's GUID, and its ID or its QPN.
  using RemoteKey = std::pair<std::uint64_t, std::uint32_t>;
  // A SIDR_REQ carries no GUID, so it is identified by its sender's address.
  using SidrKey = std::tuple<std::uint16_t, wire::Gid, Id>;

  struct Connection {
    State state = State::kIdle;
    State path_state = State::kLapUnused;
    bool active = false;
    bool listed = false;  // in the tables that find duplicates and stale connections
    PathTimes path;
    std::uint8_t max_retries = 0;
    std::uint8_t retries_left = 0;
    Peer peer;
    wire::CommIds ids;
    std::uint32_t local_qpn = 0;
    std::uint32_t remote_qpn = 0;
    std::uint64_t remote_guid = 0;
    std::uint64_t service_id = 0;
    std::uint64_t transaction_id = 0;  // of the REQ or SIDR_REQ
    // For a DREP or APR: that of the last DREQ or LAP, or else of the REQ.
    std::uint64_t answer_transaction_id = 0;
    std::optional<std::uint64_t> dreq_transaction_id;  // of this side's own DREQ
    sim::Time created_at = 0;
    sim::Time response_time = 0;
    sim::Time retry_interval = 0;
    sim::Time deadline = sim::kNever;
    std::unique_ptr<wire::Mad> kept;  // the message that may have to be resent
    base::Bytes drep_data;            // the private data of each DREP that this side sends
  };

  // agent.cc
  Connection* create(sim::Time now, const Peer& peer, bool active);
  Connection* find(Id id);
  Role role_of(const Connection& connection) const;
  const Transition* transition_for(const Connection& connection, Input input) const;
  bool step(sim::Time now, Connection& connection, Input input, const wire::Mad& mad = {});
  void act(sim::Time now, Connection& connection, Action action, Input input, const wire::Mad& mad);
  void enter(sim::Time now, Connection& connection, State next);
  void send_until_answered(sim::Time now, Connection& connection, const wire::Mad& mad, sim::Time interval);
  void set_timer(Connection& connection, sim::Time deadline);
  void list(Connection& connection);
  void unlist(Connection& connection);
  std::uint64_t new_transaction(sim::Time now, Id id, wire::CmAttribute message) const;
  wire::Mad new_dreq(sim::Time now, Connection& connection, wire::Dreq dreq) const;
  wire::Mad rej_from(const Connection& connection, wire::Rej rej) const;
  static wire::Mad sidr_rep_from(const Connection& connection, wire::SidrRep rep);
  static SidrKey sidr_key(const Peer& peer, Id request_id) {
    return {peer.route.dlid, peer.route.destination, request_id};
  }

  // agent_messages.cc
  std::string_view receive_other(const Peer& sender, const wire::Mad& mad);
  std::string_view receive_req(sim::Time now, const Peer& sender, const wire::Mad& mad);
  std::string_view receive_known_req(sim::Time now, Connection& known, const Peer& sender,
                                     const wire::Mad& mad);
  std::string_view receive_new_req(sim::Time now, const Peer& sender, const wire::Mad& mad);
  std::string_view receive_rep(sim::Time now, const Peer& sender, const wire::Mad& mad);
  std::string_view receive_first_rep(sim::Time now, Connection& connection, const Peer& sender,
                                     const wire::Mad& mad);
  void end_request_as_stale(sim::Time now, Connection& connection, const wire::Mad& rep,
                            wire::RejectReason reason);
  std::string_view receive_rej(sim::Time now, const wire::Mad& mad);
  std::string_view receive_sidr_req(sim::Time now, const Peer& sender, const wire::Mad& mad);
  std::string_view receive_by_ids(sim::Time now, const Peer& sender, const wire::Mad& mad);
  std::string_view receive_set_up_answer(sim::Time now, const Peer& sender, const wire::Mad& mad);
  std::string_view offer(sim::Time now, Connection* connection, Input input, const wire::Mad& mad);
  Connection* find(wire::CommIds theirs);
  Connection* find(const sim::Lookup<RemoteKey, Id>& table, RemoteKey key);
  std::optional<wire::RejectReason> defect_of(const wire::Req& req, const Peer& sender) const;
  void refuse(const Peer& sender, const wire::Mad& mad, wire::RejectReason reason);
  void end_stale(sim::Time now, Connection& old);

  Settings settings_;
  const Dialect& dialect_;
  Timing timing_;
  Identity identity_;
  std::uint32_t ids_used_ = 0;
  std::map<std::uint64_t, std::uint64_t> services_;  // maps each range's first service ID to its last
  std::unordered_map<Id, Connection> connections_;
  sim::Lookup<RemoteKey, Id> by_remote_id_;
  sim::Lookup<RemoteKey, Id> by_remote_qp_;
  std::map<SidrKey, Id> sidr_requests_;
  std::set<std::pair<sim::Time, Id>> timers_;
  sim::Fifo<Outgoing> outgoing_;
  sim::Fifo<Report> reports_;
  std::function<void(Role, State, Input)> observer_;
};

}  // namespace rdmasim::cm
