#pragma once

#include <cstdint>
#include <map>

#include "scenarios/run/qp_setup.h"
#include "scenarios/run/world.h"

namespace rdmasim::scenarios {

// Chooses the ports of flows between hosts that have two links. Where the network spreads flows, a flow gets
// the pair of ports with the fewest hops between them, and among those the one that has been given the fewest
// bytes so far. A scale-up link wins a tie on hops if it is faster. On other networks a flow keeps the first
// ports, unless those do not reach each other.
class PortSpreader {
 public:
  explicit PortSpreader(World& world) : world_(world) {}

  // Sets the ports of both ends, unless the flow's settings give them.
  void choose(const FlowShape& shape, QpEnd& requester, QpEnd& responder);

 private:
  std::vector<fabric::Hop> hops_between(const QpEnd& from, const QpEnd& to) const;

  World& world_;
  // By the port that sends the data, and by the one that receives it.
  std::map<fabric::EndpointId, double> bytes_out_;
  std::map<fabric::EndpointId, double> bytes_in_;
};

}  // namespace rdmasim::scenarios
