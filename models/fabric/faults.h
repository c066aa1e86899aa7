#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "models/fabric/cargo_pool.h"
#include "models/fabric/fault_plan.h"
#include "models/fabric/pattern_index.h"
#include "sim/random.h"
#include "sim/timer.h"

namespace rdmasim::fabric {

class Port;

// Applies packet faults on a packet's first link.
class FaultInjector {
 public:
  FaultInjector(sim::EventQueue& queue, CargoPool& pool, const std::vector<PacketFault>& faults,
                std::uint64_t seed);

  bool idle() const { return faults_.empty(); }

  // Chooses the faults that hit a packet and writes what they will do into its note.
  [[gnu::noinline]] void select(const SentPacket& sent, Cargo& cargo);

  // Sends, drops or delays the frame, as the faults that select() chose for it say.
  [[gnu::noinline]] void apply(Port& port, Frame frame);

  base::Strikes strikes_of(std::size_t fault) const;
  std::size_t held_for_trigger() const;

 private:
  struct Armed {
    const PacketFault& fault;
    sim::Random random;
    std::size_t pattern = 0;  // its number in `patterns_`
    std::size_t trigger = 0;  // the number of its `until` pattern
    std::uint64_t strikes = 0;

    // Returns whether the packet has changed.
    bool damage(Cargo& cargo);
  };

  struct Held {
    Held(FaultInjector& injector, Port& from, Frame held, Armed& held_by);

    Port& port;
    Frame frame;
    sim::Time due = 0;  // when it would have arrived
    Armed& cause;
    std::uint64_t order = 0;  // its position among all frames that were held
    sim::Timer release;
    std::list<Held>::iterator self;
  };

  // The faults and held frames that depend on one pattern.
  struct Matches {
    base::NthCounter packets;
    base::NthCounter segments;  // only those that carry bytes of a stream, which some faults need
    std::list<Held> awaited_by;
  };

  // What the faults that hit a packet do to the packet itself, rather than to its copies.
  struct Treatment {
    bool is_dropped = false;
    Armed* delay = nullptr;
    Armed* splitter = nullptr;
  };

  void add_striking(const std::vector<std::size_t>& selected, const SentPacket& sent);
  Treatment treat(Cargo& cargo);
  std::vector<Frame> split(Frame frame, Armed& armed);
  void hold(Port& port, Frame frame, Armed& cause, sim::Time arrival);
  void deliver(std::list<Held>::iterator held);

  sim::EventQueue& queue_;
  CargoPool& pool_;
  std::vector<Armed> faults_;
  std::vector<Armed*> striking_;  // the faults that hit the packet being sent, in the scenario's order
  PatternIndex patterns_;
  std::vector<Matches> matches_;  // by pattern
  std::uint64_t held_count_ = 0;
  std::list<Held> triggered_;  // the frames that the packet being sent releases
  std::list<Held> timed_;
  std::list<Held> delivered_;
};

}  // namespace rdmasim::fabric
