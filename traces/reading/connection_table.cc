#include "traces/reading/connection_table.h"

#include <algorithm>

#include "models/transport/timers.h"
#include "sim/hash.h"
#include "traces/reading/connection_progress.h"

namespace rdmasim::traces {
namespace {

using wire::PacketKind;
using Type = Connection::Type;

using Stage = Connection::State;

// The newest connections are kept in any case, which costs little.
constexpr std::size_t kNewestKept = 2048;
// No packet is in transit for longer than this.
constexpr sim::Time kLongestTransit = 100 * sim::kMillisecond;

std::uint64_t pair_of(std::uint32_t first, std::uint32_t second) {
  return std::uint64_t{first} << 32 | second;
}

bool starts_afresh(const Connection& connection, const Connection::Side& sender, std::uint32_t psn) {
  if (connection.req || connection.rep || !sender.requests.has_origin() || sender.unsized_read) return false;
  return std::abs(sender.requests.position_of(psn) - sender.requests.end()) > kWidestPsnWindow;
}

// Returns how long either side may go on repeating a message. If no REQ was seen, Linux's values are assumed.
sim::Time cm_retry_span(const Connection& connection) {
  const std::optional<wire::Req>& req = connection.req;
  const unsigned timeout = req ? std::max(req->remote_response_timeout, req->local_response_timeout) : 20;
  return (req ? req->max_cm_retries + 2 : 17) * transport::exponent_time(timeout) + kLongestTransit;
}

// A REQ's ID includes its starting PSN, which tells a repeated REQ from a new one that reuses an old ID.
std::uint64_t retired_id(fabric::NodeId initiator, fabric::NodeId peer, std::uint32_t id,
                         std::optional<std::uint32_t> starting_psn = std::nullopt) {
  return sim::mix(sim::mix(pair_of(initiator, peer)) + pair_of(id, starting_psn.value_or(UINT32_MAX)));
}

// XRC has a transport type of its own, and then the extended type 1.
Type type_asked_for(const wire::Mad& mad) {
  const unsigned type = wire::message_in<wire::Req>(mad).transport_type;
  if (type == 3 && wire::read_bits(mad, wire::byte(wire::MadHeader::kSize + 51, 2, 0)) == 1)
    return Type::kXrc;
  return type == wire::Req::kUc ? Type::kUc : Type::kRc;
}

// An XRC target gives its QPN in the field of the EE context.
std::uint32_t qpn_in_rep(const wire::Mad& mad, Type type) {
  if (type != Type::kXrc) return wire::message_in<wire::Rep>(mad).local_qpn;
  return static_cast<std::uint32_t>(wire::read_bits(mad, wire::whole(wire::MadHeader::kSize + 16, 3)));
}

}  // namespace

ConnectionTable::Reference ConnectionTable::find(Space space, fabric::NodeId from, fabric::NodeId to,
                                                 std::uint64_t name) const {
  const auto found = index_.find({static_cast<unsigned>(space), from, to, name});
  return found == index_.end() ? Reference() : found->second;
}

void ConnectionTable::list(Reference sender, Space space, std::uint64_t name) {
  const std::array<Connection::Side, 2>& sides = sender.entry->connection.sides;
  const Key key{static_cast<unsigned>(space), sides[sender.side].host, sides[1 - sender.side].host, name};
  Reference& listed = index_[key];
  if (listed.entry == sender.entry) return;
  if (listed.entry != nullptr) listed.entry->connection.is_superseded = true;
  listed = sender;
  sender.entry->keys.push_back(key);
}

void ConnectionTable::name_qp(Reference owner, std::uint32_t qpn) {
  if (owner.side == 0 && owner.entry->waits_for_response) {
    owner.entry->waits_for_response = false;
    waiting_.remove(owner.entry->connection);
  }
  owner.entry->connection.sides[owner.side].qpn = qpn;
  list({owner.entry, 1 - owner.side}, Space::kQp, qpn);
}

ConnectionTable::Entry& ConnectionTable::open(const Captured& item, Type type, std::size_t side) {
  Entry& entry = entries_[++last_number_];
  Connection& connection = entry.connection;
  connection.number = last_number_;
  connection.transport = item.transport;
  connection.type = type;
  connection.first_frame = item.frame;
  connection.first_time = item.time;
  connection.sides[side].host = item.from;
  connection.sides[1 - side].host = item.to;
  return entry;
}

void ConnectionTable::erase(Entry& entry) {
  waiting_.remove(entry.connection);
  for (const Key& key : entry.keys) {
    if (const auto listed = index_.find(key); listed != index_.end() && listed->second.entry == &entry)
      index_.erase(listed);
  }
  entries_.erase(std::uint64_t{entry.connection.number});
}

// A connection whose DREQ has no answer is kept until the CM must have given up.
void ConnectionTable::retire_quiet_entries(sim::Time now) {
  for (auto next = entries_.begin(); next != entries_.end() && next->first + kNewestKept <= last_number_;) {
    Entry& entry = next++->second;
    const Connection& connection = entry.connection;
    const bool has_cm = connection.type != Type::kIwarp;
    const bool has_ended =
        connection.state == Stage::kClosed || (has_cm && connection.state == Stage::kRejected);
    const sim::Time span = cm_retry_span(connection);
    const bool is_quiet = now - entry.last_time > (has_ended && !entry.is_troubled ? kLongestTransit : span);
    if (!is_quiet || !(has_ended || (has_cm && connection.state == Stage::kClosing))) continue;
    if (const std::optional<std::uint32_t> id = entry.initiators_id) {
      const fabric::NodeId initiator = connection.sides[0].host;
      const fabric::NodeId peer = connection.sides[1].host;
      retired_.add(retired_id(initiator, peer, *id), now, span);
      if (connection.rej && connection.req)
        retired_.add(retired_id(initiator, peer, *id, connection.req->starting_psn), now, span);
    }
    on_retired_(connection);
    erase(entry);
  }
  entries_kept_ = entries_.size();
}

bool ConnectionTable::is_of_retired(const Captured& item, const wire::Mad& mad) const {
  const auto ids = wire::message_in<wire::CommIds>(mad);
  if (item.kind == PacketKind::kCmReq) {
    return retired_.contains(
        retired_id(item.from, item.to, ids.local, wire::message_in<wire::Req>(mad).starting_psn));
  }
  return retired_.contains(retired_id(item.from, item.to, ids.local)) ||
         retired_.contains(retired_id(item.to, item.from, ids.remote));
}

Place ConnectionTable::take(const Captured& item) {
  if (entries_.size() >= 2 * std::max(kNewestKept, entries_kept_)) retire_quiet_entries(item.time);
  if (item.kind == PacketKind::kPfc || item.kind == PacketKind::kCmClassPortInfo) return {};
  Place place;
  const bool is_datagram = item.kind == PacketKind::kUdSend || wire::is_sa(item.kind);
  const Reference sender = wire::is_stream(item.kind) ? place_segment(item)
                           : wire::is_cm(item.kind)   ? place_cm_message(item, place)
                           : is_datagram              ? place_datagram(item)
                                                      : place_connected(item, place);
  if (sender.entry == nullptr) return {};
  Connection& connection = sender.entry->connection;
  place.connection = &connection;
  place.side = sender.side;
  if (!item.is_usable()) return place;
  advance_connection(item, place);
  Entry& entry = *sender.entry;
  entry.last_time = item.time;
  if (item.fate != Fate::kUntouched || (place.is_resent && wire::is_cm(item.kind))) entry.is_troubled = true;
  if (entry.waits_for_response && place.is_new) waiting_.update(connection);
  return place;
}

void ConnectionTable::finish() {
  for (const auto& [number, entry] : entries_) on_retired_(entry.connection);
  waiting_ = {};
  index_.clear();
  entries_.clear();
}

ConnectionTable::Reference ConnectionTable::place_segment(const Captured& item) {
  const wire::TcpHeader& header = item.packet->tcp;
  const Reference known =
      find(Space::kPorts, item.from, item.to, pair_of(header.source_port, header.destination_port));
  if (item.is_bare_tcp() || !item.is_usable() || (known.entry != nullptr && item.kind != PacketKind::kMpaReq))
    return known;
  const std::size_t side = item.kind == PacketKind::kMpaRep ? 1 : 0;
  Entry& entry = open(item, Type::kIwarp, side);
  entry.connection.sides[side].port = header.source_port;
  entry.connection.sides[1 - side].port = header.destination_port;
  list({&entry, side}, Space::kPorts, pair_of(header.source_port, header.destination_port));
  list({&entry, 1 - side}, Space::kPorts, pair_of(header.destination_port, header.source_port));
  return {&entry, side};
}

ConnectionTable::Reference ConnectionTable::place_sidr(const Captured& item, const wire::Mad& mad) {
  const std::uint32_t id = wire::message_in<wire::SidrReq>(mad).request_id;
  const std::size_t side = item.kind == PacketKind::kCmSidrReq ? 0 : 1;
  Entry* entry =
      (side == 0 ? find(Space::kSidr, item.from, item.to, id) : find(Space::kSidr, item.to, item.from, id))
          .entry;
  const bool is_retired =
      retired_.contains(side == 0 ? retired_id(item.from, item.to, id) : retired_id(item.to, item.from, id));
  if (entry == nullptr && item.is_usable() && !is_retired) {
    entry = &open(item, Type::kSidr, side);
    entry->initiators_id = id;
    list({entry, 0}, Space::kSidr, id);
  }
  return {entry, side};
}

ConnectionTable::Reference ConnectionTable::place_cm_message(const Captured& item, Place& place) {
  const wire::Mad mad = *wire::mad_of(*item.packet);
  if (item.kind == PacketKind::kCmSidrReq || item.kind == PacketKind::kCmSidrRep)
    return place_sidr(item, mad);
  const auto ids = wire::message_in<wire::CommIds>(mad);
  const bool is_req = item.kind == PacketKind::kCmReq;
  Reference sender = is_req ? Reference() : find(Space::kCommId, item.to, item.from, ids.remote);
  sender.side = 1 - sender.side;
  if (sender.entry == nullptr) sender = find(Space::kCommId, item.from, item.to, ids.local);
  if (!item.is_usable() || (sender.entry == nullptr && is_of_retired(item, mad))) return sender;

  if (is_req) {
    const auto req = wire::message_in<wire::Req>(mad);
    const Connection* const known = sender.entry != nullptr ? &sender.entry->connection : nullptr;
    if (known != nullptr && known->req && known->req->starting_psn == req.starting_psn) return sender;
    sender = {&open(item, type_asked_for(mad), 0), 0};
    name_qp(sender, req.local_qpn);
    place.names_new_qp = true;
  } else if (sender.entry == nullptr) {
    const std::size_t side = item.kind == PacketKind::kCmRep ? 1 : 0;
    if (item.kind == PacketKind::kCmDreq)
      sender = find(Space::kQp, item.from, item.to, wire::message_in<wire::Dreq>(mad).remote_qpn);
    if (sender.entry == nullptr) sender = {&open(item, Type::kRc, side), side};
    if (ids.remote != 0) list({sender.entry, 1 - sender.side}, Space::kCommId, ids.remote);
  }
  if (item.kind == PacketKind::kCmRep && !sender.entry->connection.rep) {
    name_qp(sender, qpn_in_rep(mad, sender.entry->connection.type));
    place.names_new_qp = true;
  }
  if (ids.local != 0 || is_req) list(sender, Space::kCommId, ids.local);
  if (!sender.entry->initiators_id) sender.entry->initiators_id = sender.side == 0 ? ids.local : ids.remote;
  return sender;
}

ConnectionTable::Reference ConnectionTable::place_datagram(const Captured& item) {
  const std::uint32_t own = item.packet->deth.src_qp;
  const std::uint32_t peers = item.packet->bth.dest_qp;
  const Reference known = find(Space::kDatagram, item.from, item.to, pair_of(own, peers));
  if (known.entry != nullptr || !item.is_usable()) return known;
  Entry& entry = open(item, Type::kUd, 0);
  entry.connection.sides[0].qpn = own;
  entry.connection.sides[1].qpn = peers;
  list({&entry, 0}, Space::kDatagram, pair_of(own, peers));
  list({&entry, 1}, Space::kDatagram, pair_of(peers, own));
  return {&entry, 0};
}

ConnectionTable::Reference ConnectionTable::place_connected(const Captured& item, Place& place) {
  const wire::Bth& bth = item.packet->bth;
  Reference sender = find(Space::kQp, item.from, item.to, bth.dest_qp);
  if (!item.is_usable() || item.kind == PacketKind::kCnp || item.has_unknown_opcode()) return sender;
  Connection* const known = sender.entry != nullptr ? &sender.entry->connection : nullptr;
  const bool is_response = item.packet->info().is_response();
  if (is_response) {
    if (known != nullptr && known->sides[1 - sender.side].requests.has_origin()) return sender;
    if (Entry* const requests = requester_of(item); requests != nullptr && requests != sender.entry)
      return join(*requests, sender, item, place);
    if (known != nullptr) return sender;
  } else if (known != nullptr && !starts_afresh(*known, known->sides[sender.side], bth.psn)) {
    return sender;
  }
  const bool is_reliable = wire::service_of(bth.opcode) == wire::Service::kRc;
  Entry& entry = open(item, item.is_xrc ? Type::kXrc : is_reliable ? Type::kRc : Type::kUc, 0);
  name_qp({&entry, 1}, bth.dest_qp);
  entry.waits_for_response = is_reliable && !is_response;
  return {&entry, 0};
}

ConnectionTable::Entry* ConnectionTable::requester_of(const Captured& response) {
  const Connection* const requester = waiting_.answered_by(response);
  if (requester == nullptr) return nullptr;
  Entry& entry = entries_.at(requester->number);
  entry.waits_for_response = false;
  waiting_.remove(*requester);
  return &entry;
}

// Joins the two directions of a connection. Until now, each half has seen only the packets of its own first
// side.
ConnectionTable::Reference ConnectionTable::join(Entry& requests, Reference responses,
                                                 const Captured& response, Place& place) {
  const bool is_a_half = responses.entry != nullptr && responses.side == 0 &&
                         !responses.entry->connection.sides[0].qpn && responses.entry->keys.size() == 1 &&
                         requests.keys.size() == 1;
  if (!is_a_half) {
    name_qp({&requests, 0}, response.packet->bth.dest_qp);
    return {&requests, 1};
  }
  const bool requests_came_first = requests.connection.number < responses.entry->connection.number;
  Entry& kept = requests_came_first ? requests : *responses.entry;
  Entry& other = requests_came_first ? *responses.entry : requests;
  Connection& whole = kept.connection;
  const std::uint32_t first_qpn = *other.connection.sides[1].qpn;
  const std::optional<std::uint32_t> second_qpn = whole.sides[1].qpn;
  whole.sides[1] = std::move(other.connection.sides[0]);
  whole.sides[1].qpn = second_qpn;
  whole.mtu = std::max(whole.mtu, other.connection.mtu);
  whole.is_guessed = whole.is_guessed || other.connection.is_guessed;
  if (whole.dialogue && other.connection.dialogue)
    whole.dialogue->flows[1] = std::move(other.connection.dialogue->flows[0]);
  place.absorbed = other.connection.number;
  erase(other);
  name_qp({&kept, 0}, first_qpn);
  return {&kept, requests_came_first ? 1U : 0U};
}

}  // namespace rdmasim::traces
