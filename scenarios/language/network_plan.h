#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/congestion/control.h"
#include "scenarios/language/record.h"
#include "scenarios/scenario.h"

namespace rdmasim::scenarios {

inline constexpr std::uint32_t kMostHosts = 300'000;
inline constexpr std::uint32_t kMostSwitches = 16'384;
inline constexpr std::uint32_t kMostLinks = 1'048'576;
inline constexpr sim::Time kLongestCable = 10 * sim::kSecond;
inline constexpr std::uint64_t kLargestBuffer = std::uint64_t{1} << 40;

// The `network` key as written, before it is known who the hosts are.
struct NetworkPlan {
  enum class Transport : std::uint8_t { kRoce, kInfiniband, kIwarp };
  enum class Layout : std::uint8_t {
    kUnstated,
    kDirect,
    kStar,
    kFatTree,
    kLeafSpine,
    kClos,
    kRails,
    kExplicit
  };
  enum class Recovery : std::uint8_t { kGoBackN, kSelectiveRepeat, kSack };

  struct Switch {
    Name name;
    std::optional<std::uint64_t> buffer;
  };

  struct Link {
    Location where;
    std::vector<Name> between;
    std::optional<std::uint64_t> rate;
    std::optional<sim::Time> delay;
  };

  struct Topology {
    Location where;
    Layout layout = Layout::kUnstated;
    std::optional<std::uint32_t> hosts;  // of a star
    std::uint32_t k = 0;
    std::uint32_t leaves = 0;
    std::uint32_t spines = 0;
    std::uint32_t hosts_per_leaf = 0;
    fabric::Clos clos;
    fabric::Rails rails;
    std::optional<std::uint64_t> uplink_rate;
    Link scale_up;
    std::vector<Switch> switches;
    std::vector<Link> links;
    bool spreads_flows = false;
  };

  struct Vlan {
    std::uint16_t id = 0;
    std::uint8_t priority = 0;
  };

  struct Sack {
    std::optional<std::uint32_t> ack_every;
    std::uint32_t span = transport::kSelectiveWindow;
    std::optional<sim::Time> reorder_window;
    std::optional<sim::Time> resend_after;
  };

  Transport transport = Transport::kRoce;
  std::uint64_t rate = 0;
  sim::Time delay = 0;
  std::optional<std::uint32_t> path_mtu;
  std::uint32_t link_mtu = 0;
  Topology topology;
  std::optional<std::uint8_t> ports;
  fabric::LaneSet pfc = fabric::kAllLanes;
  fabric::SwitchConfig switches;
  std::vector<fabric::Marking> markings;  // empty for those of the algorithm
  const congestion::Algorithm* algorithm = nullptr;
  congestion::Settings congestion;
  fabric::Routing routing = fabric::Routing::kEcmp;
  congestion::SpraySettings spray;
  sim::Time flowlet_gap = 0;
  std::optional<sim::Time> reroute_after;
  std::optional<Recovery> recovery;
  Sack sack;
  std::optional<fabric::Amount> window;  // an amount of 0 for none
  bool window_follows_rate = false;
  sim::Time base_rtt = 0;
  std::uint64_t buffer = 0;
  std::optional<std::uint8_t> ip_version;
  std::optional<Vlan> vlan;
  bool grh = false;
  Name subnet_administrator;
  std::optional<fabric::SlToVl> sl_to_vl;
};

Type<NetworkPlan> network_keys();
// Adds `congestion`, `ecn` and a key for each algorithm.
void add_congestion_keys(Record<NetworkPlan>& network);
// Adds `routing`, `recovery`, `window` and what goes with them. Call it after add_congestion_keys().
void add_sending_keys(Record<NetworkPlan>& network);
Type<fabric::SwitchConfig> switch_keys();
// True, false or a list of lanes.
Type<fabric::LaneSet> lane_set();
Type<fabric::Amount> size_or_bdps();

// Works out how QPs send, and gives the network what that needs of it.
hca::Sending plan_sending(const NetworkPlan& plan, fabric::Config& network);

// Makes the hosts, switches and links. Hosts that `named` lacks are h0, h1 and so on, after the others.
fabric::Config lay_out_network(const NetworkPlan& plan, const std::vector<Name>& named,
                               const Location& scenario);

// Throws InputError unless a link joins the two.
void check_linked(const fabric::Topology& topology, fabric::NodeId a, fabric::NodeId b,
                  const Location& where);

}  // namespace rdmasim::scenarios
