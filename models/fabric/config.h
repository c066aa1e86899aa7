#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "models/fabric/topology.h"
#include "models/wire/address.h"
#include "models/wire/codec.h"

namespace rdmasim::fabric {

// Ethernet priorities, or InfiniBand's data virtual lanes.
inline constexpr unsigned kLanes = 8;

// Bit n stands for lane n.
using LaneSet = std::uint8_t;
inline constexpr LaneSet kAllLanes = 0xff;

constexpr LaneSet lane_bit(unsigned lane) {
  return static_cast<LaneSet>(1U << lane);
}

using SlToVl = std::array<std::uint8_t, 16>;

struct HostConfig {
  std::optional<wire::Gid> ip;  // of port 1
  std::uint32_t link_mtu = 9000;
};

struct SwitchConfig {
  static constexpr std::uint64_t kAlphaOfOne = 1024;

  sim::Time latency = 0;
  bool cuts_through = false;
  std::uint64_t alpha = 0;  // a queue's limit, as a multiple of the free buffer; 0 for fixed limits
};

// Random early ECN marking. It depends on the bytes that are queued behind a packet as it leaves.
struct Marking {
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  double probability = 0;  // the probability just below `max`
};

struct Config {
  wire::LinkLayer link_layer = wire::LinkLayer::kEthernet;
  Topology topology;
  std::vector<HostConfig> hosts;
  std::vector<std::uint64_t> buffers;  // by switch
  SwitchConfig switches;
  std::optional<Marking> marking;
  LaneSet pfc = kAllLanes;
  bool iwarp = false;  // the hosts use TCP
  bool ipv6 = false;
  bool spreads_flows = false;  // traffic uses both links of a host that has two
  // Golden traces of format 1 record losses and ties as release 1.0 decided them. To be compared with one, a
  // run is not divided, connects all flows at first, and has no sweeps. A full queue drops the last frame to
  // come, and selective repeat goes back after a timeout.
  bool runs_as_release_1 = false;
  std::optional<std::uint16_t> vlan;
  SlToVl sl_to_vl = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};

  std::uint32_t largest_wire_size() const {
    std::uint32_t largest = wire::kLargestWireSize;
    if (!iwarp) return largest;
    for (const HostConfig& host : hosts) largest = std::max(largest, host.link_mtu + wire::kEthernetOverhead);
    return largest;
  }
  std::string_view transport_name() const { return iwarp ? "iwarp" : is_infiniband() ? "ib" : "roce"; }
  bool is_infiniband() const { return link_layer == wire::LinkLayer::kInfiniband; }
};

}  // namespace rdmasim::fabric
