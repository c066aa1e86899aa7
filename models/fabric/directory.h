#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "models/fabric/config.h"
#include "models/wire/packet.h"

namespace rdmasim::fabric {

struct PortAddress {
  wire::Gid ip{};
  wire::Gid gid{};  // on RoCE, the IP address
  wire::Mac mac{};
  std::uint16_t lid = 0;
  std::uint64_t guid = 0;
  NodeId host = 0;
  std::uint8_t port = 1;
};

wire::Mac mac_of(NodeId node, std::uint32_t port);

// Who has which address. It stands in for ARP and the subnet administrator, whose traffic is not simulated.
class Directory {
 public:
  explicit Directory(const Config& config);

  const PortAddress& address(NodeId host, unsigned port) const { return ports_[endpoint_of(host, port)]; }

  // By IP address or GID; null if nobody has it.
  const PortAddress* find(const wire::Gid& address) const;

  // Whom a packet is for, by its MAC address or LID; kNoEndpoint if nobody.
  EndpointId destination_of(const wire::Route& route) const;

 private:
  wire::Gid unused_ip(bool ipv6, NodeId host, unsigned port) const;

  std::vector<PortAddress> ports_;
  std::map<wire::Gid, EndpointId> by_address_;
  std::vector<EndpointId> by_lid_;
};

}  // namespace rdmasim::fabric
