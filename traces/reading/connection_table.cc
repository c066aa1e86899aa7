#include "traces/reading/connection_table.h"

#include <algorithm>

#include "traces/reading/connection_progress.h"

namespace rdmasim::traces {
namespace {

using wire::PacketKind;
using Type = Connection::Type;

constexpr std::size_t kMostClosedKept = 2048;
constexpr std::size_t kMostUnpaired = 256;
// No QP has so many packets in flight: it has been set up afresh.
constexpr std::int64_t kLongestJump = 1 << 17;

std::uint64_t pair_of(std::uint32_t first, std::uint32_t second) {
  return std::uint64_t{first} << 32 | second;
}

bool starts_afresh(const Connection& connection, const Connection::Side& sender, std::uint32_t psn) {
  if (connection.req || connection.rep || !sender.requests.has_origin() || sender.unsized_read) return false;
  return std::abs(sender.requests.position_of(psn) - sender.requests.end()) > kLongestJump;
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
  connection.sides[side].host = item.from;
  connection.sides[1 - side].host = item.to;
  return entry;
}

void ConnectionTable::erase(Entry& entry) {
  for (const Key& key : entry.keys) {
    if (const auto listed = index_.find(key); listed != index_.end() && listed->second.entry == &entry)
      index_.erase(listed);
  }
  entries_.erase(std::uint64_t{entry.connection.number});
}

Place ConnectionTable::take(const Captured& item) {
  for (; lingering_.size() > kMostClosedKept; lingering_.pop_front()) {
    const auto oldest = entries_.find(lingering_.front());
    if (oldest == entries_.end()) continue;
    on_retired_(oldest->second.connection);
    erase(oldest->second);
  }
  if (item.kind == PacketKind::kPfc || item.kind == PacketKind::kCmClassPortInfo) return {};
  Place place;
  const Reference sender = wire::is_stream(item.kind)         ? place_segment(item)
                           : wire::is_cm(item.kind)           ? place_cm_message(item, place)
                           : item.kind == PacketKind::kUdSend ? place_datagram(item)
                                                              : place_connected(item, place);
  if (sender.entry == nullptr) return {};
  Connection& connection = sender.entry->connection;
  place.connection = &connection;
  place.side = sender.side;
  if (!item.is_usable()) return place;
  advance_connection(item, place);
  const bool is_over =
      connection.state == Connection::State::kRejected || connection.state >= Connection::State::kClosing;
  if (is_over && !std::exchange(sender.entry->is_lingering, true)) lingering_.push_back(connection.number);
  return place;
}

void ConnectionTable::finish() {
  for (const auto& [number, entry] : entries_) on_retired_(entry.connection);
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
  if (entry == nullptr && item.is_usable()) {
    entry = &open(item, Type::kSidr, side);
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
  if (!item.is_usable()) return sender;

  if (is_req) {
    const auto req = wire::message_in<wire::Req>(mad);
    const Connection* const known = sender.entry != nullptr ? &sender.entry->connection : nullptr;
    if (known != nullptr && known->req && known->req->starting_psn == req.starting_psn) return sender;
    sender = {&open(item, Type::kRc, 0), 0};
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
    name_qp(sender, wire::message_in<wire::Rep>(mad).local_qpn);
    place.names_new_qp = true;
  }
  if (ids.local != 0 || is_req) list(sender, Space::kCommId, ids.local);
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
  if (!item.is_usable() || item.kind == PacketKind::kCnp || item.kind == PacketKind::kUnknown) return sender;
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
  Entry& entry = open(item, is_reliable ? Type::kRc : Type::kUc, 0);
  name_qp({&entry, 1}, bth.dest_qp);
  if (is_reliable && !is_response) {
    std::vector<std::uint64_t>& waiting = unpaired_[{item.from, item.to}];
    if (waiting.size() == kMostUnpaired) waiting.erase(waiting.begin());
    waiting.push_back(entry.connection.number);
  }
  return {&entry, 0};
}

// The oldest whose PSNs include the response's.
ConnectionTable::Entry* ConnectionTable::requester_of(const Captured& response) {
  const auto waiting = unpaired_.find({response.to, response.from});
  if (waiting == unpaired_.end()) return nullptr;
  Entry* chosen = nullptr;
  for (const std::uint64_t number : waiting->second) {
    const auto entry = entries_.find(number);
    if (entry == entries_.end() || entry->second.connection.sides[0].qpn) continue;
    const PsnHistory& requests = entry->second.connection.sides[0].requests;
    const std::int64_t position = requests.position_of(response.packet->bth.psn);
    // A NAK may ask for packets that were lost before the first that was seen.
    const std::int64_t slack = response.kind == PacketKind::kRcNak ? 1024 : 0;
    if (position < requests.lowest() - slack || position >= requests.end() + slack) continue;
    if (chosen == nullptr) chosen = &entry->second;
    if (chosen != &entry->second) chosen->connection.is_guessed = entry->second.connection.is_guessed = true;
  }
  if (chosen != nullptr) std::erase(waiting->second, chosen->connection.number);
  return chosen;
}

// Each half has seen only the packets of its own first side.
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
  place.absorbed = other.connection.number;
  erase(other);
  name_qp({&kept, 0}, first_qpn);
  return {&kept, requests_came_first ? 1U : 0U};
}

}  // namespace rdmasim::traces
