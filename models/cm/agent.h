#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "models/cm/state_table.h"
#include "models/wire/cm_messages.h"
#include "sim/fifo.h"
#include "sim/time.h"

namespace rdmasim::cm {

// A local communication ID.
using Id = std::uint32_t;

// How to reach the agent at the other end.
struct Peer {
  std::uint8_t port = 1;
  wire::Gid local_gid{};  // of that port
  wire::Route route;
  std::uint16_t pkey = wire::kDefaultPkey;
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

// Timeouts are exponents.
struct Settings {
  std::uint8_t response_timeout = 20;
  std::uint8_t max_retries = 15;
  std::uint8_t service_timeout = 24;
};

// The exponent that roughly covers a round trip plus an adapter's delay in acknowledging.
std::uint8_t ack_timeout_for(std::uint8_t ack_delay, std::uint8_t packet_lifetime);

// One host's InfiniBand connection manager. It does no I/O: callers feed it calls, MADs and the time, and
// pull MADs, reports and a deadline. It fills in the IDs and CM timeouts; the rest of a message is theirs.
class Agent {
 public:
  Agent(const Settings& settings, std::uint32_t id_scrambler)
      : settings_(settings), id_scrambler_(id_scrambler) {}

  void listen(std::uint64_t service_id) { services_.insert(service_id); }

  // The others return false if the connection's state does not allow the call.
  Id send_req(sim::Time now, const Peer& peer, wire::Req req, std::uint8_t packet_lifetime);
  bool send_rep(sim::Time now, Id id, wire::Rep rep);
  bool send_rtu(sim::Time now, Id id);
  bool send_rej(sim::Time now, Id id, wire::Rej rej);
  bool send_dreq(sim::Time now, Id id);
  bool send_drep(sim::Time now, Id id);

  // Returns why the MAD was dropped, or nothing.
  std::string_view receive(sim::Time now, const Peer& sender, const wire::Mad& mad);

  sim::Time deadline() const { return timers_.empty() ? sim::kNever : timers_.begin()->first; }
  void expire(sim::Time now);

  sim::Fifo<Outgoing>& outgoing() { return outgoing_; }
  sim::Fifo<Report>& reports() { return reports_; }

  State state(Id id) const;
  std::size_t connection_count() const { return connections_.size(); }

 private:
  // The peer's GUID and its ID for the connection.
  using RemoteKey = std::pair<std::uint64_t, Id>;

  struct Connection {
    State state = State::kIdle;
    Peer peer;
    wire::CommIds ids;
    std::uint64_t transaction_id = 0;
    std::optional<RemoteKey> request_key;  // of the passive side
    std::uint32_t local_qpn = 0;
    std::uint32_t remote_qpn = 0;
    std::uint8_t path_timeout = 0;
    std::uint8_t max_retries = 0;
    std::uint8_t retries_left = 0;
    sim::Time response_time = 0;
    sim::Time retry_interval = 0;
    sim::Time deadline = sim::kNever;
    wire::Mad unanswered{};
  };

  Connection& create(const Peer& peer);
  Connection* find(Id id);
  bool step(sim::Time now, Connection& connection, Input input, const wire::Mad& mad);
  void act(sim::Time now, Connection& connection, const Transition& transition, const wire::Mad& mad);
  void set_timer(Connection& connection, sim::Time deadline);
  std::string_view receive_req(sim::Time now, const Peer& sender, const wire::Mad& mad);
  std::string_view receive_on(sim::Time now, Connection& connection, const wire::Mad& mad);

  template <class Message>
  bool send(sim::Time now, Id id, Input input, Message message);

  Settings settings_;
  std::uint32_t id_scrambler_;
  std::uint32_t ids_used_ = 0;
  std::set<std::uint64_t> services_;
  std::map<Id, Connection> connections_;
  std::map<RemoteKey, Id> requests_;
  std::set<std::pair<sim::Time, Id>> timers_;
  sim::Fifo<Outgoing> outgoing_;
  sim::Fifo<Report> reports_;
};

}  // namespace rdmasim::cm
