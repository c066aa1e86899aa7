#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "models/base/payload.h"
#include "models/transport/registration.h"
#include "models/wire/packet.h"

namespace rdmasim::transport {

// How a work request ended, in ConnectX's numbering.
enum class Syndrome : std::uint8_t {
  kSuccess = 0x00,
  kLocalLength = 0x01,
  kLocalQpOperation = 0x02,
  kLocalProtection = 0x04,
  kFlushed = 0x05,
  kWindowBind = 0x06,
  kBadResponse = 0x10,
  kLocalAccess = 0x11,
  kRemoteInvalidRequest = 0x12,
  kRemoteAccess = 0x13,
  kRemoteOperation = 0x14,
  kRetryExceeded = 0x15,
  kRnrRetryExceeded = 0x16,
  kRemoteAborted = 0x22,
};

// The opcodes have ConnectX's numbers.
enum class SendOpcode : std::uint8_t {
  kSendInvalidate = 0x01,
  kWrite = 0x08,
  kWriteImmediate = 0x09,
  kSend = 0x0a,
  kSendImmediate = 0x0b,
  kRead = 0x10,
  kCompareSwap = 0x11,
  kFetchAdd = 0x12,
  kBindWindow = 0x18,
  kFastRegister = 0x19,
  kLocalInvalidate = 0x1b,
};

inline constexpr std::uint32_t kAtomicSize = 8;

// The data of sends and writes moves between memory and device in bursts of up to this size, as on a card.
// It also spares most packets the walk through keys, page tables and buffers.
inline constexpr std::uint32_t kBurstSize = 128 << 10;

constexpr bool is_write(SendOpcode opcode) {
  return opcode == SendOpcode::kWrite || opcode == SendOpcode::kWriteImmediate;
}
constexpr bool is_atomic(SendOpcode opcode) {
  return opcode == SendOpcode::kCompareSwap || opcode == SendOpcode::kFetchAdd;
}
// These change a key, in their turn on the send queue, and send no packet.
constexpr bool is_local(SendOpcode opcode) {
  return opcode >= SendOpcode::kBindWindow;
}

// Reads and atomics are answered with data, and count against the read depth.
constexpr bool fetches(SendOpcode opcode) {
  return opcode == SendOpcode::kRead || is_atomic(opcode);
}

struct Sge {
  std::uint64_t address = 0;
  std::uint32_t length = 0;
  std::uint32_t lkey = 0;
};

// Most lists have one entry, which then needs no memory of its own.
using SgList = boost::container::small_vector<Sge, 1>;

inline std::uint64_t total_length(const SgList& list) {
  std::uint64_t length = 0;
  for (const Sge& sge : list) length += sge.length;
  return length;
}

// Calls visit(piece, where it starts in the range) for the pieces of a list that hold a range. False if a
// visit fails, or the list ends before the range does.
bool for_each_piece(const SgList& list, std::uint32_t offset, std::uint32_t length, auto&& visit) {
  std::uint32_t done = 0;
  for (auto sge = list.begin(); sge != list.end() && done < length; ++sge) {
    const std::uint32_t skipped = std::min(offset, sge->length);
    const std::uint32_t size = std::min(sge->length - skipped, length - done);
    if (size > 0 && !visit(Sge{sge->address + skipped, size, sge->lkey}, done)) return false;
    offset -= skipped;
    done += size;
  }
  return done == length;
}

struct DatagramDestination {
  wire::Route route;
  std::uint32_t qpn = 0;
  std::uint32_t qkey = 0;
};

struct SendRequest {
  SendOpcode opcode = SendOpcode::kSend;
  bool signaled = false;
  bool solicited = false;
  bool fence = false;
  // Set if the request is known to be bad: it fails with this when its turn comes.
  Syndrome defect = Syndrome::kSuccess;
  std::uint16_t index = 0;          // the WQE counter that its CQE reports
  std::uint32_t planted_fault = 0;  // which of the device's faults gave it the defect, from 1
  std::uint32_t length = 0;
  // The part of the data that is in the device: the last burst that it fetched, or all of an inline message.
  std::uint32_t staged_offset = 0;
  base::Payload staged;
  SgList sges;
  std::uint64_t remote_address = 0;
  std::uint32_t rkey = 0;  // or the key that the request invalidates or creates
  std::uint32_t immediate = 0;
  std::uint64_t swap_add = 0;
  std::uint64_t compare = 0;
  std::shared_ptr<const DatagramDestination> destination;
  std::shared_ptr<const Registration> registration;  // of a bind or a fast registration
};

struct ReceiveRequest {
  Syndrome defect = Syndrome::kSuccess;
  std::uint16_t index = 0;
  std::uint32_t planted_fault = 0;
  SgList sges;
};

}  // namespace rdmasim::transport
