#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "models/wire/network_headers.h"

namespace rdmasim::wire {

// A whole frame of ARP for IPv4 on Ethernet.
struct ArpFrame {
  static constexpr std::size_t kSize = 42;
  static constexpr std::uint16_t kEtherType = 0x0806;
  // The types of the two addresses, and their sizes.
  static constexpr std::uint64_t kEthernetAndIpv4 = 0x0001'0800'06'04;
  static constexpr std::uint16_t kRequest = 1;
  static constexpr std::uint16_t kReply = 2;

  EthernetHeader ethernet{.type = kEtherType};
  std::uint64_t kinds = kEthernetAndIpv4;
  std::uint16_t operation = kRequest;
  Mac sender_mac{};
  std::uint32_t sender_ip = 0;
  Mac target_mac{};
  std::uint32_t target_ip = 0;

  static void layout(auto& self, auto&& field) {
    field("", self.ethernet, At{0});
    field("kinds", self.kinds, whole(14, 6));
    field("operation", self.operation, whole(20, 2));
    field("sender_mac", self.sender_mac, At{22});
    field("sender_ip", self.sender_ip, word(28));
    field("target_mac", self.target_mac, At{32});
    field("target_ip", self.target_ip, word(38));
  }
};

}  // namespace rdmasim::wire
