#pragma once

#include <bit>

#include "traces/rules/finding.h"

// The rules that can be checked on a single packet with a BTH, whatever came before it.
namespace rdmasim::traces {

// A cheap test that nearly all correct packets pass. A packet that fails it is not always wrong.
inline bool is_plainly_sound(const wire::Packet& packet) {
  const wire::OpcodeInfo& info = packet.info();
  const std::uint32_t size = packet.payload_size();
  if (packet.bth.version != 0) return false;
  if (info.part == wire::Part::kMiddle)
    return std::has_single_bit(size) && size >= 256 && size <= wire::kLargestPathMtu;
  return info.operation == wire::Operation::kAcknowledge && size == 0 && packet.aeth.is_ack();
}

void judge_packet(const Sighting& sighting, const Findings& report);

}  // namespace rdmasim::traces
