#include "models/fabric/faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "models/fabric/port.h"
#include "models/wire/mpa.h"
#include "models/wire/payload_fields.h"

namespace rdmasim::fabric {
namespace {

using Action = PacketFault::Action;

std::string describe(const PacketFault& fault) {
  const std::string wait = fault.until ? "until another packet is sent" : "by " + base::format_time(fault.by);
  switch (fault.action) {
    case Action::kDrop: return "dropped";
    case Action::kCorrupt: return fault.past_tcp ? "corrupted, with good checksums" : "corrupted";
    case Action::kSplit:
      return fault.piece_size ? "split every " + base::counted(*fault.piece_size, "byte") : "split in two";
    case Action::kDelay: return "delayed " + wait;
    case Action::kDuplicate:
      return fault.until || fault.by > 0 ? "duplicated, the copy delayed " + wait : "duplicated";
    case Action::kRewrite: break;
  }
  std::string text = "rewritten with";
  for (const FieldValue& change : fault.changes)
    text += fmt::format(" {}={:#x}", change.field->name(), change.value);
  for (const FieldBytes& change : fault.changed_bytes)
    text += fmt::format(" {}={}", change.field, base::to_hex(change.value));
  return text;
}

// Any bit that a CRC covers would do. Those after the BTH, or in TCP's window, keep the frame recognisable.
std::uint16_t choose_bit(const wire::Packet& packet, sim::Random& random) {
  if (packet.route.is_tcp()) {
    constexpr std::uint32_t kWindowOffset = 14;
    const std::uint32_t tcp =
        packet.route.ethernet_header_size() + packet.ip_size() - packet.ip_payload_size();
    return static_cast<std::uint16_t>(8 * (tcp + kWindowOffset) + random.below(16));
  }
  const std::uint32_t end = packet.frame_size() - (packet.route.is_infiniband() ? 2 : 0);
  const std::uint32_t span =
      packet.is_pause() ? 1 : packet.transport_size() - std::uint32_t{wire::Bth::kSize};

  return static_cast<std::uint16_t>(8 * (end - span) + random.below(std::uint64_t{8} * span));
}

// It spares an FPDU's length: a receiver that waits for bytes that never come would find nothing.
void flip_payload_bit(base::Payload& payload, sim::Random& random) {
  constexpr std::uint64_t kSpared = wire::kMarkerSize + wire::kUlpduLengthSize;
  if (payload.size() <= kSpared) return;
  const std::uint64_t place = kSpared + random.below(payload.size() - kSpared);
  base::Bytes byte = payload.slice(place, 1).bytes();
  byte[0] ^= static_cast<std::uint8_t>(1U << random.below(8));
  payload.overwrite(place, byte);
}

}  // namespace

FaultInjector::FaultInjector(sim::EventQueue& queue, CargoPool& pool, const std::vector<PacketFault>& faults,
                             std::uint64_t seed)
    : queue_(queue), pool_(pool) {
  for (const PacketFault& fault : faults)
    faults_.push_back({fault, sim::Random(seed, fault.identity, "fault")});
}

bool FaultInjector::Armed::strikes(const SentPacket& sent) {
  if (!fault.pattern.matches(sent)) return false;
  const bool needs_stream_bytes = fault.action == Action::kSplit || fault.past_tcp;
  if (needs_stream_bytes && (!wire::is_stream(sent.kind) || sent.packet.payload.size() < 2)) return false;
  // One lost pause overflows a buffer, which would turn a small rate of loss into a large one.
  if (fault.probability && sent.kind == wire::PacketKind::kPfc && !fault.pattern.kind) return false;
  ++matches;
  if (fault.probability) return random.chance(*fault.probability);
  return base::selects(fault.nth, matches);
}

void FaultInjector::select(const SentPacket& sent, Cargo& cargo) {
  for (auto held = untriggered_.begin(); held != untriggered_.end();) {
    const auto current = held++;
    if (current->fault.until->matches(sent)) triggered_.splice(triggered_.end(), untriggered_, current);
  }
  striking_.clear();
  std::string note;
  for (Armed& armed : faults_) {
    if (!armed.strikes(sent)) continue;
    ++armed.hits;
    striking_.push_back(&armed);
    note += (note.empty() ? "fault: " : ", ") + describe(armed.fault);
  }
  if (!note.empty()) cargo.fault_note = std::make_shared<const std::string>(std::move(note));
}

void FaultInjector::Armed::damage(Cargo& cargo) {
  if (fault.past_tcp) {
    flip_payload_bit(cargo.packet.payload, random);
  } else if (fault.action == Action::kCorrupt) {
    cargo.flipped_bit = choose_bit(cargo.packet, random);
  }
  for (const FieldBytes& change : fault.changed_bytes)
    wire::set_bytes(cargo.packet, change.field, change.value);
  for (const FieldValue& change : fault.changes) change.field->set(cargo.packet, change.value);
}

// Leaves the first piece in the frame, and returns the others.
std::vector<Frame> FaultInjector::split(Frame frame, Armed& armed) {
  const Cargo whole = *frame.cargo;
  const std::uint32_t size = whole.packet.payload_size();
  const auto first = armed.fault.piece_size.value_or(1 + armed.random.below(size - 1));
  const std::uint32_t later = armed.fault.piece_size.value_or(size);
  std::vector<Frame> others;
  for (std::uint32_t at = 0; at < size; at += frame.cargo->packet.payload_size()) {
    if (at > 0) frame.cargo = pool_.take();
    *frame.cargo = whole;
    wire::Packet& piece = frame.cargo->packet;
    piece.payload = whole.packet.payload.slice(at, at == 0 ? first : later);
    piece.tcp.sequence += at;
    piece.tag = {};
    if (at + piece.payload_size() < size)
      piece.tcp.flags &= static_cast<std::uint8_t>(~wire::TcpHeader::kPsh);
    frame.wire_size = static_cast<std::uint16_t>(piece.wire_size());
    if (at > 0) others.push_back(frame);
  }
  return others;
}

void FaultInjector::apply(Port& port, Frame frame) {
  sim::Time arrival = port.occupy(frame);
  Cargo& cargo = *frame.cargo;
  bool dropped = false;
  bool is_corrupted = false;
  const PacketFault* delay = nullptr;
  Armed* splitter = nullptr;
  for (Armed* armed : striking_) {
    const PacketFault& fault = armed->fault;
    dropped = dropped || fault.action == Action::kDrop;
    if (fault.action == Action::kDelay && delay == nullptr) delay = &fault;
    if (fault.action == Action::kSplit) splitter = armed;
    // A second flip could undo the first, or make an error that a CRC misses.
    if (fault.action == Action::kCorrupt && std::exchange(is_corrupted, true)) continue;
    armed->damage(cargo);
  }
  const auto pass_on = [&](Frame piece) {
    if (delay != nullptr) {
      hold(port, piece, *delay, arrival);
    } else {
      port.launch(piece, arrival);
    }
  };

  const std::optional<Cargo> original = striking_.empty() ? std::nullopt : std::optional(cargo);
  if (dropped) {
    port.drop(frame, {});
  } else {
    const std::vector<Frame> others = splitter != nullptr ? split(frame, *splitter) : std::vector<Frame>();
    Frame first = frame;
    if (splitter != nullptr) first.wire_size = static_cast<std::uint16_t>(cargo.packet.wire_size());
    pass_on(first);
    for (const Frame piece : others) {
      arrival = port.occupy(piece);
      pass_on(piece);
    }
  }

  for (const Armed* armed : striking_) {
    if (armed->fault.action != Action::kDuplicate) continue;
    Frame copy = frame;
    copy.cargo = pool_.take();
    *copy.cargo = *original;
    if (armed->fault.until || armed->fault.by > 0) {
      hold(port, copy, armed->fault, arrival);
    } else {
      port.launch(copy, port.occupy(copy));
    }
  }

  // What this packet releases arrives just after it, so that the order is the one asked for.
  for (Held& held : triggered_) held.release.set(std::max(arrival + 1, held.due));
  timed_.splice(timed_.end(), triggered_);
}

FaultInjector::Held::Held(FaultInjector& injector, Port& from, Frame held, const PacketFault& cause)
    : port(from),
      frame(held),
      fault(cause),
      release(injector.queue_, [this, &injector] { injector.deliver(self); }) {}

void FaultInjector::hold(Port& port, Frame frame, const PacketFault& fault, sim::Time arrival) {
  std::list<Held>& list = fault.until ? untriggered_ : timed_;
  const auto held = list.emplace(list.end(), *this, port, frame, fault);
  held->self = held;
  held->due = arrival;
  if (!fault.until) held->release.set(arrival + fault.by);
}

void FaultInjector::deliver(std::list<Held>::iterator held) {
  // The entry's own timer is running, so it is freed at the next delivery and not now.
  delivered_.clear();
  delivered_.splice(delivered_.end(), timed_, held);
  held->port.deliver_late(held->frame);
}

}  // namespace rdmasim::fabric
