#pragma once

#include "models/fabric/tap.h"
#include "scenarios/run/journal.h"

namespace rdmasim::backends {

// Shows a run's packets to its digest and its judge.
class Referee final : public fabric::Tap {
 public:
  Referee(const sim::EventQueue& queue, scenarios::Journal& journal) : queue_(queue), journal_(journal) {}

  // A MAD counts as received once it reaches the CM, even if the CM then drops it.
  void mad_received(fabric::NodeId host);
  // The packet that is being handed to a host.
  const fabric::Cargo& arriving() const { return *arriving_; }

 private:
  void sent(const fabric::SentPacket& sent, std::string_view fault_note) override;
  bool follows_arrivals() const override { return true; }
  void anticipate(const fabric::Cargo& cargo, fabric::NodeId host) const override {
    journal_.judge().anticipate(cargo.packet, cargo.source, host);
  }
  void arrived(const fabric::Cargo& cargo, fabric::NodeId /*node*/, sim::Time /*time*/) override {
    arriving_ = &cargo;
  }
  void delivered(const fabric::Cargo& cargo, fabric::NodeId host, sim::Time time) override;
  void received(const fabric::Cargo& cargo, fabric::NodeId host, sim::Time time);

  const sim::EventQueue& queue_;
  scenarios::Journal& journal_;
  const fabric::Cargo* arriving_ = nullptr;
};

}  // namespace rdmasim::backends
