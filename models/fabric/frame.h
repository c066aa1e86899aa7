#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "models/fabric/routing.h"
#include "models/wire/packet.h"
#include "sim/time.h"

namespace rdmasim::fabric {

class SwitchPort;

// A packet in the fabric. All that a switch needs lies in the first cache line.
struct alignas(64) Frame {
  enum class Type : std::uint8_t { kPacket, kPause, kCredit };

  Frame* next = nullptr;
  sim::Time arrival = 0;
  SwitchPort* ingress = nullptr;  // while it waits in a switch
  std::uint64_t flow_hash = 0;
  Attachment exit;
  std::uint32_t wire_size = 0;
  std::uint32_t credits = 0;
  Type type = Type::kPacket;
  std::uint8_t lane = 0;
  bool carries_data = false;
  bool oversized = false;  // for its sender's link

  std::uint64_t serial = 0;  // its packet's number among all that were sent, from 1
  EndpointId destination = kNoEndpoint;
  std::optional<std::uint32_t> flipped_bit;  // in the frame's bytes
  wire::Packet packet;
  std::string fault_note;
};

class FrameList {
 public:
  bool empty() const { return head_ == nullptr; }
  Frame* front() const { return head_; }

  void push(Frame* frame) {
    frame->next = nullptr;
    (empty() ? head_ : tail_->next) = frame;
    tail_ = frame;
  }

  Frame* pop() {
    Frame* const frame = head_;
    head_ = frame->next;
    return frame;
  }

 private:
  Frame* head_ = nullptr;
  Frame* tail_ = nullptr;
};

// Owns every frame of a run. The last one given back is the first reused, while it is still in the cache.
class FramePool {
 public:
  // The packet holds whatever it held before: its sender sets every field that counts.
  Frame* take(Frame::Type type) {
    Frame* const frame = free_ == nullptr ? &frames_.emplace_back() : std::exchange(free_, free_->next);
    frame->type = type;
    frame->carries_data = false;
    frame->flipped_bit.reset();
    frame->fault_note.clear();
    return frame;
  }

  void give_back(Frame* frame) { frame->next = std::exchange(free_, frame); }

 private:
  std::deque<Frame> frames_;
  Frame* free_ = nullptr;
};

}  // namespace rdmasim::fabric
