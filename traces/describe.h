#pragma once

#include <string>

#include "models/wire/packet_kind.h"
#include "sim/time.h"

// One-line decodes of packets, for people.
namespace rdmasim::traces {

// The packet's name and its telling fields, by the names that patterns use.
std::string describe_packet(const wire::Packet& packet, wire::PacketKind kind);

// The same with NVMe's capsules, for a run. Any 16 bytes look like a response, so one is believed only after
// a command.
class PacketDescriber {
 public:
  std::string describe(const wire::Packet& packet, wire::PacketKind kind);
  bool has_seen_nvme() const { return has_seen_nvme_; }

 private:
  bool has_seen_nvme_ = false;
};

// Seconds, with the digits of milliseconds, microseconds and nanoseconds in groups.
std::string clock_text(sim::Time time);

}  // namespace rdmasim::traces
