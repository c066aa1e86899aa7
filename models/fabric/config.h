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

// With trimming, ACKs and trimmed packets travel in this lane, which switches serve first.
inline constexpr std::uint8_t kControlLane = 6;

std::uint64_t bytes_in(sim::Time time, std::uint64_t bits_per_second);
// The result is at most an hour.
sim::Time time_of(std::uint64_t bytes, std::uint64_t bits_per_second);

// A number of bytes, or a multiple of a link's bandwidth-delay product.
struct Amount {
  std::uint64_t bytes = 0;
  double bdps = 0;

  std::uint64_t bytes_at(std::uint64_t rate, sim::Time round_trip) const {
    return bytes + static_cast<std::uint64_t>(bdps * static_cast<double>(bytes_in(round_trip, rate)));
  }
};

struct SwitchConfig {
  static constexpr std::uint64_t kAlphaOfOne = 1024;

  sim::Time latency = 0;
  bool cuts_through = false;
  std::uint64_t alpha = 0;            // a queue's limit, as a multiple of the free buffer; 0 for fixed limits
  std::optional<Amount> queue_limit;  // of each lossy queue
  bool trims = false;
  // The bytes from one input lane above which its sender is paused, and at which it is resumed.
  std::optional<std::uint64_t> xoff;
  std::optional<std::uint64_t> xon;
  std::optional<sim::Time> pfc_watchdog;
  LaneSet strict_priority = 0;
  std::optional<std::array<std::uint32_t, kLanes>> weights;
};

// Random early ECN marking. It depends on the bytes that are queued behind a packet as it leaves.
struct Marking {
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  double probability = 0;  // the probability just below `max`
  std::uint64_t rate = 0;  // the thresholds are for a port of this rate; with 0, for any
};

// With kSpray, switches hash as with kEcmp, and senders vary what they hash.
enum class Routing : std::uint8_t { kEcmp, kSpray, kFlowlet, kAdaptive };

struct Config {
  wire::LinkLayer link_layer = wire::LinkLayer::kEthernet;
  Topology topology;
  std::vector<HostConfig> hosts;
  std::vector<std::uint64_t> buffers;  // by switch
  SwitchConfig switches;
  std::vector<Marking> markings;  // empty if switches do not mark
  bool has_telemetry = false;
  std::uint32_t own_header_room = 0;  // what our own headers may add to the largest standard packet
  Routing routing = Routing::kEcmp;
  sim::Time flowlet_gap = 0;
  std::optional<sim::Time> reroute_after;
  sim::Time base_rtt = 0;  // of the longest path when it is idle; 0 if nothing needs it
  LaneSet pfc = kAllLanes;
  bool iwarp = false;  // the hosts use TCP
  bool ipv6 = false;
  bool spreads_flows = false;  // traffic uses both links of a host that has two
  // Golden traces of format 1 record losses and ties as release 1.0 decided them. To be compared with one, a
  // run is not divided, connects all flows at first, and has no sweeps. A full queue drops the last frame to
  // come, and selective repeat goes back after a timeout.
  bool runs_as_release_1 = false;
  std::optional<std::uint16_t> vlan;
  std::optional<NodeId> subnet_administrator;  // without one, hosts know every path
  SlToVl sl_to_vl = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};

  // The marking for the nearest rate, with its thresholds scaled to this one. There must be one.
  Marking marking_at(std::uint64_t rate) const;
  std::uint64_t queue_limit_at(std::uint64_t rate) const;
  std::uint32_t largest_frame_of_rc() const { return wire::kLargestWireSize + own_header_room; }
  std::uint32_t largest_wire_size() const;
  std::uint32_t largest_path_mtu(std::uint32_t link_mtu) const {
    return wire::largest_path_mtu(link_mtu - own_header_room, ipv6);
  }
  std::string_view transport_name() const { return iwarp ? "iwarp" : is_infiniband() ? "ib" : "roce"; }
  bool is_infiniband() const { return link_layer == wire::LinkLayer::kInfiniband; }
};

}  // namespace rdmasim::fabric
