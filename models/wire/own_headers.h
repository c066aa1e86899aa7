#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "models/wire/headers.h"
#include "sim/time.h"

// Headers that no standard has. They carry what selective ACKs, trimming and telemetry need, between the
// standard extension headers and the payload. docs/transport.md has their layout.
namespace rdmasim::wire {

// The bits of Bth::own_flags. The first three say which headers follow the preamble, in this order.
inline constexpr std::uint16_t kPlacement = 1;  // a RETH for the rest of the write
inline constexpr std::uint16_t kSack = 2;
inline constexpr std::uint16_t kTelemetry = 4;
// A switch has cut off the payload. On an ACK these two describe the packet that it answers.
inline constexpr std::uint16_t kTrimmed = 8;
inline constexpr std::uint16_t kAtLastHop = 16;

// A reserved bit of the BTH announces it. The signature keeps other uses of that bit from being misread.
struct OwnPreamble {
  static constexpr std::size_t kSize = 4;
  static constexpr Bits kBitInBth = byte(8, 0, 0);
  static constexpr std::uint16_t kSignature = 0x5253;

  std::uint16_t signature = kSignature;
  std::uint16_t flags = 0;

  static void layout(auto& self, auto&& field) {
    field("signature", self.signature, whole(0, 2));
    field("flags", self.flags, whole(2, 2));
  }
};

struct Sack {
  static constexpr std::size_t kSize = 16;
  static constexpr std::uint32_t kBits = 64;

  std::uint32_t answered_psn = 0;  // of the packet that caused this ACK
  std::uint16_t entropy = 0;       // that packet's UDP source port
  std::uint32_t first_psn = 0;
  std::uint64_t bitmap = 0;  // bit n is set if first_psn + n has arrived

  static void layout(auto& self, auto&& field) {
    field("answered_psn", self.answered_psn, whole(0, 3));
    field("entropy", self.entropy, whole(3, 2));
    field("sack_psn", self.first_psn, whole(5, 3));
    field("sack_bitmap", self.bitmap, whole(8, 8));
  }
};

// What a switch's port reports as a packet leaves it. HPCC's record has bytes and a code for the link's rate.
// This one has the times that those bytes take, which say the same at any rate.
struct HopRecord {
  static constexpr std::size_t kSize = 8;
  static constexpr sim::Time kTick = 256;
  static constexpr sim::Time kQueueTick = 64 * kTick;
  static constexpr std::uint32_t kTickMask = 0xffffff;

  std::uint32_t time = 0;   // in ticks; it wraps
  std::uint32_t busy = 0;   // the ticks that the port has spent sending; it wraps
  std::uint16_t queue = 0;  // how long what waits will take, in queue ticks

  static void layout(auto& self, auto&& field) {
    field("time", self.time, whole(0, 3));
    field("busy", self.busy, whole(3, 3));
    field("queue", self.queue, whole(6, 2));
  }
};

struct Telemetry {
  static constexpr std::size_t kMostHops = 5;
  static constexpr std::size_t kSize = 4 + kMostHops * HopRecord::kSize;

  std::uint8_t count = 0;
  std::uint32_t path = 0;  // a hash of the ports passed
  std::array<HopRecord, kMostHops> hops{};

  std::span<const HopRecord> records() const {
    return std::span(hops).first(std::min<std::size_t>(count, kMostHops));
  }

  static void layout(auto& self, auto&& field) {
    field("hops", self.count, byte(0));
    field("path", self.path, whole(1, 3));
    for (std::size_t i = 0; i < kMostHops; ++i) field("hop_", self.hops[i], At{4 + i * HopRecord::kSize});
  }
};

constexpr std::uint32_t own_header_bytes(std::uint32_t flags) {
  if (flags == 0) return 0;
  return static_cast<std::uint32_t>(OwnPreamble::kSize + ((flags & kPlacement) != 0 ? Reth::kSize : 0) +
                                    ((flags & kSack) != 0 ? Sack::kSize : 0) +
                                    ((flags & kTelemetry) != 0 ? Telemetry::kSize : 0));
}

// Holds the two large headers outside their packet, so that other packets stay small. It copies like a value.
class OwnHeaders {
 public:
  struct Content {
    Sack sack;
    Telemetry telemetry;
  };

  OwnHeaders() = default;
  OwnHeaders(const OwnHeaders& other) { *this = other; }
  OwnHeaders(OwnHeaders&&) = default;
  OwnHeaders& operator=(const OwnHeaders& other) {
    if (other.content_ && &other != this) edit() = *other.content_;
    return *this;
  }
  OwnHeaders& operator=(OwnHeaders&&) = default;
  ~OwnHeaders() = default;

  // Only the headers that the packet's flags name may be read.
  const Content* operator->() const { return content_.get(); }
  Content& edit() { return *(content_ ? content_ : content_ = std::make_unique<Content>()); }

 private:
  std::unique_ptr<Content> content_;
};

}  // namespace rdmasim::wire
