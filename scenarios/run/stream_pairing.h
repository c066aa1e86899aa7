#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "scenarios/backend.h"
#include "scenarios/run/pairing.h"
#include "sim/signal.h"
#include "sim/task_group.h"

namespace rdmasim::scenarios {

// Joins two given iWARP QPs, for `pair` and traffic. Only a connection takes such a QP to RTS, so this class
// makes one. Its MPA Request names the QP that it is for.
class StreamPairing : public Pairing, sim::Pinned {
 public:
  // It needs an rdma_cm of its own, so that its events stay apart from the application's.
  StreamPairing(sim::EventQueue& queue, verbs::Verbs& verbs, verbs::RdmaCm& cm, Owner owner);
  ~StreamPairing() override { cm_.on_event(nullptr); }

  bool joins_both_ends() const override { return true; }
  sim::Task<verbs::Outcome> offer(std::uint32_t qpn, verbs::QpAttr attributes) override;
  sim::Task<verbs::Outcome> join(Joining joining) override;
  Ports ports_of(std::uint32_t qpn) const override { return {connection_of(qpn).own_port, port_}; }
  void part(std::uint32_t qpn) override;

 protected:
  // Returns 0 if the QP has no connection.
  verbs::CmId id_of(std::uint32_t qpn) const { return connection_of(qpn).id; }
  void give_up_joining();

 private:
  struct Connection {
    verbs::CmId id = 0;
    std::uint16_t own_port = 0;
  };

  Connection connection_of(std::uint32_t qpn) const;
  void on_event(const verbs::CmEvent& event);
  sim::Task<> accept(verbs::CmEvent request);
  sim::Task<verbs::Outcome> await(verbs::CmId id, std::uint32_t qpn, verbs::CmEventType wanted);
  sim::Task<verbs::Outcome> set_access(std::uint32_t qpn, const verbs::QpAttr& attributes);

  sim::EventQueue& queue_;
  verbs::Verbs& verbs_;
  verbs::RdmaCm& cm_;
  std::uint16_t port_;
  bool listens_ = false;
  std::map<std::uint32_t, verbs::ConnParam> offers_;  // by QP
  std::map<std::uint32_t, Connection> connections_;   // by QP

  struct Attempt {
    explicit Attempt(sim::EventQueue& queue) : news(queue) {}

    std::optional<verbs::CmEvent> event;
    sim::Signal news;
  };
  std::map<verbs::CmId, Attempt> attempts_;
  sim::TaskGroup background_;
};

}  // namespace rdmasim::scenarios
