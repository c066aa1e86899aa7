#include "models/wire/address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "models/wire/layout.h"

namespace rdmasim::wire {

Gid make_gid(std::uint64_t prefix, std::uint64_t identifier) {
  Gid gid{};
  write_bits(gid, whole(0, 8), prefix);
  write_bits(gid, whole(8, 8), identifier);
  return gid;
}

Gid ipv4_gid(std::uint32_t address) {
  return make_gid(0, 0xffff00000000 | address);
}

std::optional<Gid> parse_ip(const std::string& text) {
  Gid gid = ipv4_gid(0);
  if (inet_pton(AF_INET, text.c_str(), &gid[12]) == 1) return gid;
  if (inet_pton(AF_INET6, text.c_str(), gid.data()) == 1) return gid;
  return std::nullopt;
}

std::string format_ip(const Gid& gid) {
  if (is_ipv4(gid)) return fmt::format("{}.{}.{}.{}", gid[12], gid[13], gid[14], gid[15]);
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, gid.data(), text.data(), text.size());
}

std::uint32_t flow_label_for(std::uint32_t local_qpn, std::uint32_t remote_qpn) {
  std::uint64_t product = std::uint64_t{local_qpn} * remote_qpn;
  product ^= product >> 20;
  product ^= product >> 40;
  return static_cast<std::uint32_t>(product & 0xfffff);
}

std::uint16_t udp_source_port_for(std::uint32_t flow_label) {
  return static_cast<std::uint16_t>(0xc000 | ((flow_label & 0x3fff) ^ (flow_label >> 14)));
}

}  // namespace rdmasim::wire
