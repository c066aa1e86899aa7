#pragma once

#include <cstdint>
#include <string_view>

#include "models/fabric/frame.h"
#include "models/fabric/pattern.h"

namespace rdmasim::fabric {

// Why a packet went no further.
struct Loss {
  std::string_view reason;
  bool by_fault = false;
  bool by_receiver = false;
};

// Watches packets and changes nothing.
class Tap {
 public:
  virtual ~Tap() = default;

  // `fault_note` says what faults will do to the packet; it is empty if nothing.
  virtual void sent(const SentPacket& /*sent*/, std::string_view /*fault_note*/) {}

  // A tap gets the next four calls only if it asks for them here.
  virtual bool follows_arrivals() const { return false; }
  // The frame is about to arrive at that host. This may prefetch, and must change nothing.
  virtual void anticipate(const Cargo& /*cargo*/, NodeId /*host*/) const {}
  // The frame has crossed a link whose sending port is watched.
  virtual void crossed(const Cargo& /*cargo*/, NodeId /*from*/, NodeId /*to*/, sim::Time /*time*/) {}

  // The frame is at the port of a host, or a pause frame at that of a switch.
  virtual void arrived(const Cargo& /*cargo*/, NodeId /*node*/, sim::Time /*time*/) {}

  // A host's adapter has taken the packet that has just arrived.
  virtual void delivered(const Cargo& /*cargo*/, NodeId /*host*/, sim::Time /*time*/) {}
  // The fabric dropped the packet, or its receiver discarded it.
  virtual void lost(std::uint64_t /*serial*/, const Loss& /*loss*/) {}
  // Some host has lost its connections, and no packet shows that.
  virtual void host_reset() {}
};

}  // namespace rdmasim::fabric
