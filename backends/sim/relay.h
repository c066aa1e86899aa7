#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "models/fabric/fabric.h"
#include "sim/flat_lookup.h"
#include "sim/zones.h"
#include "traces/timeline.h"

namespace rdmasim::backends {

// Lets observers watch a divided run as if it were whole. Each zone records what happens in it. The relay
// merges the records in order of time, numbers the frames in that order, and shows them to the observers, one
// window late and on one thread at a time.
class Relay final : public sim::Zones::Follower, sim::Pinned {
 public:
  // It is told the number that a zone gave each frame, and the frame's true number.
  using OnNumber = std::function<void(std::uint64_t in_zone, std::uint64_t in_run)>;

  Relay(sim::Zones& zones, const fabric::Faults& faults, std::vector<fabric::Tap*> taps,
        const std::vector<traces::Timeline*>& timelines, OnNumber on_number);

  // What that zone's ports and hosts must report to.
  traces::Timeline& recorder(sim::ZoneId zone) { return recorders_[zone]; }
  // Passes on the last records, once the zones have stopped.
  void finish();

 private:
  struct Record {
    enum class Kind : std::uint8_t { kSent, kCrossed, kArrived, kDelivered, kLost, kGone, kReset, kNote };

    sim::Time time = 0;
    Kind kind = Kind::kSent;
    traces::Inside inside{};
    wire::PacketKind packet_kind{};
    fabric::NodeId from = 0;
    fabric::NodeId to = 0;
    std::uint32_t detail = 0;  // an index among the tape's cargoes, losses or notes
    std::uint64_t serial = 0;
  };

  struct Tape {
    std::vector<Record> records;
    // Cargoes are overwritten from one window to the next, which is quicker than making them anew.
    std::vector<fabric::Cargo> cargoes;
    std::uint32_t cargoes_used = 0;
    std::vector<fabric::Loss> losses;
    std::vector<std::string> notes;
  };

  class alignas(64) Recorder final : public traces::Timeline {
   public:
    Recorder(const Relay& relay, const sim::EventQueue& queue) : relay_(relay), queue_(queue) {}

    Tape tape;

   private:
    bool follows_arrivals() const override { return true; }
    void sent(const fabric::SentPacket& sent, std::string_view fault_note) override;
    void crossed(const fabric::Cargo& cargo, fabric::NodeId from, fabric::NodeId to, sim::Time time) override;
    void arrived(const fabric::Cargo& cargo, fabric::NodeId node, sim::Time time) override;
    void delivered(const fabric::Cargo& cargo, fabric::NodeId host, sim::Time time) override;
    void lost(std::uint64_t serial, const fabric::Loss& loss) override;
    void host_reset() override;
    bool shows(traces::Inside what) const override;
    void note(sim::Time time, fabric::NodeId host, traces::Inside what, const std::string& text) override;

    fabric::Cargo& add_with_cargo(Record record);
    void add_arrival(Record record, const fabric::Cargo& cargo);

    const Relay& relay_;
    const sim::EventQueue& queue_;
  };

  struct Number {
    std::uint64_t in_run = 0;
    // A fault's copies and pieces of a frame all have its number, and any of them may be the last to arrive.
    bool may_have_copies = false;
  };

  struct Place {
    sim::Time time;
    sim::ZoneId zone;
    std::uint32_t index;
  };

  void collect() override;
  void work() override;
  void show(const Record& record, Tape& tape);
  void show_arrival(const Record& record, fabric::Cargo& cargo);
  void forget_number(std::uint64_t in_zone);

  std::vector<fabric::Tap*> taps_;
  std::vector<fabric::Tap*> arrival_taps_;
  const std::vector<traces::Timeline*>& timelines_;
  std::vector<bool> shown_;  // by kind of note
  OnNumber on_number_;
  bool can_faults_copy_;
  std::deque<Recorder> recorders_;
  std::vector<Tape> tapes_;  // those of the window before
  std::vector<Place> order_;
  std::uint64_t frames_ = 0;
  sim::FlatLookup<std::uint64_t, Number> numbers_;  // of the frames in flight, by their zones' numbers
};

}  // namespace rdmasim::backends
