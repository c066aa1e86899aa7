#pragma once

#include "traces/rules/finding.h"

// The rules that can be checked on a single packet with a BTH, whatever came before it.
namespace rdmasim::traces {

// A cheap test that nearly all correct packets pass. A packet that fails it is not always wrong.
inline bool is_plainly_sound(const wire::Packet& packet) {
  const wire::OpcodeInfo& info = packet.info();
  const std::uint32_t size = packet.payload_size();
  if (packet.bth.version != 0) return false;
  if (info.part == wire::Part::kMiddle) return wire::mtu_code(size) != 0;
  return info.operation == wire::Operation::kAcknowledge && size == 0 && packet.aeth.is_ack();
}

void judge_packet(const Sighting& sighting, const Findings& report);

}  // namespace rdmasim::traces
