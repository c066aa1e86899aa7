#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "models/fabric/config.h"
#include "models/fabric/fault_plan.h"
#include "models/fabric/tap.h"
#include "traces/pcapng_writer.h"

namespace rdmasim::traces {

// Records each packet once, as its sender put it on the wire; or with `host`, what that host's ports sent
// and received. A frame that a fault touched gets a comment.
class Capture final : public fabric::Tap {
 public:
  Capture(OutputFile& file, const fabric::Config& network, const fabric::Faults& faults,
          std::optional<fabric::NodeId> host);

  void sent(const fabric::SentPacket& sent, std::string_view fault_note) override;
  void arrived(const fabric::Cargo& cargo, fabric::NodeId node, sim::Time time) override;
  void lost(std::uint64_t serial, const fabric::Loss& loss) override;
  void host_reset() override { tells_all_ = false; }

  // Writes the frames that are still held.
  void finish(sim::Time end);

 private:
  struct Record {
    sim::Time time = 0;
    wire::Packet packet;
    std::string comment;
    wire::Forgery forgery;
    std::optional<std::uint32_t> flipped_bit;
    bool settled = true;
  };

  void settle(std::uint64_t serial, const fabric::Loss& loss);
  void write_settled();

  PcapngWriter writer_;
  std::optional<fabric::NodeId> host_;
  // A link can go down under a packet long after it was sent. Where that may happen, a frame is held until
  // its fate, and so its comment, is known.
  bool waits_for_fate_;
  bool tells_all_ = true;
  std::deque<Record> held_;
  std::map<std::uint64_t, Record*> in_flight_;
  base::Bytes frame_;
};

}  // namespace rdmasim::traces
