#pragma once

#include <cstdint>
#include <optional>

#include "models/iwarp/mpa_parser.h"
#include "traces/rules/finding.h"
#include "traces/rules/rdmap_rules.h"

namespace rdmasim::traces {

// The mpa.* rules for one end of a stream, which is judged by what it sends, given what it has received. It
// passes each segment on to the rules of DDP and RDMAP.
class IwarpRules {
 public:
  IwarpRules(const Findings& report, bool initiates)
      : rdmap(report), report_(report), is_initiator_(initiates) {}

  RdmapRules rdmap;

  void sent(const Sighting& sighting, const iwarp::ParsedFrame& frame);
  void received(const Sighting& sighting, const iwarp::ParsedFrame& frame);
  // This end has received something that the rules have not seen.
  void lose_track();
  // False for sound data in the middle of a message, whose receipt changes nothing that a rule knows.
  static bool receipt_matters(const iwarp::ParsedFrame& frame);
  bool has_sent_only_sound_fpdus() const { return has_sent_only_sound_fpdus_ && !has_sent_unread_bytes; }
  bool has_sent_unread_bytes = false;
  // The rules are shown every flaw in what this end receives, and so need not ask what the peer has sent.
  bool sees_every_flaw = false;

 private:
  void blame(const Sighting& sighting, Rule rule, std::string message, Frames earlier = {}) const;
  void judge_start(const Sighting& sighting, const wire::StartFrame& start);
  void judge_fpdu(const Sighting& sighting, const iwarp::ParsedFrame& frame);
  void judge_first_fpdu(const Sighting& sighting, const wire::DdpSegment& segment) const;

  const Findings& report_;
  bool is_initiator_;
  std::optional<wire::StartFrame> own_;
  std::optional<wire::StartFrame> peers_;
  std::uint64_t own_start_frame_ = 0;
  std::uint64_t peer_start_frame_ = 0;
  std::string_view flaw_of_peers_start_;
  bool has_sent_fpdu_ = false;
  bool has_sent_only_sound_fpdus_ = true;
  bool may_have_received_fpdu_ = false;
};

}  // namespace rdmasim::traces
