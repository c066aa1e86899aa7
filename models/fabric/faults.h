#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "models/fabric/fault_plan.h"
#include "models/fabric/frame.h"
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

  // Puts the frame on the port's wire, or not, as the faults chosen for it say.
  [[gnu::noinline]] void apply(Port& port, Frame frame);

  std::uint64_t hits(std::size_t fault) const { return faults_[fault].hits; }
  std::size_t held_for_trigger() const { return untriggered_.size(); }

 private:
  struct Armed {
    const PacketFault& fault;
    sim::Random random;
    std::uint64_t matches = 0;
    std::uint64_t hits = 0;

    bool strikes(const SentPacket& sent);
    void damage(Cargo& cargo);
  };

  struct Held {
    Held(FaultInjector& injector, Port& from, Frame held, const PacketFault& cause);

    Port& port;
    Frame frame;
    sim::Time due = 0;  // when it would have arrived
    const PacketFault& fault;
    sim::Timer release;
    std::list<Held>::iterator self;
  };

  std::vector<Frame> split(Frame frame, Armed& armed);
  void hold(Port& port, Frame frame, const PacketFault& fault, sim::Time arrival);
  void deliver(std::list<Held>::iterator held);

  sim::EventQueue& queue_;
  CargoPool& pool_;
  std::vector<Armed> faults_;
  std::vector<Armed*> striking_;
  std::list<Held> untriggered_;
  std::list<Held> triggered_;  // by the packet being sent
  std::list<Held> timed_;
  std::list<Held> delivered_;
};

}  // namespace rdmasim::fabric
