#pragma once

#include <cstdint>
#include <optional>

#include "models/iwarp/byte_stream.h"
#include "models/iwarp/mpa_framer.h"
#include "models/iwarp/mpa_negotiation.h"
#include "models/iwarp/mpa_parser.h"
#include "models/iwarp/rdmap_requester.h"
#include "models/iwarp/rdmap_responder.h"
#include "sim/invariant.h"

namespace rdmasim::iwarp {

enum class Phase : std::uint8_t {
  kStarting,  // until the peer's start frame has come
  kDeciding,  // the responder's application has the Request
  kThinking,  // the initiator's application has the Reply
  kOpen,
  kClosing,
  kTerminating,  // until the peer has the Terminate
  kOver,
};

enum class Ending : std::uint8_t {
  kClosed,  // in good order, by either side
  kRejected,
  kAborted,  // by this side
  kRefused,
  kReset,  // or closed in the middle of a frame
  kTimedOut,
  kBadStartFrame,
  kTerminated,
};

// One end of an iWARP connection: its life from the MPA start-up to the close. RDMAP's two halves
// have the data.
class Stream final : public StreamUser, sim::Pinned {
 public:
  // None of these may call back.
  class Observer {
   public:
    virtual ~Observer() = default;
    virtual void requested() = 0;
    virtual void established() = 0;
    // The send queue has been flushed. Neither the observer nor the owner is used again.
    virtual void ended(Ending ending) = 0;
  };

  struct Opening {
    Offer offer;
    bool enhanced = true;
    sim::Time thinking = 0;  // between the Reply and the first FPDU
    // Without an RTR, it starts with an empty Write, so that the responder may send.
    bool lets_peer_send_first = false;
  };

  // A responder, and an initiator. `settings` must outlive it.
  Stream(const MpaSettings& settings, Observer& observer);
  Stream(const MpaSettings& settings, Observer& observer, QueueOwner& owner, Opening opening);

  Phase phase() const { return phase_; }
  Depths depths() const { return depths_; }
  const std::optional<wire::StartFrame>& peer_frame() const { return peer_frame_; }
  // The errors that this side has found, and that the peer has reported.
  std::optional<wire::TerminateCause> own_failure() const { return own_failure_; }
  std::optional<wire::TerminateCause> peer_failure() const { return peer_failure_; }
  // A responder must have had an FPDU before it sends one.
  bool awaits_first_fpdu() const { return awaits_first_fpdu_; }

  // While deciding.
  void accept(sim::Time now, QueueOwner& owner, Offer offer);
  void reject(sim::Time now, Offer offer);

  // From open to terminating.
  void post(transport::SendRequest request);
  // Finishes what has been posted first.
  void close(sim::Time now);
  // For an error of the QP's that has nothing to do with the peer.
  void fail(sim::Time now);

  // In any phase: it ends at once.
  void abort(sim::Time now);

  void connected(sim::Time now, std::uint32_t segment_size) override;
  void received(sim::Time now, const base::Payload& bytes) override;
  void acknowledged(sim::Time now, std::uint64_t total) override;
  void peer_finished() override;
  void lost(int error) override;
  bool has_output() const override;
  std::optional<Chunk> take_output(sim::Time now) override;
  Intent intent() const override;
  sim::Time deadline() const override { return deadline_; }
  void expire(sim::Time now) override;

 private:
  bool is_initiator() const { return opening_.has_value(); }
  bool moves_data() const { return phase_ == Phase::kOpen || phase_ == Phase::kClosing; }
  bool may_send() const;
  void send_start_frame(wire::StartFrame frame);
  void begin_fpdus(QueueOwner& owner);
  void read_frames(sim::Time now);
  void take_start_frame(sim::Time now, const ParsedFrame& frame);
  void take_reply(sim::Time now);
  void open_as_initiator();
  void take_fpdu(sim::Time now, const ParsedFrame& frame);
  void take_segment(sim::Time now, const wire::DdpSegment& segment, bool is_rtr);
  void terminate(sim::Time now, const wire::Terminate& message);
  void end(Ending ending, Intent intent, sim::Time deadline = sim::kNever);

  const MpaSettings& settings_;
  Observer& observer_;
  QueueOwner* owner_ = nullptr;
  std::optional<Opening> opening_;
  Phase phase_ = Phase::kStarting;
  Intent last_intent_ = Intent::kStayOpen;  // once it is over
  sim::Time deadline_ = sim::kNever;

  MpaParser parser_;
  MpaFramer framer_;
  std::uint32_t segment_size_ = 0;
  wire::StartFrame own_frame_;
  std::optional<wire::StartFrame> peer_frame_;
  Depths depths_;
  std::optional<wire::Rtr> rtr_;  // that the initiator will send
  bool awaits_first_fpdu_ = false;

  sim::Fifo<wire::StreamFrame> urgent_;  // start frames, RTRs and Terminates
  std::optional<RdmapRequester> requester_;
  std::optional<RdmapResponder> responder_;
  // The two halves take turns, message by message.
  bool is_responders_turn_ = false;
  bool resets_after_terminate_ = false;
  std::optional<wire::TerminateCause> own_failure_;
  std::optional<wire::TerminateCause> peer_failure_;
  bool peer_has_finished_ = false;
};

}  // namespace rdmasim::iwarp
