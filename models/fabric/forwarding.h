#pragma once

#include <cstdint>
#include <span>

#include "models/fabric/frame.h"
#include "models/fabric/routing.h"

namespace rdmasim::fabric {

// A switch's choice among its ports. It is asked at each hop.
class Forwarding {
 public:
  static constexpr std::uint32_t kNoRoute = UINT32_MAX;

  // The multiplier is odd and differs between switches, so that they choose independently.
  Forwarding(ForwardingTable table, std::uint64_t hash_multiplier)
      : hash_multiplier_(hash_multiplier), table_(std::move(table)) {}

  // Returns the index of the port by which such a frame leaves. A flow always gets the same one.
  std::uint32_t port_for(const Heading& heading) const {
    const Attachment exit = heading.exit;
    if (exit.edge == Attachment::kNone) return kNoRoute;
    if (exit.edge == table_.own_edge()) return exit.port_index;
    const std::span<const std::uint32_t> choices = table_.ports_towards(exit.edge);
    if (choices.empty()) return kNoRoute;
    const std::uint64_t draw = heading.flow_hash * hash_multiplier_ >> 32;
    return choices[draw * choices.size() >> 32];
  }

  // The ports among which port_for() picks. There are none at the frame's last switch.
  std::span<const std::uint32_t> choices_for(const Heading& heading) const {
    if (heading.exit.edge == Attachment::kNone || heading.exit.edge == table_.own_edge()) return {};
    return table_.ports_towards(heading.exit.edge);
  }

  void set_table(ForwardingTable table) { table_ = std::move(table); }

 private:
  std::uint64_t hash_multiplier_;
  ForwardingTable table_;
};

}  // namespace rdmasim::fabric
