#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "models/base/names.h"
#include "models/transport/work_request.h"
#include "models/wire/layout.h"

// What the device writes into completion and event queues.
namespace rdmasim::hca {

inline constexpr std::size_t kEntrySize = 32;
using Entry = std::array<std::uint8_t, kEntrySize>;

// An entry is ready when this bit equals the parity of the lap, so a new ring must hold ones.
inline constexpr wire::Bits kOwnerBit = wire::byte(0x1f, 7, 7);

// Ring indexes cross the interface in 24 bits.
inline constexpr std::uint32_t kIndexMask = 0xffffff;

struct Cqe {
  static constexpr std::size_t kSize = kEntrySize;

  // On the send side the opcode is the work request's.
  static constexpr std::uint8_t kReceivedWriteImmediate = 0;
  static constexpr std::uint8_t kReceivedSend = 1;
  static constexpr std::uint8_t kReceivedSendImmediate = 2;
  static constexpr std::uint8_t kReceivedSendInvalidate = 3;
  static constexpr std::uint8_t kError = 0x1e;

  static constexpr wire::Bits kQpn = wire::word(0x00, 23, 0);
  static constexpr wire::Bits kImmediate = wire::word(0x04);
  static constexpr wire::Bits kHasGrh = wire::word(0x08, 31, 31);
  static constexpr wire::Bits kSourceQpn = wire::word(0x08, 23, 0);
  static constexpr wire::Bits kSl = wire::byte(0x0c, 7, 4);
  static constexpr wire::Bits kSourceLid = wire::whole(0x0e, 2);
  static constexpr wire::Bits kByteCount = wire::word(0x14);
  static constexpr wire::Bits kWqeCounter = wire::whole(0x18, 2);
  static constexpr wire::Bits kIsSend = wire::byte(0x1f, 6, 6);
  static constexpr wire::Bits kOpcode = wire::byte(0x1f, 4, 0);

  std::uint32_t qpn = 0;
  std::uint32_t immediate = 0;  // or the invalidated key
  bool has_grh = false;
  std::uint32_t source_qpn = 0;
  std::uint8_t sl = 0;
  std::uint16_t source_lid = 0;
  std::uint32_t byte_count = 0;
  std::uint16_t wqe_counter = 0;
  bool is_send = false;
  std::uint8_t opcode = 0;

  static void layout(auto& self, auto&& field) {
    field("qpn", self.qpn, kQpn);
    field("immediate", self.immediate, kImmediate);
    field("has_grh", self.has_grh, kHasGrh);
    field("source_qpn", self.source_qpn, kSourceQpn);
    field("sl", self.sl, kSl);
    field("source_lid", self.source_lid, kSourceLid);
    field("byte_cnt", self.byte_count, kByteCount);
    field("wqe_counter", self.wqe_counter, kWqeCounter);
    field("is_send", self.is_send, kIsSend);
    field("opcode", self.opcode, kOpcode);
  }
};

struct ErrorCqe {
  static constexpr std::size_t kSize = kEntrySize;
  static constexpr std::size_t kReservedOffset = 0x04;
  static constexpr wire::Bits kVendorSyndrome = wire::byte(0x1a);
  static constexpr wire::Bits kSyndrome = wire::byte(0x1b);

  std::uint32_t qpn = 0;
  std::array<std::uint8_t, 20> reserved{};  // covers the byte count of a normal CQE
  std::uint16_t wqe_counter = 0;
  std::uint8_t vendor_syndrome = 0;
  transport::Syndrome syndrome = transport::Syndrome::kSuccess;
  bool is_send = false;
  std::uint8_t opcode = Cqe::kError;

  static void layout(auto& self, auto&& field) {
    field("qpn", self.qpn, Cqe::kQpn);
    field("reserved", self.reserved, wire::At{kReservedOffset});
    field("wqe_counter", self.wqe_counter, Cqe::kWqeCounter);
    field("vendor_syndrome", self.vendor_syndrome, kVendorSyndrome);
    field("syndrome", self.syndrome, kSyndrome);
    field("is_send", self.is_send, Cqe::kIsSend);
    field("opcode", self.opcode, Cqe::kOpcode);
  }
};

inline bool is_error_cqe(const Entry& entry) {
  return wire::read_bits(entry, Cqe::kOpcode) == Cqe::kError;
}

enum class EventType : std::uint8_t {
  kCompletion = 0x00,
  kPathMigrated = 0x01,
  kCommunicationEstablished = 0x02,
  kSqDrained = 0x03,
  kCqError = 0x04,
  kQpCatastrophic = 0x05,
  kPathMigrationFailed = 0x07,
  kLocalCatastrophic = 0x08,
  kPortChange = 0x09,
  kCommandDone = 0x0a,
  kInvalidRequest = 0x10,
  kAccessViolation = 0x11,
  kLastWqeReached = 0x13,
  kSrqLimit = 0x14,
};

inline constexpr base::Named<EventType> kEventTypes[] = {
    {EventType::kCompletion, "completion"},
    {EventType::kPathMigrated, "path migrated"},
    {EventType::kCommunicationEstablished, "communication established"},
    {EventType::kSqDrained, "SQ drained"},
    {EventType::kCqError, "CQ error"},
    {EventType::kQpCatastrophic, "work queue catastrophic"},
    {EventType::kPathMigrationFailed, "path migration failed"},
    {EventType::kLocalCatastrophic, "local catastrophic"},
    {EventType::kPortChange, "port change"},
    {EventType::kCommandDone, "command done"},
    {EventType::kInvalidRequest, "invalid request"},
    {EventType::kAccessViolation, "access violation"},
    {EventType::kLastWqeReached, "last WQE reached"},
    {EventType::kSrqLimit, "SRQ limit"},
};

// The event types share their data bytes, and none uses overlapping fields.
struct Eqe {
  static constexpr std::size_t kSize = kEntrySize;
  static constexpr std::uint8_t kPortDown = 1;
  static constexpr std::uint8_t kPortActive = 4;
  static constexpr std::uint8_t kCqOverrun = 1;

  EventType type = EventType::kCompletion;
  std::uint8_t subtype = 0;
  std::uint32_t object = 0;  // the QP, CQ or SRQ number; in its low half, a command's token
  std::uint8_t port = 0;
  std::uint8_t status = 0;  // a command's status, or the kind of CQ error

  static void layout(auto& self, auto&& field) {
    using wire::byte, wire::word;
    field("type", self.type, byte(0x01));
    field("subtype", self.subtype, byte(0x03));
    field("object", self.object, word(0x04, 23, 0));
    field("port", self.port, word(0x0c, 31, 28));
    field("status", self.status, byte(0x0f));
  }
};

}  // namespace rdmasim::hca
