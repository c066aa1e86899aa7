#pragma once

#include <cstdint>

#include "models/verbs/verbs.h"

namespace rdmasim::scenarios {

// Joins two given QPs without an application's rdma_cm, for `pair` and for traffic. The backend supplies it.
//
// The passive side calls offer() before the active side learns of its QP. The active side then calls join(),
// and so does the passive side unless `joins_both_ends`.
class Pairing {
 public:
  struct Joining {
    std::uint32_t qpn = 0;
    verbs::QpType type = verbs::QpType::kRc;
    verbs::QpAttr attributes;   // these name the peer and its QP
    verbs::AttrMask given = 0;  // those that the scenario has asked for
    bool lets_peer_send_first = true;
  };
  // The TCP ports at the two ends.
  struct Ports {
    std::uint16_t active = 0;
    std::uint16_t passive = 0;
  };

  virtual ~Pairing() = default;

  virtual bool joins_both_ends() const = 0;
  virtual sim::Task<verbs::Outcome> offer(std::uint32_t qpn, verbs::QpAttr attributes) = 0;
  virtual sim::Task<verbs::Outcome> join(Joining joining) = 0;
  // Returns the ports of a QP that this side has joined.
  virtual Ports ports_of(std::uint32_t /*qpn*/) const { return {}; }

  // These three are for flows that come and go, where a connection is made by a handshake.
  // While this is on, joining and parting take no time. Turning it off fails every join that is not done.
  virtual void set_instant(bool /*is_instant*/) {}
  // Whether the QP's connection is up, and has nothing under way at this end.
  virtual bool is_idle(std::uint32_t /*qpn*/) const { return true; }
  // Ends the QP's connection. Call it at both ends at once, before their QPs are destroyed.
  virtual void part(std::uint32_t /*qpn*/) {}
};

// On RoCE and InfiniBand each side takes its own QP to RTS, from RESET or INIT.
class DirectPairing final : public Pairing {
 public:
  explicit DirectPairing(verbs::Verbs& verbs) : verbs_(verbs) {}

  bool joins_both_ends() const override { return false; }
  sim::Task<verbs::Outcome> offer(std::uint32_t /*qpn*/, verbs::QpAttr /*attributes*/) override {
    co_return verbs::Outcome();
  }
  sim::Task<verbs::Outcome> join(Joining joining) override;

 private:
  verbs::Verbs& verbs_;
};

}  // namespace rdmasim::scenarios
