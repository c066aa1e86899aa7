#include "models/wire/fields.h"

#include <algorithm>
#include <bit>

#include "models/wire/payload_fields.h"
#include "models/wire/stream_fields.h"

namespace rdmasim::wire {
namespace {

using Value = std::optional<std::uint64_t>;

bool includes(const PacketKinds& kinds, PacketKind kind) {
  return kinds[static_cast<std::size_t>(kind)];
}

PacketKinds kinds_where(bool (*holds)(PacketKind)) {
  PacketKinds kinds;
  for (const auto& kind : kPacketKinds) kinds[static_cast<std::size_t>(kind.value)] = holds(kind.value);
  return kinds;
}

class Catalogue {
 public:
  Catalogue() {
    add_transport();
    add_route();
    add_pause();
    for (const PayloadField& field : payload_fields()) add(field.name, field.largest, field.place);
    for (const PayloadField& field : stream_fields()) add(field.name, field.largest, field.place);
  }

  std::vector<Field> fields;

 private:
  void add(const std::string& name, std::uint64_t largest, Field::Place place) {
    const auto named = [&name](const Field& field) { return field.name() == name; };
    auto field = std::find_if(fields.begin(), fields.end(), named);
    if (field == fields.end()) field = fields.emplace(fields.end(), name);
    field->add(std::move(place), largest);
  }

  // `flag` is the header's bit in OpcodeInfo; 0 if it is always there.
  template <class Header>
  void add_header(Header Packet::*header, std::uint8_t flag, const PacketKinds& kinds) {
    for (const NamedBits& field : integer_fields<Header>()) {
      const auto get = [header, flag, bits = field.bits](const Packet& packet) -> Value {
        if (flag != 0 && !packet.info().has(flag)) return std::nullopt;
        return read_bits(encode(packet.*header), bits);
      };
      const auto set = [header, bits = field.bits](Packet& packet, std::uint64_t value) {
        auto bytes = encode(packet.*header);
        write_bits(bytes, bits, value);
        const std::uint32_t own_flags = packet.bth.own_flags;
        packet.*header = decode<Header>(bytes);
        packet.bth.own_flags = own_flags;
      };
      add(field.name, field.bits.largest(), {kinds, get, set});
    }
  }

  void add_transport() {
    using enum PacketKind;
    const PacketKinds writes = only({kRcWrite, kUcWrite});
    const PacketKinds messages = writes | only({kRcSend, kUcSend, kUdSend});
    const PacketKinds with_data = messages | only({kRcReadResponse});
    add_header(&Packet::bth, 0, transport_);
    add("part", 3,
        {with_data, [](const Packet& packet) { return static_cast<std::uint64_t>(packet.info().part); }});
    add("size", kLargestPathMtu, {with_data, [](const Packet& packet) { return packet.payload.size(); }});
    add("pad", 3, {with_data, [](const Packet& packet) { return packet.pad_count(); }});
    add_header(&Packet::deth, kDeth, mad_kinds() | only({kUdSend}));
    add_header(&Packet::reth, kReth, writes | only({kRcReadRequest}));
    add_header(&Packet::atomic, kAtomicEth, only({kRcAtomic}));
    add_header(&Packet::aeth, kAeth, only({kRcAck, kRcNak, kRcRnrNak, kRcAtomicAck, kRcReadResponse}));
    add_header(&Packet::atomic_ack, kAtomicAckEth, only({kRcAtomicAck}));
    add_header(&Packet::immediate, kImmediate, messages);
    add_header(&Packet::ieth, kIeth, only({kRcSend}));
  }

  template <class Member>
  void add_route_field(const std::string& name, Member Route::*member, std::uint64_t largest,
                       bool (*present)(const Route&), const PacketKinds& kinds) {
    const auto get = [member, present](const Packet& packet) -> Value {
      return present(packet.route) ? Value(packet.route.*member) : std::nullopt;
    };
    add(name, largest, {kinds, get});
  }

  void add_route() {
    const auto infiniband = [](const Route& route) { return route.is_infiniband(); };
    const auto routed = [](const Route& route) { return route.framing != Framing::kIbLocal; };
    const PacketKinds all = transport_ | stream_kinds();
    add_route_field("slid", &Route::slid, 0xffff, infiniband, transport_);
    add_route_field("dlid", &Route::dlid, 0xffff, infiniband, transport_);
    add_route_field("vl", &Route::vl, 15, infiniband, transport_);
    add_route_field(
        "sl", &Route::sl, 15, [](const Route& route) { return route.is_infiniband() || route.tagged; }, all);
    add_route_field(
        "vlan", &Route::vlan, 4095, [](const Route& route) { return route.tagged; }, all);
    add_route_field("traffic_class", &Route::traffic_class, 255, routed, all);
    add_route_field("hop_limit", &Route::hop_limit, 255, routed, all);
    add_route_field(
        "udp_source_port", &Route::udp_source_port, 0xffff,
        [](const Route& route) { return !route.is_infiniband(); }, transport_);
  }

  void add_pause() {
    // A frame may name several priorities; these describe the lowest.
    const auto priority = [](const Packet& packet) {
      return static_cast<std::size_t>(std::countr_zero(packet.pause.priorities)) % 8;
    };
    const PacketKinds pfc = only({PacketKind::kPfc});
    add("priority", 7, {pfc, priority, [priority](Packet& packet, std::uint64_t value) {
                          const std::uint16_t quanta = packet.pause.quanta[priority(packet)];
                          packet.pause = {.priorities = static_cast<std::uint8_t>(1U << value)};
                          packet.pause.quanta[value] = quanta;
                        }});
    add("quanta", 0xffff,
        {pfc, [priority](const Packet& packet) { return packet.pause.quanta[priority(packet)]; },
         [priority](Packet& packet, std::uint64_t value) {
           packet.pause.quanta[priority(packet)] = static_cast<std::uint16_t>(value);
         }});
  }

  const PacketKinds transport_ = ~only({PacketKind::kPfc}) & ~stream_kinds();
};

}  // namespace

PacketKinds only(std::initializer_list<PacketKind> members) {
  PacketKinds kinds;
  for (const PacketKind kind : members) kinds.set(static_cast<std::size_t>(kind));
  return kinds;
}

PacketKinds mad_kinds() {
  return kinds_where(is_mad);
}

PacketKinds stream_kinds() {
  return kinds_where(is_stream);
}

void Field::add(Place place, std::uint64_t largest) {
  places_.push_back(std::move(place));
  largest_ = std::max(largest_, largest);
}

bool Field::occurs_in(PacketKind kind) const {
  return std::any_of(places_.begin(), places_.end(),
                     [kind](const Place& place) { return includes(place.kinds, kind); });
}

std::optional<std::uint64_t> Field::get(const Packet& packet, PacketKind kind) const {
  for (const Place& place : places_) {
    if (!includes(place.kinds, kind)) continue;
    if (const Value value = place.get(packet)) return value;
  }
  return std::nullopt;
}

bool Field::set(Packet& packet, std::uint64_t value) const {
  const PacketKind kind = kind_of(packet);
  for (const Place& place : places_) {
    if (!includes(place.kinds, kind) || !place.get(packet)) continue;
    place.set(packet, value);
    return true;
  }
  return false;
}

const std::vector<Field>& packet_fields() {
  static const std::vector<Field> fields = Catalogue().fields;
  return fields;
}

const Field* find_field(std::string_view name) {
  for (const Field& field : packet_fields()) {
    if (field.name() == name) return &field;
  }
  return nullptr;
}

}  // namespace rdmasim::wire
