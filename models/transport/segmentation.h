#pragma once

#include <cstdint>

#include "models/transport/engine.h"

namespace rdmasim::transport {

// An empty message still takes a packet.
constexpr std::uint32_t packet_count(std::uint32_t length, std::uint32_t mtu) {
  return length == 0 ? 1 : (length - 1) / mtu + 1;
}

// Makes packet `index` of a send or write, all but its PSN and AckReq. False if the data cannot be read.
bool make_data_packet(SendRequest& request, std::uint32_t index, const Parameters& parameters, Owner& owner,
                      wire::Packet& packet);

}  // namespace rdmasim::transport
