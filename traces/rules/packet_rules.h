#pragma once

#include "traces/rules/finding.h"

// The rules that a packet with a BTH breaks by itself, whatever came before.
namespace rdmasim::traces {

// Not every packet that fails this is wrong, but it is cheap, and nearly all packets pass.
inline bool is_plainly_sound(const wire::Packet& packet) {
  const wire::OpcodeInfo& info = packet.info();
  const std::uint32_t size = packet.payload_size();
  if (packet.bth.version != 0) return false;
  if (info.part == wire::Part::kMiddle) return size == wire::kLargestPathMtu;
  return info.operation == wire::Operation::kAcknowledge && size == 0 && packet.aeth.is_ack();
}

void judge_packet(const Sighting& sighting, const Findings& report);

}  // namespace rdmasim::traces
