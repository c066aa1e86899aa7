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

// Any bit that a CRC covers would do. A bit after the BTH, or in TCP's window, keeps the frame recognisable.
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

// The FPDU's length is never flipped: the receiver would wait for bytes that never come, and detect no error.
bool flip_payload_bit(base::Payload& payload, sim::Random& random) {
  constexpr std::uint64_t kSpared = wire::kMarkerSize + wire::kUlpduLengthSize;
  if (payload.size() <= kSpared) return false;
  const std::uint64_t place = kSpared + random.below(payload.size() - kSpared);
  base::Bytes byte = payload.slice(place, 1).bytes();
  byte[0] ^= static_cast<std::uint8_t>(1U << random.below(8));
  payload.overwrite(place, byte);
  return true;
}

bool needs_stream_bytes(const PacketFault& fault) {
  return fault.action == Action::kSplit || fault.past_tcp;
}

// Returns whether any field now has another value.
bool rewrite(wire::Packet& packet, const PacketFault& fault) {
  bool has_changed = false;
  for (const FieldBytes& change : fault.changed_bytes) {
    const std::optional<base::Bytes> before = wire::get_bytes(packet, wire::kind_of(packet), change.field);
    has_changed |= wire::set_bytes(packet, change.field, change.value) &&
                   before != wire::get_bytes(packet, wire::kind_of(packet), change.field);
  }
  for (const FieldValue& change : fault.changes) {
    const std::optional<std::uint64_t> before = change.field->get(packet, wire::kind_of(packet));
    has_changed |= change.field->set(packet, change.value) && before != change.value;
  }
  return has_changed;
}

}  // namespace

FaultInjector::FaultInjector(sim::EventQueue& queue, CargoPool& pool, const std::vector<PacketFault>& faults,
                             std::uint64_t seed)
    : queue_(queue), pool_(pool) {
  for (const PacketFault& fault : faults) {
    faults_.push_back({fault, sim::Random(seed, fault.identity, "fault"), patterns_.add(fault.pattern),
                       fault.until ? patterns_.add(*fault.until) : 0});
  }
  matches_ = std::vector<Matches>(patterns_.size());
  for (std::size_t i = 0; i < faults.size(); ++i) {
    Matches& matches = matches_[faults_[i].pattern];
    (needs_stream_bytes(faults[i]) ? matches.segments : matches.packets).add(i, faults[i].nth);
  }
}

base::Strikes FaultInjector::strikes_of(std::size_t fault) const {
  const Armed& armed = faults_[fault];
  const Matches& matches = matches_[armed.pattern];
  return {(needs_stream_bytes(armed.fault) ? matches.segments : matches.packets).occurrences(),
          armed.strikes};
}

std::size_t FaultInjector::held_for_trigger() const {
  std::size_t count = 0;
  for (const Matches& matches : matches_) count += matches.awaited_by.size();
  return count;
}

void FaultInjector::add_striking(const std::vector<std::size_t>& selected, const SentPacket& sent) {
  for (const std::size_t index : selected) {
    Armed& armed = faults_[index];
    const PacketFault& fault = armed.fault;
    // Random faults skip pause frames unless they name them. One lost pause overflows a buffer, which would
    // turn a small loss rate into a large one.
    if (fault.probability && sent.kind == wire::PacketKind::kPfc && !fault.pattern.kind) continue;
    if (!fault.probability || armed.random.chance(*fault.probability)) striking_.push_back(&armed);
  }
}

void FaultInjector::select(const SentPacket& sent, Cargo& cargo) {
  striking_.clear();
  const bool has_stream_bytes = wire::is_stream(sent.kind) && sent.packet.payload.size() >= 2;
  for (const std::size_t pattern : patterns_.matches(sent)) {
    Matches& matches = matches_[pattern];
    triggered_.merge(matches.awaited_by, [](const Held& a, const Held& b) { return a.order < b.order; });
    add_striking(matches.packets.count_one(), sent);
    if (has_stream_bytes) add_striking(matches.segments.count_one(), sent);
  }
  if (striking_.empty()) return;
  // The faults lie in one vector, so sorting their addresses gives the scenario's order.
  std::ranges::sort(striking_);
  std::string note;
  for (const Armed* armed : striking_) note += (note.empty() ? "fault: " : ", ") + describe(armed->fault);
  cargo.make_odd().fault_note = std::move(note);
}

