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

// Maps addresses to ports. It stands in for ARP and the subnet manager, whose traffic is not simulated.
class Directory {
 public:
  explicit Directory(const Config& config);

  const PortAddress& address(NodeId host, unsigned port) const { return ports_[endpoint_of(host, port)]; }

  // Finds a port by its IP address or GID. Returns null if no port has the address.
  const PortAddress* find(const wire::Gid& address) const;

  // Finds a packet's destination by its MAC address or LID. Returns kNoEndpoint if no port has that.
  EndpointId destination_of(const wire::Route& route) const;

 private:
  wire::Gid unused_ip(bool ipv6, NodeId host, unsigned port) const;

  std::vector<PortAddress> ports_;
  std::map<wire::Gid, EndpointId> by_address_;
  std::vector<EndpointId> by_lid_;
};

}  // namespace rdmasim::fabric
