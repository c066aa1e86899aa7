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
  kFinish,  // once there is no more output
  kReset,   // now
};

// What sits on a reliable byte stream, be that the simulated TCP or a socket. The carrier pulls output when
// it has room, and looks at the intent and the deadline after each call and each wake.
class StreamUser {
 public:
  virtual ~StreamUser() = default;

  virtual void connected(sim::Time now, std::uint32_t segment_size) = 0;
  // In order, and cut anywhere.
  virtual void received(sim::Time now, const base::Payload& bytes) = 0;
  // The peer has that many bytes in all.
  virtual void acknowledged(sim::Time now, std::uint64_t total) = 0;
  virtual void peer_finished() = 0;
  // With ECONNREFUSED, ECONNRESET or ETIMEDOUT. No call follows.
  virtual void lost(int error) = 0;

  virtual bool has_output() const = 0;
  // None if there turns out to be nothing.
  virtual std::optional<Chunk> take_output(sim::Time now) = 0;
  virtual Intent intent() const = 0;

  virtual sim::Time deadline() const { return sim::kNever; }
  virtual void expire(sim::Time /*now*/) {}

  void on_wake(std::function<void()> waker) { waker_ = std::move(waker); }

 protected:
  // For changes that do not come from one of the carrier's calls.
  void wake() const {
    if (waker_) waker_();
  }

 private:
  std::function<void()> waker_;
};

}  // namespace rdmasim::iwarp
