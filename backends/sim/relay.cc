#include "backends/sim/relay.h"

#include <algorithm>

namespace rdmasim::backends {

using fabric::Cargo;
using fabric::NodeId;

namespace {

bool makes_copies(const fabric::PacketFault& fault) {
  using Action = fabric::PacketFault::Action;
  return fault.action == Action::kDuplicate || fault.action == Action::kSplit;
}

}  // namespace

Cargo& Relay::Recorder::add_with_cargo(Record record) {
  if (tape.cargoes_used == tape.cargoes.size()) tape.cargoes.emplace_back();
  record.detail = tape.cargoes_used++;
  tape.records.push_back(record);
  return tape.cargoes[record.detail];
}

// A divided run has no scripts, and so no forged packets.
void Relay::Recorder::sent(const fabric::SentPacket& sent, std::string_view fault_note) {
  Cargo& cargo =
      add_with_cargo({sent.time, Record::Kind::kSent, {}, sent.kind, sent.from, sent.to, 0, sent.serial});
  cargo.packet = sent.packet;
  cargo.oddities.reset();
  if (!fault_note.empty()) cargo.make_odd().fault_note = fault_note;
}

void Relay::Recorder::add_arrival(Record record, const Cargo& cargo) {
  if (!relay_.arrival_taps_.empty()) add_with_cargo(record) = cargo;
}

void Relay::Recorder::crossed(const Cargo& cargo, NodeId from, NodeId to, sim::Time time) {
  add_arrival({.time = time, .kind = Record::Kind::kCrossed, .from = from, .to = to}, cargo);
}

void Relay::Recorder::arrived(const Cargo& cargo, NodeId node, sim::Time time) {
  add_arrival({.time = time, .kind = Record::Kind::kArrived, .to = node}, cargo);
  if (cargo.packet.is_pause() && !cargo.flipped_bit())
    tape.records.push_back({.time = time, .kind = Record::Kind::kGone, .serial = cargo.serial});
}

void Relay::Recorder::delivered(const Cargo& cargo, NodeId host, sim::Time time) {
  add_arrival({.time = time, .kind = Record::Kind::kDelivered, .to = host}, cargo);
  tape.records.push_back({.time = time, .kind = Record::Kind::kGone, .serial = cargo.serial});
}

void Relay::Recorder::lost(std::uint64_t serial, const fabric::Loss& loss) {
  tape.records.push_back({.time = queue_.now(),
                          .kind = Record::Kind::kLost,
                          .detail = static_cast<std::uint32_t>(tape.losses.size()),
                          .serial = serial});
  tape.losses.push_back(loss);
}

void Relay::Recorder::host_reset() {
  tape.records.push_back({.time = queue_.now(), .kind = Record::Kind::kReset});
}

bool Relay::Recorder::shows(traces::Inside what) const {
  return relay_.shown_[static_cast<std::size_t>(what)];
}

void Relay::Recorder::note(sim::Time time, NodeId host, traces::Inside what, const std::string& text) {
  tape.records.push_back({.time = time,
                          .kind = Record::Kind::kNote,
                          .inside = what,
                          .from = host,
                          .detail = static_cast<std::uint32_t>(tape.notes.size())});
  tape.notes.push_back(text);
}

Relay::Relay(sim::Zones& zones, const fabric::Faults& faults, std::vector<fabric::Tap*> taps,
             const std::vector<traces::Timeline*>& timelines, OnNumber on_number)
    : taps_(std::move(taps)),
      timelines_(timelines),
      on_number_(std::move(on_number)),
      can_faults_copy_(std::ranges::any_of(faults.packets, makes_copies)),
      tapes_(zones.count()) {
  std::ranges::copy_if(taps_, std::back_inserter(arrival_taps_), &fabric::Tap::follows_arrivals);
  for (unsigned what = 0; what <= static_cast<unsigned>(traces::Inside::kCall); ++what) {
    shown_.push_back(std::ranges::any_of(timelines, [what](const traces::Timeline* timeline) {
      return timeline->shows(static_cast<traces::Inside>(what));
    }));
  }
  for (sim::ZoneId zone = 0; zone < zones.count(); ++zone) recorders_.emplace_back(*this, zones.queue(zone));
  zones.set_follower(*this);
}

void Relay::collect() {
  for (std::size_t zone = 0; zone < tapes_.size(); ++zone) {
    if (!recorders_[zone].tape.records.empty()) std::swap(tapes_[zone], recorders_[zone].tape);
  }
}

void Relay::work() {
  order_.clear();
  for (sim::ZoneId zone = 0; zone < tapes_.size(); ++zone) {
    const std::vector<Record>& records = tapes_[zone].records;
    for (std::uint32_t index = 0; index < records.size(); ++index)
      order_.push_back({records[index].time, zone, index});
  }
  std::ranges::stable_sort(order_, {}, &Place::time);
  for (const Place& place : order_) show(tapes_[place.zone].records[place.index], tapes_[place.zone]);
  for (Tape& tape : tapes_) {
    tape.records.clear();
    tape.cargoes_used = 0;
    tape.losses.clear();
    tape.notes.clear();
  }
}

void Relay::finish() {
  collect();
  work();
}

void Relay::show(const Record& record, Tape& tape) {
  switch (record.kind) {
    case Record::Kind::kSent: {
      const Cargo& cargo = tape.cargoes[record.detail];
      numbers_[record.serial] = {++frames_, can_faults_copy_ && !cargo.note().empty()};
      if (on_number_) on_number_(record.serial, frames_);
      const fabric::SentPacket sent{frames_,   record.time,        record.from,
                                    record.to, record.packet_kind, cargo.packet};
      for (fabric::Tap* tap : taps_) tap->sent(sent, cargo.note());
      break;
    }
    case Record::Kind::kLost:
      for (fabric::Tap* tap : taps_) tap->lost(numbers_.at(record.serial).in_run, tape.losses[record.detail]);
      forget_number(record.serial);
      break;
    case Record::Kind::kGone: forget_number(record.serial); break;
    case Record::Kind::kReset:
      for (fabric::Tap* tap : taps_) tap->host_reset();
      break;
    case Record::Kind::kNote:
      for (traces::Timeline* timeline : timelines_) {
        if (timeline->shows(record.inside))
          timeline->note(record.time, record.from, record.inside, tape.notes[record.detail]);
      }
      break;
    default: show_arrival(record, tape.cargoes[record.detail]);
  }
}

void Relay::forget_number(std::uint64_t in_zone) {
  const auto number = numbers_.find(in_zone);
  if (number != numbers_.end() && !number->second.may_have_copies) numbers_.erase(number);
}

void Relay::show_arrival(const Record& record, Cargo& cargo) {
  cargo.serial = numbers_.at(cargo.serial).in_run;
  for (fabric::Tap* tap : arrival_taps_) {
    if (record.kind == Record::Kind::kCrossed) tap->crossed(cargo, record.from, record.to, record.time);
    if (record.kind == Record::Kind::kArrived) tap->arrived(cargo, record.to, record.time);
    if (record.kind == Record::Kind::kDelivered) tap->delivered(cargo, record.to, record.time);
  }
}

}  // namespace rdmasim::backends
