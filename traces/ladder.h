#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "traces/describe.h"
#include "traces/ladder_rows.h"
#include "traces/timeline.h"

namespace rdmasim::traces {

// A sequence diagram in text. Unless `full`, that of a long run is abridged.
class Ladder final : public Timeline {
 public:
  // What to show beside the packets.
  struct Options {
    bool full = false;
    bool firmware = false;
    bool cqes = false;
    bool events = false;
    bool states = false;
    bool calls = false;
  };
  using NameOf = std::function<std::string(fabric::NodeId)>;

  Ladder(NameOf name_of, const Options& options)
      : name_of_(std::move(name_of)), options_(options), rows_(options.full) {}

  void sent(const fabric::SentPacket& sent, std::string_view fault_note) override;
  void lost(std::uint64_t serial, const fabric::Loss& loss) override;

  bool shows(Inside what) const override;
  void note(sim::Time time, fabric::NodeId host, Inside what, const std::string& text) override;
  // Adds a packet whose text the caller has already made.
  void add(const fabric::SentPacket& sent, std::string text, bool was_lost);

  std::string render() const;

 private:
  std::string render_losses() const;

  NameOf name_of_;
  Options options_;
  LadderRows rows_;
  PacketDescriber describer_;
  // Counts losses by whether the receiver refused the packet, and by the reason.
  std::map<std::pair<bool, std::string_view>, std::uint64_t> losses_;
};

}  // namespace rdmasim::traces
