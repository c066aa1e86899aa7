#pragma once

#include <string>
#include <vector>

#include "models/driver/completion.h"
#include "models/hca/command.h"
#include "models/hca/entries.h"
#include "models/hca/qp_context.h"
#include "models/wire/packet_kind.h"
#include "sim/time.h"

// One-line decodes, for people.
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

std::string describe_command(const hca::Command& command);
std::string describe_cqe(const hca::Entry& entry);
std::string describe_completion(const driver::WorkCompletion& completion);
std::string describe_eqe(const hca::Entry& entry);

// A few lines.
std::vector<std::string> describe_context(const hca::QpContext& context);

}  // namespace rdmasim::traces
