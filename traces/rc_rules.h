#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "sim/fifo.h"
#include "traces/cm_rules.h"
#include "traces/finding.h"

namespace rdmasim::traces {

// The rc.* rules. Packets name only the QP that they go to, so which two QPs belong together is learned from
// the CM, or from PSNs; where that is in doubt, nothing is judged.
class RcRules {
 public:
  RcRules(const Findings& report, std::size_t hosts) : report_(report), latest_(hosts) {}

  void connected(const ConnectedQp& end);
  void sent(const Sighting& sighting);
  void received(const Sighting& sighting);
  void forget(const HostKey& qp);
  void forget(fabric::NodeId host);

 private:
  struct Fetch {
    std::uint32_t psn = 0;
    std::uint32_t outstanding = 0;  // before it
  };

  struct Wait {
    std::uint32_t psn = 0;
    std::uint64_t frame = 0;
    sim::Time from = 0;
    sim::Time until = 0;
  };

  // The requests that one QP has received.
  struct Flow {
    std::uint32_t next_psn = 0;  // after the latest
    // The message whose packets have come one after another so far.
    std::uint32_t message_packets = 0;
    std::uint32_t message_psn = 0;
    std::uint32_t write_left = 0;  // 0 for a send
    std::uint32_t packet_size = 0;
    bool has_begun = false;
    bool replayed_inside = false;
    bool gap_unanswered = false;
    bool has_fetched = false;

    fabric::NodeId requester = 0;
    std::uint32_t first_psn = 0;
    std::optional<std::uint32_t> interrupted_psn;   // the start of a message that a gap cut short
    std::optional<std::uint32_t> after_replay_psn;  // a sound packet of a write
    std::uint32_t read_slots = 0;
    std::optional<std::uint32_t> latest_fetch_psn;
    sim::Fifo<Fetch> fetches;  // not yet answered
    std::optional<Wait> rnr_wait;
  };

  Flow& flow_into(const Sighting& request);
  Flow* flow_answered_by(const Sighting& response, bool may_guess);
  static void note_jump(Flow& flow, std::int32_t distance);
  static void received_data(Flow& flow, const wire::Packet& packet);
  static void received_fetch(Flow& flow, const wire::Packet& packet);
  void received_rnr_nak(const Sighting& sighting);
  void sent_request(const Sighting& sighting);
  void sent_ack(const Sighting& sighting);
  void sent_fetched(const Sighting& sighting);
  void sent_nak(const Sighting& sighting);

  const Findings& report_;
  std::map<HostKey, Flow> flows_;                        // by responder
  std::vector<std::pair<std::uint32_t, Flow*>> latest_;  // by host: the QP that received last
  sim::Lookup<HostKey, HostKey> responders_;             // by requester
  // What the CM has promised for QPs that have received nothing yet.
  sim::Lookup<HostKey, std::uint8_t> read_slots_;
  sim::Lookup<HostKey, std::uint32_t> last_read_response_psn_;  // by requester
  bool has_seen_rnr_nak_ = false;
};

}  // namespace rdmasim::traces
