#include "analysis/outline/event_reader.h"

#include <algorithm>
#include <utility>

#include "analysis/outline/attributes.h"

namespace rdmasim::analysis {
namespace {

using wire::PacketKind;

Event event_for(const traces::Captured& item, const traces::Place& place) {
  Event event{.name = base::name_of(wire::kPacketKinds, item.kind),
              .attributes = attributes_of(item, place),
              .frame = item.frame,
              .time = item.time,
              .position = place.position};
  if (item.kind == PacketKind::kRcAtomicAck) event.atomic_result = item.packet->atomic_ack.original;
  return event;
}

// Returns nothing for a packet that outlines leave out.
std::optional<Lane> lane_of(const traces::Captured& item, const traces::Connection& connection) {
  const PacketKind kind = item.kind;
  // After a failure both sides close, and which is first is a race.
  if (kind == PacketKind::kTcpFin || kind == PacketKind::kTcpRst)
    return connection.rejection || connection.termination ? std::nullopt : std::optional(Lane::kControl);
  if (wire::is_cm(kind) || wire::is_start_frame(kind) || kind == PacketKind::kRdmapTerminate)
    return Lane::kControl;
  if (kind == PacketKind::kRcNak || kind == PacketKind::kRcRnrNak) return Lane::kRefusals;
  if (kind == PacketKind::kRcAck) return Lane::kAcks;
  if (kind == PacketKind::kRcReadResponse || kind == PacketKind::kRcAtomicAck ||
      kind == PacketKind::kRdmapReadResponse || wire::is_sa_response(kind))
    return Lane::kResponses;
  return wire::is_plain_tcp(kind) ? std::nullopt : std::optional(Lane::kRequests);
}

bool carries_messages(Lane lane) {
  return lane == Lane::kRequests || lane == Lane::kResponses;
}

}  // namespace

void EventReader::take(const traces::Captured& item) {
  const traces::Place place = table_.take(item);
  if (item.is_copy || item.kind == PacketKind::kPfc || item.kind == PacketKind::kCnp) return;
  if (place.connection == nullptr || !item.is_usable() || item.kind == PacketKind::kUnknown) {
    packets_left_out_ += item.is_bare_tcp() ? 0 : 1;
    return;
  }
  const traces::Connection& connection = *place.connection;
  std::array<Side, 2>& sides = open_[connection.number];
  if (const auto half = open_.extract(place.absorbed)) {
    sides[1] = std::move(half.mapped()[0]);
    listener_.join(connection.number, place.absorbed);
  }
  const auto pieces_in = [&](Lane lane) -> std::vector<Piece>& {
    std::vector<Piece>& pieces = sides[place.side].lanes[static_cast<std::size_t>(lane)];
    if (pieces.size() / 2 >= held_) release(connection, place.side, lane, held_);
    return pieces;
  };
  if (place.goes_back) {
    pieces_in(Lane::kResends)
        .push_back(
            {{.name = kResendEvent, .frame = item.frame, .time = item.time, .position = place.position}});
  }
  const std::optional<Lane> lane = lane_of(item, connection);
  if (!place.is_new || !lane || (lane == Lane::kAcks && !with_acks_)) return;
  if (carries_messages(*lane)) {
    add_data(item, place, pieces_in(*lane));
  } else if (item.kind == PacketKind::kTcpFin || item.kind == PacketKind::kTcpRst) {
    pieces_in(*lane).push_back({{.name = kCloseEvent, .frame = item.frame, .time = item.time}});
  } else {
    pieces_in(*lane).push_back({event_for(item, place)});
  }
}

void EventReader::add_data(const traces::Captured& item, const traces::Place& place,
                           std::vector<Piece>& pieces) {
  const wire::Packet& packet = *item.packet;
  Piece piece{.bytes = packet.payload.size(), .starts = packet.info().starts(), .ends = packet.info().ends()};
  if (wire::is_rdmap(item.kind)) {
    const wire::DdpSegment segment = wire::segment_in(packet).value_or(wire::DdpSegment());
    piece = {
        .bytes = segment.payload.size(), .starts = packet.tag.starts_message, .ends = segment.control.last};
  }
  Piece* const last = pieces.empty() ? nullptr : &pieces.back();
  const bool follows = last != nullptr && (wire::is_rdmap(item.kind) ||
                                           last->event.position + last->event.packets == place.position);
  if (follows && !last->ends && !piece.starts) {
    last->bytes += piece.bytes;
    last->ends = piece.ends;
    ++last->event.packets;
    if (!piece.ends) return;
    for (Attribute& attribute : attributes_of(item, place))
      last->event.attributes.push_back(std::move(attribute));
    return;
  }
  piece.event = event_for(item, place);
  if (place.connection->is_nvme) piece.event.capsule = capsule_in(item);
  pieces.push_back(std::move(piece));
}

// Keys are numbered in the order of their first use. Addresses become offsets from the first address used
// with the key.
void EventReader::map_keys(Event& request, std::map<std::int64_t, KeyUse>& keys) {
  KeyUse* key = nullptr;
  for (Attribute& attribute : request.attributes) {
    if (attribute.name == "key" || attribute.name == "invalidates") {
      key = &keys.try_emplace(attribute.number, KeyUse{std::ssize(keys) + 1}).first->second;
      attribute.number = key->number;
    } else if (attribute.name == "offset" && key != nullptr) {
      const auto address = static_cast<std::uint64_t>(attribute.number);
      // An atomic's alignment is part of its meaning.
      const std::uint64_t aligned = request.is(PacketKind::kRcAtomic) ? address / 8 * 8 : address;
      key->first_address = key->first_address.value_or(aligned);
      attribute.number = static_cast<std::int64_t>(address - *key->first_address);
    }
  }
}

void EventReader::release(const traces::Connection& connection, std::size_t side, Lane lane,
                          std::size_t kept) {
  Side& sender = open_.at(connection.number)[side];
  std::vector<Piece>& pieces = sender.lanes[static_cast<std::size_t>(lane)];
  const bool has_psns =
      connection.type == traces::Connection::Type::kRc || connection.type == traces::Connection::Type::kUc;
  if (has_psns && carries_messages(lane))
    std::ranges::stable_sort(pieces, {}, [](const Piece& piece) { return piece.event.position; });
  const bool is_requester = lane == Lane::kRequests || lane == Lane::kResends;
  const std::int64_t first_position = connection.sides[is_requester ? side : 1 - side].requests.lowest();
  auto piece = pieces.begin();
  while (static_cast<std::size_t>(pieces.end() - piece) > kept) {
    Piece whole = std::move(*piece++);
    Event& event = whole.event;
    // A response that is asked for again from the middle starts afresh there.
    const bool restarts = event.is(PacketKind::kRcReadResponse);
    for (; piece != pieces.end() && !whole.ends && (!piece->starts || restarts) &&
           piece->event.name == event.name && piece->event.position == event.position + event.packets;
         ++piece) {
      whole.bytes += piece->bytes;
      whole.ends = piece->ends;
      event.packets += piece->event.packets;
      event.frame = std::min(event.frame, piece->event.frame);
      event.time = std::min(event.time, piece->event.time);
      event.attributes.insert(event.attributes.end(), piece->event.attributes.begin(),
                              piece->event.attributes.end());
    }
    const bool has_one_size = event.is(PacketKind::kRcAtomic) || event.is(PacketKind::kRcAtomicAck) ||
                              event.name.starts_with("sa.");
    if (carries_messages(lane) && event.find("size") == nullptr && !has_one_size)
      event.attributes.insert(event.attributes.begin(), {"size", static_cast<std::int64_t>(whole.bytes)});
    // On iWARP the number of segments follows from TCP's MSS, and may change at any time.
    if (has_psns && event.packets > 1) event.attributes.push_back({"packets", event.packets});
    if (!whole.starts || !whole.ends) event.attributes.push_back({"partial", 1});
    if (lane == Lane::kRequests) map_keys(event, sender.keys);
    if (lane != Lane::kControl) event.position -= first_position;
    if (lane >= Lane::kRefusals) event.attributes.push_back({"psn", event.position});
    listener_.add(connection.number, side, lane, std::move(event));
  }
  pieces.erase(pieces.begin(), piece);
}

void EventReader::retire(const traces::Connection& connection) {
  if (!open_.contains(connection.number)) return;
  for (const std::size_t side : {0U, 1U}) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) release(connection, side, static_cast<Lane>(lane), 0);
  }
  open_.erase(connection.number);
  listener_.end(connection);
}

}  // namespace rdmasim::analysis
