#pragma once

#include <optional>

#include "models/wire/memory_placement.h"
#include "sim/invariant.h"
#include "traces/rules/cm_rules.h"
#include "traces/rules/dialogue.h"
#include "traces/rules/fate.h"
#include "traces/rules/nvme_rules.h"
#include "traces/rules/rc_rules.h"

namespace rdmasim::traces {

// The judge checks hosts against the protocol rules. It sees packets, and knows nothing of the engines. Its
// caller says which connection each belongs to, by the seat of the packet's sender. For each packet:
// 1. packet_sent() when a host sends it, and then the call for its kind that ends in _sent;
// 2. the call that ends in _received, when the packet reaches its receiver.
// finish() reports the answers that never came. Findings go to `report` as they are made.
class Judge : sim::Pinned {
 public:
  // `skew` is how far the times and the order of sightings may be from those at which a host acts.
  Judge(Findings report, sim::Time skew);

  static bool is_rc_request(const Sighting& sighting) {
    using enum wire::PacketKind;
    // What a switch has trimmed is news of a loss, and no request.
    if (sighting.packet.is_trimmed()) return false;
    return (sighting.kind >= kRcSend && sighting.kind <= kRcReadRequest) || sighting.kind == kRcAtomic ||
           (sighting.kind == kUnknown && wire::placement_request_in(sighting.packet));
  }
  static bool is_rc_response(const Sighting& sighting) {
    return sighting.kind == wire::PacketKind::kRcReadResponse ||
           (sighting.kind >= wire::PacketKind::kRcAtomicAck && sighting.kind <= wire::PacketKind::kRcRnrNak);
  }
  static std::optional<wire::Mad> cm_message_in(const Sighting& sighting);

  // For any packet with a BTH.
  void packet_sent(const Sighting& sighting) const;
  void request_received(const Sighting& sighting, Seat sender, Fate fate);
  void response_sent(const Sighting& sighting, Seat sender);
  void mad_received(const Sighting& sighting, const wire::Mad& mad);
  // The end at that seat has agreed on these terms.
  static void connected(const ConnectedQp& end, Seat seat);
  // A frame's sender and receiver must have their ends, which open_stream_end() makes.
  void open_stream_end(Seat seat, bool initiates) const;
  void frame_sent(const Sighting& sighting, const iwarp::ParsedFrame& frame, Seat sender);

  // A connection is over. For each side, `until` is when its peer stopped expecting answers of it, if it owed
  // any.
  void close(Dialogue& dialogue, const std::array<std::optional<sim::Time>, 2>& until) const;
  // If the run was cut short (`ran_out` is false), answers that became due in its last second are excused.
  void finish(sim::Time now, bool ran_out);

  CmRules& cm() { return cm_; }
  RcRules& rc() { return rc_; }
  NvmeRules& nvme() { return nvme_; }

 private:
  Findings report_;
  ResponderRules::Court court_;
  RcRules rc_;
  NvmeRules nvme_;
  CmRules cm_;
};

}  // namespace rdmasim::traces
