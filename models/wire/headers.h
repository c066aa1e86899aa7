#pragma once

#include <cstddef>
#include <cstdint>

#include "models/base/names.h"
#include "models/wire/layout.h"

// The InfiniBand transport headers.
namespace rdmasim::wire {

inline constexpr std::uint32_t kPsnMask = 0xffffff;
inline constexpr std::uint16_t kDefaultPkey = 0xffff;
inline constexpr std::uint32_t kLargestPathMtu = 4096;

// How far `psn` is ahead of `reference` in the 24-bit circle; negative if it is behind.
constexpr std::int32_t psn_distance(std::uint32_t psn, std::uint32_t reference) {
  return static_cast<std::int32_t>((psn - reference) << 8) >> 8;
}

// Two P_Keys match if they name the same partition and at least one is a full member.
constexpr bool pkeys_match(std::uint16_t a, std::uint16_t b) {
  constexpr unsigned kFullMember = 0x8000;
  const unsigned partition = a & ~kFullMember;
  return partition != 0 && partition == (b & ~kFullMember) && ((a | b) & kFullMember) != 0;
}

// MTU codes run from 1 (256 bytes) to 5 (4096).
constexpr bool is_mtu_code(unsigned code) {
  return code >= 1 && code <= 5;
}
constexpr std::uint32_t mtu_bytes(unsigned code) {
  return 128U << code;
}
// 0 if no code stands for that size.
constexpr std::uint8_t mtu_code(std::uint64_t bytes) {
  for (std::uint8_t code = 1; is_mtu_code(code); ++code) {
    if (mtu_bytes(code) == bytes) return code;
  }
  return 0;
}

// The pad count is not here: it follows from the payload.
struct Bth {
  static constexpr std::size_t kSize = 12;
  static constexpr Bits kPadCount = byte(1, 5, 4);

  std::uint8_t opcode = 0;
  bool solicited = false;
  bool mig_req = false;
  bool ack_req = false;
  std::uint8_t version = 0;
  std::uint8_t congestion = 0;  // FECN and BECN
  std::uint16_t pkey = kDefaultPkey;
  std::uint32_t dest_qp = 0;
  std::uint32_t psn = 0;
  // These are not part of the header; see own_headers.h. They are here so that each new BTH clears them.
  std::uint32_t own_flags = 0;

  static constexpr std::uint8_t kBecn = 1;

  bool has(std::uint32_t flag) const { return (own_flags & flag) != 0; }

  static void layout(auto& self, auto&& field) {
    field("opcode", self.opcode, byte(0));
    field("solicited", self.solicited, byte(1, 7, 7));
    field("mig_req", self.mig_req, byte(1, 6, 6));
    field("version", self.version, byte(1, 3, 0));
    field("pkey", self.pkey, whole(2, 2));
    field("congestion", self.congestion, byte(4, 7, 6));
    field("dest_qp", self.dest_qp, whole(5, 3));
    field("ack_req", self.ack_req, byte(8, 7, 7));
    field("psn", self.psn, whole(9, 3));
  }
};

struct Deth {
  static constexpr std::size_t kSize = 8;
  std::uint32_t qkey = 0;
  std::uint32_t src_qp = 0;

  static void layout(auto& self, auto&& field) {
    field("qkey", self.qkey, word(0));
    field("src_qp", self.src_qp, whole(5, 3));
  }
};

struct Reth {
  static constexpr std::size_t kSize = 16;
  std::uint64_t va = 0;
  std::uint32_t rkey = 0;
  std::uint32_t dma_length = 0;

  static void layout(auto& self, auto&& field) {
    field("va", self.va, whole(0, 8));
    field("rkey", self.rkey, word(8));
    field("dma_length", self.dma_length, word(12));
  }
};

struct AtomicEth {
  static constexpr std::size_t kSize = 28;
  std::uint64_t va = 0;
  std::uint32_t rkey = 0;
  std::uint64_t swap_add = 0;
  std::uint64_t compare = 0;

  static void layout(auto& self, auto&& field) {
    field("va", self.va, whole(0, 8));
    field("rkey", self.rkey, word(8));
    field("swap_add", self.swap_add, whole(12, 8));
    field("compare", self.compare, whole(20, 8));
  }
};

struct Aeth {
  static constexpr std::size_t kSize = 4;

  static constexpr std::uint8_t kAckWithoutCredits = 0x1f;
  static constexpr std::uint8_t kRnrNak = 0x20;  // plus a timer code
  static constexpr std::uint8_t kSequenceError = 0x60;
  static constexpr std::uint8_t kInvalidRequest = 0x61;
  static constexpr std::uint8_t kRemoteAccessError = 0x62;
  static constexpr std::uint8_t kRemoteOperationalError = 0x63;

  std::uint8_t syndrome = 0;
  std::uint32_t msn = 0;

  bool is_ack() const { return syndrome < kRnrNak; }
  bool is_rnr_nak() const { return (syndrome & 0xe0) == kRnrNak; }

  static void layout(auto& self, auto&& field) {
    field("syndrome", self.syndrome, byte(0));
    field("msn", self.msn, whole(1, 3));
  }
};

inline constexpr base::Named<std::uint8_t> kNaks[] = {
    {Aeth::kSequenceError, "PSN sequence error"},
    {Aeth::kInvalidRequest, "invalid request"},
    {Aeth::kRemoteAccessError, "remote access error"},
    {Aeth::kRemoteOperationalError, "remote operational error"}};

struct AtomicAckEth {
  static constexpr std::size_t kSize = 8;
  std::uint64_t original = 0;

  static void layout(auto& self, auto&& field) { field("original", self.original, whole(0, 8)); }
};

struct ImmediateData {
  static constexpr std::size_t kSize = 4;
  std::uint32_t value = 0;

  static void layout(auto& self, auto&& field) { field("imm", self.value, word(0)); }
};

struct Ieth {
  static constexpr std::size_t kSize = 4;
  std::uint32_t rkey = 0;

  static void layout(auto& self, auto&& field) { field("invalidate_rkey", self.rkey, word(0)); }
};

}  // namespace rdmasim::wire
