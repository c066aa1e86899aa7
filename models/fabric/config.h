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

using SlToVl = std::array<std::uint8_t, 16>;

struct HostConfig {
  std::optional<wire::Gid> ip;  // of port 1
  std::uint32_t link_mtu = 9000;
};

struct Config {
  wire::LinkLayer link_layer = wire::LinkLayer::kEthernet;
  Topology topology;
  std::vector<HostConfig> hosts;
  std::vector<std::uint64_t> buffers;  // by switch
  bool pfc = true;
  bool iwarp = false;  // the hosts speak TCP
  bool ipv6 = false;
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
