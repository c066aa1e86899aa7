#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "models/wire/stream_frame.h"
#include "sim/time.h"

namespace rdmasim::iwarp {

// Bytes that should travel in one segment.
struct Chunk {
  wire::StreamFrame frame;
  bool push = true;
};

enum class Intent : std::uint8_t {
  kStayOpen,
  kFinish,  // close once there is no more output
  kReset,   // reset the connection now
};

// The user of a reliable byte stream, whose carrier is the simulated TCP or a socket. The carrier pulls
// output when it has room, and reads the intent and the deadline after each call and each wake.
class StreamUser {
 public:
  virtual ~StreamUser() = default;

  virtual void connected(sim::Time now, std::uint32_t segment_size) = 0;
  // Bytes arrive in order, but may be split anywhere.
  virtual void received(sim::Time now, const base::Payload& bytes) = 0;
  // The peer has acknowledged `total` bytes since the stream began.
  virtual void acknowledged(sim::Time now, std::uint64_t total) = 0;
  virtual void peer_finished() = 0;
  // `error` is ECONNREFUSED, ECONNRESET or ETIMEDOUT. No call follows this one.
  virtual void lost(int error) = 0;
  // The carrier has sent a segment again. Only the simulated TCP tells of that.
  virtual void retransmitted() {}

  virtual bool has_output() const = 0;
  // The result is empty if there turns out to be nothing to send.
  virtual std::optional<Chunk> take_output(sim::Time now) = 0;
  virtual Intent intent() const = 0;

  virtual sim::Time deadline() const { return sim::kNever; }
  virtual void expire(sim::Time /*now*/) {}

  void on_wake(std::function<void()> waker) { waker_ = std::move(waker); }

 protected:
  // Tells the carrier of a change that did not come from one of its own calls.
  void wake() const {
    if (waker_) waker_();
  }

 private:
  std::function<void()> waker_;
};

}  // namespace rdmasim::iwarp
