#include "scenarios/run/unloaded_time.h"

#include <algorithm>

#include "models/hca/network_port.h"
#include "models/rnic/tcp_route.h"
#include "models/transport/segmentation.h"
#include "models/wire/ddp.h"
#include "scenarios/run/qp_setup.h"

namespace rdmasim::scenarios {
namespace {

__extension__ using WideTime = unsigned __int128;

struct PacketSizes {
  std::uint32_t payload = 0;   // of a full packet
  std::uint32_t overhead = 0;  // what else it takes on the wire
};

wire::Route route_of(World& world, const Flow& flow) {
  const fabric::Config& network = world.scenario.network;
  const fabric::PortAddress& own = world.backend.address(flow.from, 1);
  if (network.iwarp) return rnic::route_for(network, own, world.backend.address(flow.to, 1), 0);
  return hca::route_for(network, own, {.grh = world.scenario.path.is_global}, 0);
}

PacketSizes packet_sizes_of(World& world, const Flow& flow) {
  // Enough payload that Ethernet adds no padding.
  constexpr std::uint32_t kSome = 64;
  const wire::Packet sample{.route = route_of(world, flow),
                            .payload = base::Payload(base::Extent::zeros(kSome))};
  const std::uint32_t overhead = sample.wire_size() - kSome;
  if (sample.route.is_tcp()) {
    constexpr std::uint32_t kFpduOverhead =
        wire::kUlpduLengthSize + wire::ddp_header_size(true) + wire::kMpaCrcSize;
    const std::vector<fabric::HostConfig>& hosts = world.scenario.network.hosts;
    const std::uint32_t link_mtu = std::min(hosts[flow.from].link_mtu, hosts[flow.to].link_mtu);
    const std::uint32_t ip_and_tcp = sample.ip_size() - kSome;
    return {link_mtu - ip_and_tcp - kFpduOverhead, overhead + kFpduOverhead};
  }
  const QpSettings& settings = flow.shape->settings;
  if (settings.has(driver::attr::kPathMtu)) return {settings.values().path_mtu, overhead};
  return {path_mtu_between(world, flow.from, flow.to), overhead};
}

}  // namespace

std::uint64_t slowdown_of(World& world, const Flow& flow, sim::Time duration) {
  const std::vector<fabric::Cable> cables = world.backend.cables_between(flow.from, flow.to);
  if (cables.empty()) return 0;
  const FlowShape& shape = *flow.shape;
  const PacketSizes sizes = packet_sizes_of(world, flow);
  const std::uint64_t packets = transport::packet_count(shape.size, sizes.payload);
  const WideTime all_bytes = WideTime{shape.count} * (shape.size + packets * sizes.overhead);
  const std::uint64_t largest_packet = std::min(shape.size, sizes.payload) + sizes.overhead;
  const auto time_for = [](WideTime bytes, const fabric::Cable& cable) {
    return bytes * 8 * sim::kSecond / cable.bits_per_second;
  };

  // All the data crosses the slowest link, one packet each of the others, and an acknowledgement comes back.
  const fabric::SwitchConfig& switches = world.scenario.network.switches;
  const fabric::Cable& slowest = *std::ranges::min_element(cables, {}, &fabric::Cable::bits_per_second);
  WideTime unloaded =
      time_for(all_bytes, slowest) + 2 * static_cast<WideTime>(switches.latency) * (cables.size() - 1);
  for (const fabric::Cable& cable : cables) {
    unloaded += 2 * static_cast<WideTime>(cable.delay) + time_for(sizes.overhead, cable);
    if (&cable != &slowest && !switches.cuts_through) unloaded += time_for(largest_packet, cable);
  }
  return static_cast<std::uint64_t>((1000 * static_cast<WideTime>(duration) + unloaded / 2) / unloaded);
}

}  // namespace rdmasim::scenarios
