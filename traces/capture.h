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

// Which packets a capture records. At most one of `host` and `link` may be set.
struct CaptureScope {
  std::optional<fabric::NodeId> host;  // what its ports sent and received
  // What reached either end. The link's ports must be watched.
  std::optional<std::pair<fabric::NodeId, fabric::NodeId>> link;
  std::uint16_t snap_length = UINT16_MAX;
};

// Records each packet once, as its sender put it on the wire, unless the scope says otherwise. A frame that a
// fault touched gets a comment.
class Capture final : public fabric::Tap {
 public:
  Capture(OutputFile& file, const fabric::Config& network, const fabric::Faults& faults,
          const CaptureScope& scope = {});

  void sent(const fabric::SentPacket& sent, std::string_view fault_note) override;
  bool follows_arrivals() const override { return scope_.host || scope_.link || waits_for_fate_; }
  void crossed(const fabric::Cargo& cargo, fabric::NodeId from, fabric::NodeId to, sim::Time time) override;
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
    bool is_fate_known = true;
  };

  void hold_as_received(const fabric::Cargo& cargo, sim::Time time);
  void note_fate(std::uint64_t serial, const fabric::Loss& loss);
  void write_decided();

  PcapngWriter writer_;
  CaptureScope scope_;
  // A link can go down long after a packet on it was sent. If that may happen, each frame is held until it is
  // known whether it was lost, so that its comment can say so.
  bool waits_for_fate_;
  bool tells_all_;
  std::deque<Record> held_;
  std::map<std::uint64_t, Record*> in_flight_;
  base::Bytes frame_;
};

}  // namespace rdmasim::traces
