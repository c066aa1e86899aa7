#include "traces/reading/decoder.h"

#include <algorithm>
#include <utility>

namespace rdmasim::traces {
namespace {

using wire::PacketKind;

constexpr std::size_t kMostLingering = 8192;
// A mirror's copy follows at once, and a retransmission can be the same to the bit. A CM's resend has a new
// PSN, so its copies can be told for longer.
constexpr sim::Time kCopyWindow = 50 * sim::kMicrosecond;
constexpr sim::Time kCmCopyWindow = 100 * sim::kMillisecond;

Fate fate_in(std::string_view comment) {
  if (!comment.starts_with("fault: ")) return Fate::kUntouched;
  const auto says = [comment](std::string_view word) { return comment.find(word) != std::string_view::npos; };
  if (says("rewritten") || says("corrupted")) return Fate::kAltered;
  if (says("dropped") && !says("duplicated")) return Fate::kLost;
  return says("delayed") || says("duplicated") || says("split") ? Fate::kMoved : Fate::kLost;
}

auto end_of(const wire::Gid& address, std::uint16_t port) {
  const base::ByteView bytes = address;
  return std::tuple(base::from_little_endian(bytes.first(8)), base::from_little_endian(bytes.last(8)), port);
}

// As far as the bytes go, and less than the whole key, so that one with a slip in it is still judged.
bool may_start_request(const base::Payload& data) {
  constexpr std::size_t kTelling = 3;
  const base::Bytes start = data.slice(0, kTelling).bytes();
  return std::equal(start.begin(), start.end(), wire::kMpaRequestKey.begin());
}

}  // namespace

void Decoder::read_all(CaptureReader& reader) {
  while (const std::optional<Record> record = reader.next()) take(*record, !reader.provenance().is_simulated);
}

void Decoder::take(const Record& record, bool may_hold_copies) {
  ++tally_.frames;
  const Dissection found = dissect(record.link, record.bytes, packet_);
  if (found.outcome != Dissection::Outcome::kPacket) {
    if (found.outcome == Dissection::Outcome::kUnknownLink)
      tally_.unknown_links.insert(static_cast<unsigned>(record.link));
    ++(found.outcome == Dissection::Outcome::kHeadersCut ? tally_.unreadable : tally_.unrelated);
    return;
  }
  Captured item{.frame = record.number,
                .time = record.time,
                .kind = wire::kind_of(packet_),
                .packet = &packet_,
                .transport = found.transport,
                .bytes_cut = found.bytes_cut,
                .checksum = found.checksum,
                .fate = fate_in(record.comment),
                .comment = record.comment};
  if (packet_.route.is_tcp()) {
    item.is_copy = may_hold_copies && repeats_recent(item, found.fingerprint);
    return take_segment(item, false);
  }
  item.from = addresses_.source_of(packet_.route);
  item.to = addresses_.destination_of(packet_.route);
  if (!packet_.is_pause()) {
    item.is_copy = may_hold_copies && repeats_recent(item, found.fingerprint + item.from);
    has_good_icrcs_.resize(addresses_.names().size());
    if (found.checksum == Checksum::kGood) has_good_icrcs_[item.from] = true;
    item.is_damaged =
        found.checksum == Checksum::kBad && (has_good_icrcs_[item.from] || item.fate == Fate::kAltered);
  }
  tally_.cut += item.bytes_cut > 0 ? 1 : 0;
  tally_.unreadable += item.bytes_cut > 0 && wire::is_for_gsi(packet_) ? 1 : 0;
  tally_.damaged += item.is_damaged ? 1 : 0;
  tally_.copies += item.is_copy ? 1 : 0;
  listener_(item);
}

void Decoder::take(const fabric::SentPacket& sent, std::string_view fault_note) {
  if (sent.to == fabric::kNoNode) return;
  const wire::Route& route = sent.packet.route;
  const Captured item{.frame = sent.serial,
                      .time = sent.time,
                      .from = sent.from,
                      .to = sent.to,
                      .kind = sent.kind,
                      .packet = &sent.packet,
                      .transport = route.is_tcp()          ? Transport::kIwarp
                                   : route.is_infiniband() ? Transport::kInfiniband
                                                           : Transport::kRoce,
                      .fate = fate_in(fault_note),
                      .comment = fault_note};
  if (!route.is_tcp()) return listener_(item);
  packet_ = sent.packet;
  take_segment(item, true);
}

bool Decoder::repeats_recent(const Captured& item, std::uint64_t fingerprint) {
  Recent& recent = recent_[fingerprint % recent_.size()];
  const bool is_cm = wire::is_cm(item.kind);
  const bool repeats = recent.fingerprint == fingerprint && (is_cm || recent.epoch == epoch_) &&
                       std::abs(item.time - recent.time) <= (is_cm ? kCmCopyWindow : kCopyWindow);
  if (repeats) return true;
  // What comes again after a NAK has been asked for.
  if (item.kind == PacketKind::kRcNak || item.kind == PacketKind::kRcRnrNak) ++epoch_;
  recent = {fingerprint, item.time, epoch_};
  return false;
}

void Decoder::take_segment(Captured segment, bool has_hosts) {
  wire::Packet& packet = packet_;
  packet.bth = {};
  segment.packet = &packet;
  const auto source = end_of(packet.route.source, packet.tcp.source_port);
  const auto destination = end_of(packet.route.destination, packet.tcp.destination_port);
  const bool from_first = source < destination;
  const Ends ends = from_first ? std::tuple_cat(source, destination) : std::tuple_cat(destination, source);
  Connection* const connection = connection_for(segment, ends, from_first);
  if (connection == nullptr) {
    ++tally_.unrelated;
    return;
  }
  const std::size_t side =
      from_first == connection->initiator_is_first ? MpaStream::kInitiator : MpaStream::kResponder;
  if (!connection->is_mpa) {
    ++tally_.unrelated;
    ++connection->frames_before_mpa;
    // The handshake tells where the streams start. Data that has overtaken the Request comes again, or waits.
    return connection->stream.take(side, segment, packet, [](const Captured& /*unheard*/) {});
  }
  tally_.unrelated -= std::exchange(connection->frames_before_mpa, 0);
  if (!has_hosts) {
    segment.from = addresses_.source_of(packet.route);
    segment.to = addresses_.destination_of(packet.route);
  }
  tally_.cut += segment.bytes_cut > 0 ? 1 : 0;
  tally_.copies += segment.is_copy ? 1 : 0;
  connection->stream.take(side, segment, packet, [this](const Captured& item) {
    tally_.damaged += item.is_damaged ? 1 : 0;
    listener_(item);
  });
  if (const std::string_view why = connection->stream.take_trouble(); !why.empty() && on_trouble_)
    on_trouble_(segment, why);
  if (connection->stream.is_closed() && !connection->is_lingering) linger(ends, *connection);
}

Decoder::Connection* Decoder::connection_for(const Captured& segment, const Ends& ends, bool from_first) {
  const wire::TcpHeader& header = segment.packet->tcp;
  const base::Payload& data = segment.packet->payload;
  auto found = connections_.find(ends);
  const auto begin = [&](bool initiator_is_first) -> Connection& {
    return connections_.insert_or_assign(ends, Connection{.initiator_is_first = initiator_is_first})
        .first->second;
  };
  const bool opens = header.has(wire::TcpHeader::kSyn) && !header.has(wire::TcpHeader::kAck);
  if (opens && (found == connections_.end() || !found->second.stream.began_with(header.sequence))) {
    Connection& opened = begin(from_first);
    opened.first_sequence = header.sequence + 1;
    linger(ends, opened);
    return &opened;
  }
  Connection* connection = found == connections_.end() ? nullptr : &found->second;
  if ((connection != nullptr && connection->is_mpa) || data.empty()) return connection;

  const bool from_opener = connection != nullptr && from_first == connection->initiator_is_first;
  const bool is_first_data = from_opener && header.sequence == connection->first_sequence;
  const bool is_request = starts_with_key(data, wire::kMpaRequestKey);
  if (!is_first_data || !may_start_request(data)) {
    const bool is_reply = starts_with_key(data, wire::kMpaReplyKey);
    if (!is_request && !is_reply && !FpduSkimmer::is_convincing(data, data.size() - segment.bytes_cut)) {
      // Only a little can have overtaken a Request's first byte.
      const bool may_be_request =
          from_opener && header.sequence - connection->first_sequence - 1 < wire::kMostMpaPrivateData;
      if (connection != nullptr && !may_be_request) connections_.erase(found);
      return may_be_request ? connection : nullptr;
    }
    const std::uint64_t earlier = connection != nullptr ? connection->frames_before_mpa : 0;
    connection = &begin(from_first != is_reply);
    connection->frames_before_mpa = earlier;
  }
  connection->is_mpa = true;
  connection->is_lingering = false;
  return connection;
}

void Decoder::linger(const Ends& ends, Connection& connection) {
  connection.is_lingering = true;
  connection.serial = ++last_serial_;
  lingering_.emplace_back(ends, connection.serial);
  if (lingering_.size() <= kMostLingering) return;
  const auto oldest = connections_.find(lingering_.front().first);
  if (oldest != connections_.end() && oldest->second.is_lingering &&
      oldest->second.serial == lingering_.front().second)
    connections_.erase(oldest);
  lingering_.pop_front();
}

}  // namespace rdmasim::traces