bool FaultInjector::Armed::damage(Cargo& cargo) {
  if (fault.action == Action::kRewrite) return rewrite(cargo.packet, fault);
  if (fault.past_tcp) return flip_payload_bit(cargo.packet.payload, random);
  cargo.make_odd().flipped_bit = choose_bit(cargo.packet, random);
  return true;
}

FaultInjector::Treatment FaultInjector::treat(Cargo& cargo) {
  const auto any_does = [this](Action action) {
    return std::ranges::any_of(striking_,
                               [action](const Armed* armed) { return armed->fault.action == action; });
  };
  Treatment treatment{.is_dropped = any_does(Action::kDrop)};
  // Damage counts as a strike only if the packet, or a copy of it, arrives.
  const bool arrives = !treatment.is_dropped || any_does(Action::kDuplicate);
  bool is_corrupted = false;
  for (Armed* armed : striking_) {
    const Action action = armed->fault.action;
    if (action == Action::kDrop) ++armed->strikes;
    if (action == Action::kDelay && treatment.delay == nullptr) treatment.delay = armed;
    if (action == Action::kSplit) treatment.splitter = armed;
    // A second flip could undo the first, or make an error that a CRC misses.
    const bool damages = action == Action::kRewrite || (action == Action::kCorrupt && !is_corrupted);
    is_corrupted = is_corrupted || action == Action::kCorrupt;
    if (damages && armed->damage(cargo) && arrives) ++armed->strikes;
  }
  return treatment;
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
  if (!others.empty()) ++armed.strikes;
  return others;
}

void FaultInjector::apply(Port& port, Frame frame) {
  sim::Time arrival = port.occupy(frame);
  Cargo& cargo = *frame.cargo;
  const Treatment treatment = treat(cargo);
  Armed* const splitter = treatment.splitter;
  const auto pass_on = [&](Frame piece) {
    if (treatment.delay != nullptr) {
      hold(port, piece, *treatment.delay, arrival);
    } else {
      port.launch(piece, arrival);
    }
  };

  const std::optional<Cargo> original = striking_.empty() ? std::nullopt : std::optional(cargo);
  if (treatment.is_dropped) {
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

  for (Armed* armed : striking_) {
    if (armed->fault.action != Action::kDuplicate) continue;
    Frame copy = frame;
    copy.cargo = pool_.take();
    *copy.cargo = *original;
    if (armed->fault.until || armed->fault.by > 0) {
      hold(port, copy, *armed, arrival);
    } else {
      ++armed->strikes;
      port.launch(copy, port.occupy(copy));
    }
  }

  // Held packets that this packet releases arrive just after it, which is the order that the fault asks for.
  for (Held& held : triggered_) {
    ++held.cause.strikes;
    held.release.set(std::max(arrival + 1, held.due));
  }
  timed_.splice(timed_.end(), triggered_);
}

FaultInjector::Held::Held(FaultInjector& injector, Port& from, Frame held, Armed& held_by)
    : port(from),
      frame(held),
      cause(held_by),
      order(injector.held_count_++),
      release(injector.queue_, [this, &injector] { injector.deliver(self); }) {}

void FaultInjector::hold(Port& port, Frame frame, Armed& cause, sim::Time arrival) {
  const PacketFault& fault = cause.fault;
  std::list<Held>& list = fault.until ? matches_[cause.trigger].awaited_by : timed_;
  const auto held = list.emplace(list.end(), *this, port, frame, cause);
  held->self = held;
  held->due = arrival;
  if (fault.until) return;
  if (fault.by > 0) ++cause.strikes;
  held->release.set(arrival + fault.by);
}

void FaultInjector::deliver(std::list<Held>::iterator held) {
  // This call comes from the entry's own timer, so the entry is freed at the next delivery and not now.
  delivered_.clear();
  delivered_.splice(delivered_.end(), timed_, held);
  held->port.deliver_late(held->frame);
}

}  // namespace rdmasim::fabric
