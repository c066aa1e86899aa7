#include "scenarios/run/unloaded_time.h"

#include <algorithm>

#include "scenarios/run/qp_setup.h"

namespace rdmasim::scenarios {
namespace {

__extension__ using WideTime = unsigned __int128;

struct Framing {
  std::uint64_t payload = 0;  // of a full packet
  std::uint64_t overhead = 0;
};

Framing framing_of(World& world, const Flow& flow) {
  const fabric::Config& network = world.scenario.network;
  wire::Packet empty;
  empty.route.tagged = network.vlan.has_value();
  if (network.iwarp) {
    // MPA's length and CRC, and DDP's tagged header.
    constexpr std::uint32_t kFpduHeaders = 20;
    empty.route.framing = network.ipv6 ? wire::Framing::kTcpIpv6 : wire::Framing::kTcpIpv4;
    const std::uint32_t headers = empty.ip_size() + kFpduHeaders;
    const std::uint32_t link_mtu =
        std::min(network.hosts[flow.from].link_mtu, network.hosts[flow.to].link_mtu);
    return {link_mtu - headers, headers + wire::kEthernetOverhead - (empty.route.tagged ? 0 : 4)};
  }
  if (network.is_infiniband()) {
    empty.route.framing = world.scenario.path.is_global ? wire::Framing::kIbGlobal : wire::Framing::kIbLocal;
  } else {
    empty.route.framing = network.ipv6 ? wire::Framing::kRoceIpv6 : wire::Framing::kRoceIpv4;
  }
  // Enough payload that Ethernet adds no padding.
  constexpr std::uint32_t kSome = 64;
  empty.payload = base::Payload(base::Extent::zeros(kSome));
  const QpSettings& settings = flow.shape->settings;
  return {settings.has(driver::attr::kPathMtu) ? settings.values().path_mtu
                                               : path_mtu_between(world, flow.from, flow.to),
          empty.wire_size() - kSome};
}

}  // namespace

std::uint64_t slowdown_of(World& world, const Flow& flow, sim::Time duration) {
  const std::vector<fabric::Cable> cables = world.backend.cables_between(flow.from, flow.to);
  if (cables.empty()) return 0;
  const FlowShape& shape = *flow.shape;
  const Framing framing = framing_of(world, flow);
  const std::uint64_t packets =
      std::max<std::uint64_t>(1, (shape.size + framing.payload - 1) / framing.payload);
  const WideTime all_bytes = WideTime{shape.count} * (shape.size + packets * framing.overhead);
  const std::uint64_t largest_packet =
      std::min<std::uint64_t>(shape.size, framing.payload) + framing.overhead;
  const auto time_for = [](WideTime bytes, const fabric::Cable& cable) {
    return bytes * 8 * sim::kSecond / cable.bits_per_second;
  };

  // All the data crosses the slowest link, one packet each of the others, and an acknowledgement comes back.
  const fabric::SwitchConfig& switches = world.scenario.network.switches;
  const fabric::Cable& slowest = *std::ranges::min_element(cables, {}, &fabric::Cable::bits_per_second);
  WideTime unloaded =
      time_for(all_bytes, slowest) + 2 * static_cast<WideTime>(switches.latency) * (cables.size() - 1);
  for (const fabric::Cable& cable : cables) {
    unloaded += 2 * static_cast<WideTime>(cable.delay) + time_for(framing.overhead, cable);
    if (&cable != &slowest && !switches.cuts_through) unloaded += time_for(largest_packet, cable);
  }
  return static_cast<std::uint64_t>((1000 * static_cast<WideTime>(duration) + unloaded / 2) / unloaded);
}

}  // namespace rdmasim::scenarios
