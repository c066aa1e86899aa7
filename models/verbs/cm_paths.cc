#include "models/verbs/cm_paths.h"
#include "models/fabric/destination.h"

#include <utility>

namespace rdmasim::verbs {
namespace {

constexpr std::uint16_t kPermissiveLid = 0xffff;

}  // namespace

std::uint8_t rate_code(std::uint64_t bits_per_second) {
  constexpr std::pair<std::uint64_t, std::uint8_t> kCodes[] = {
      {400, 21}, {200, 17}, {100, 16}, {54, 12}, {50, 20}, {32, 7}, {25, 15}, {16, 6}, {8, 3}, {4, 5}};
  for (const auto& [gigabits, code] : kCodes) {
    if (bits_per_second >= gigabits * 1'000'000'000) return code;
  }
  return 2;
}

wire::PortSpace port_space_of(QpType type) {
  if (type == QpType::kRc) return wire::PortSpace::kTcp;
  return type == QpType::kUd ? wire::PortSpace::kUdp : wire::PortSpace::kInfiniband;
}

AhAttr address_towards(const fabric::PortAddress& peer, AhAttr usual) {
  usual.dgid = peer.gid;
  usual.dlid = peer.lid;
  return usual;
}

wire::CmPath path_from(const fabric::HostPort& link, const AhAttr& address, std::uint8_t ack_timeout,
                       bool infiniband) {
  return {.local_lid = infiniband ? link.address().lid : kPermissiveLid,
          .remote_lid = infiniband ? address.dlid : kPermissiveLid,
          .local_gid = link.address().gid,
          .remote_gid = address.dgid,
          .flow_label = address.flow_label,
          .packet_rate = rate_code(link.cable().bits_per_second),
          .traffic_class = address.traffic_class,
          .hop_limit = address.is_global ? address.hop_limit : std::uint8_t{0},
          .sl = address.sl,
          .subnet_local = !address.is_global,
          .ack_timeout = ack_timeout};
}

AhAttr way_back(const wire::CmPath& path, bool infiniband) {
  return {.dgid = path.local_gid,
          .flow_label = path.flow_label,
          .dlid = infiniband ? path.local_lid : std::uint16_t{0},
          .sl = path.sl,
          .hop_limit = path.hop_limit,
          .traffic_class = path.traffic_class,
          .is_global = !infiniband || !path.subnet_local};
}

AhAttr way_back(const wire::Route& route) {
  return {.dgid = route.source,
          .flow_label = route.flow_label,
          .dlid = route.slid,
          .sl = route.sl,
          .traffic_class = route.traffic_class,
          .is_global = route.framing != wire::Framing::kIbLocal};
}

std::uint16_t entropy_for(const AhAttr& address, std::uint32_t local_qpn, std::uint32_t remote_qpn) {
  const std::uint32_t label = address.flow_label;
  return wire::udp_source_port_for(label != 0 ? label : wire::flow_label_for(local_qpn, remote_qpn));
}

wire::Route route_for(const fabric::Config& network, const fabric::Directory& directory,
                      const fabric::PortAddress& own, const AhAttr& address, std::uint16_t entropy) {
  const fabric::PortAddress* const neighbour = directory.find(address.dgid);
  return fabric::route_to(network, own,
                          {.gid = address.dgid,
                           .mac = neighbour != nullptr ? neighbour->mac : wire::Mac(),
                           .lid = address.dlid,
                           .is_global = address.is_global,
                           .sl = address.sl,
                           .traffic_class = address.traffic_class,
                           .hop_limit = address.hop_limit,
                           .flow_label = address.flow_label,
                           .udp_source_port = entropy});
}

}  // namespace rdmasim::verbs
