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

// One end of an iWARP connection, from the MPA start-up to the close. It joins MPA to RdmapRequester and
// RdmapResponder, which move the data. It does no I/O: its carrier drives it as a StreamUser. The order is:
// 1. The carrier calls connected(), and an initiator sends its MPA Request.
// 2. A responder's observer hears requested(), and its application calls accept() or reject().
// 3. The observer hears established(), and the QP calls post() for each request.
// 4. close(), fail(), abort() or the peer ends the stream, and the observer hears ended().
class Stream final : public StreamUser, sim::Pinned {
 public:
  // None of these may call back into the stream.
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
    sim::Time thinking = 0;  // the delay between the Reply and the first FPDU
    // If no RTR is negotiated, the initiator starts with an empty Write, so that the responder may send.
    bool lets_peer_send_first = false;
  };

  // The first constructor makes a responder, and the second an initiator. `settings` must outlive the stream.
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

  std::uint64_t retransmits() const { return retransmits_; }

  // Call these two only in Phase::kDeciding.
  void accept(sim::Time now, QueueOwner& owner, Offer offer);
  void reject(sim::Time now, Offer offer);

  // Call this only from Phase::kOpen to Phase::kTerminating.
  void post(transport::SendRequest request);
  // Closes the stream in good order, once the posted requests are done.
  void close(sim::Time now);
  // Terminates the stream for a local error of the QP, which the peer did not cause.
  void fail(sim::Time now);

  // Ends the stream at once, in any phase.
  void abort(sim::Time now);

  void connected(sim::Time now, std::uint32_t segment_size) override;
  void received(sim::Time now, const base::Payload& bytes) override;
  void acknowledged(sim::Time now, std::uint64_t total) override;
  void peer_finished() override;
  void lost(int error) override;
  void retransmitted() override { ++retransmits_; }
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
  Intent last_intent_ = Intent::kStayOpen;  // the intent once the stream is over
  sim::Time deadline_ = sim::kNever;

  MpaParser parser_;
  MpaFramer framer_;
  std::uint32_t segment_size_ = 0;
  wire::StartFrame own_frame_;
  std::optional<wire::StartFrame> peer_frame_;
  Depths depths_;
  std::optional<wire::Rtr> rtr_;  // the RTR that the initiator will send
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
  std::uint64_t retransmits_ = 0;
};

}  // namespace rdmasim::iwarp
