#include "scenarios/run/idle_path.h"

#include <algorithm>

#include "models/rnic/tcp_route.h"
#include "models/transport/segmentation.h"
#include "models/verbs/cm_paths.h"
#include "models/wire/ddp.h"
#include "models/wire/mpa.h"

namespace rdmasim::scenarios {
namespace {

// Enough that Ethernet adds no padding.
constexpr std::uint32_t kSamplePayload = 64;
constexpr std::uint32_t kFpduOverhead =
    wire::kUlpduLengthSize + wire::ddp_header_size(true) + wire::kMpaCrcSize;

}  // namespace

FlowHeaders headers_between(World& world, const QpEnd& own, const QpEnd& peer, std::uint16_t own_tcp_port,
                            std::uint16_t peer_tcp_port) {
  const fabric::Config& network = world.scenario.network;
  const fabric::PortAddress& to = world.backend.address(peer.host, peer.port);
  FlowHeaders headers{&world.backend.address(own.host, own.port),
                      {.payload = base::Payload(base::Extent::zeros(kSamplePayload))}};
  wire::Packet& packet = headers.packet;
  if (network.iwarp) {
    packet.route = rnic::route_for(network, *headers.from, to, 0);
    packet.tcp.source_port = own_tcp_port;
    packet.tcp.destination_port = peer_tcp_port;
    const std::uint32_t link_mtu =
        std::min(network.hosts[own.host].link_mtu, network.hosts[peer.host].link_mtu);
    headers.largest_payload = link_mtu - (packet.ip_size() - kSamplePayload) - kFpduOverhead;
    return headers;
  }
  const verbs::QpAttr attributes = attributes_towards(world, own, peer);
  const verbs::AhAttr& address = attributes.ah_attr;
  packet.route = verbs::route_for(network, world.backend.directory(), *headers.from, address,
                                  verbs::entropy_for(address, own.qpn, peer.qpn));
  headers.largest_payload = attributes.path_mtu;
  return headers;
}

IdlePath::IdlePath(World& world, const FlowHeaders& headers)
    : switches_(world.scenario.network.switches),
      is_tcp_(headers.packet.route.is_tcp()),
      largest_payload_(headers.largest_payload),
      overhead_(headers.packet.wire_size() - kSamplePayload + (is_tcp_ ? kFpduOverhead : 0)) {
  for (const fabric::Hop& hop : world.backend.hops_for(*headers.from, headers.packet))
    links_.push_back({hop.cable});
}

IdlePath::Passage IdlePath::pass(std::size_t link, std::uint32_t bytes, Passage before,
                                 sim::Time not_before) const {
  const auto duration =
      static_cast<sim::Time>(std::uint64_t{bytes} * 8 * sim::kSecond / links_[link].cable.bits_per_second);
  sim::Time start = before.end;
  if (link > 0) start += links_[link - 1].cable.delay + switches_.latency;
  // A cut-through switch starts to send a packet while it is still arriving, but cannot finish before it has
  // arrived.
  if (switches_.cuts_through) start -= std::min(duration, before.duration);
  return {duration, std::max(start, not_before) + duration};
}

sim::Time IdlePath::carry(sim::Time ready, std::uint32_t size, std::uint32_t extra_header) {
  const std::uint32_t packets = transport::packet_count(size, largest_payload_);
  const std::uint32_t first_bytes = std::min(size, largest_payload_) + overhead_ + extra_header;
  const std::uint32_t last_bytes = size - (packets - 1) * largest_payload_ + overhead_;
  // Only three packets matter: the first, the last full one after it, and the very last.
  Passage first{.end = ready};
  Passage full = first;
  Passage last = first;
  for (std::size_t link = 0; link < links_.size(); ++link) {
    sim::Time& free_at = links_[link].free_at;
    first = pass(link, first_bytes, first, free_at);
    free_at = first.end;
    if (packets > 2) {
      full = pass(link, largest_payload_ + overhead_, full, 0);
      free_at = full.end = std::max(full.end, free_at + (packets - 2) * full.duration);
    }
    if (packets > 1) {
      last = pass(link, last_bytes, last, free_at);
      free_at = last.end;
    }
  }
  return links_.back().free_at + links_.back().cable.delay;
}

sim::Time IdlePath::transit_time(std::uint32_t extra_header) const {
  Passage passage;
  for (std::size_t link = 0; link < links_.size(); ++link)
    passage = pass(link, overhead_ + extra_header, passage, 0);
  return passage.end + links_.back().cable.delay;
}

}  // namespace rdmasim::scenarios
