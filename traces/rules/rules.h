#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace rdmasim::traces {

// What may not happen. A rule judges only what can be observed, and never asks which quirk is on.
enum class Rule : std::uint8_t {
  kInvalidFieldRead,
  kDataNotAsSent,

  kMalformedMad,
  kWrongQkey,
  kBadPathMtu,
  kReservedCmValue,
  kWrongTransaction,
  kTooManyCmRetries,
  kRepExceedsReq,
  kRtuFromPassive,
  kIdsSwapped,
  kDreqWrongQpn,
  kSidrWrongService,
  kRtuNotRepeated,
  kRepNotAcknowledged,
  kStaleNotDisconnected,
  kRejectedUnseen,

  kBadTransportVersion,
  kOpcodeNotOfService,
  kBadPacketSize,
  kUnexpectedPayload,
  kReservedSyndrome,
  kMessageTooLong,
  kWriteLengthMismatch,
  kOpcodeSequence,
  kExceedsPathMtu,
  kTooManyRcReads,
  kWrongResponseType,
  kReadResponseLength,
  kResentDuringRnrWait,
  kReplayBrokeWrite,
  kAckOfRead,
  kAdvertisedReadRefused,
  kNakBehindReceived,

  kBadStartFrame,
  kRtrWithoutPeerToPeer,
  kPeerToPeerNotEchoed,
  kOrdExceedsIrd,
  kRtrNotNegotiated,
  kResponderSentFirst,
  kBadMpaCrc,
  kBadMarker,

  kShortSegment,
  kBadDdpVersion,
  kMsnOutOfOrder,
  kMessageHasHoles,
  kEmptyMessageRefused,

  kBadRdmapVersion,
  kReservedRdmapOpcode,
  kWrongBufferModel,
  kWrongQueue,
  kBadReadRequest,
  kByteSwappedRead,
  kTooManyReads,
  kUnrequestedResponse,
  kResponseMismatch,
  kMalformedTerminate,
  kSentAfterTerminate,

  kHostInitiatorDepth,
  kQueueTooLarge,
  kStaleNotRetried,
  kShortCapsule,
  kNoSgl,
  kDataOutsideCapsule,
  kQidMismatch,
  kSqsizeDiffersFromHsqsize,
  kSqsizeAboveMqes,
  kHostIssuedRdma,

  kCompletedTwice,
  kCompletedOutOfOrder,
  kNeverCompleted,
  kNoOutcome,
  kEndlessRetry,
  kLeakedCmId,
  kLeakedQp,
  kLeakedTimer,
  kPeerStoppedAnswering,
  kInternalError,
};

// What it takes to convict. In a simulation all of it is known; a capture may show only the first.
enum class Proof : std::uint8_t {
  kPackets,
  kReceipt,      // that the accused received the earlier frames, and kept its state
  kArrivalTime,  // and when it did
  kReading,      // the specification can be read otherwise, so no real device is convicted
  kHost,         // what goes on inside a host
};

struct RuleInfo {
  Rule value;
  std::string_view name;
  std::string_view clause;
  std::string_view meaning;
  Proof proof = Proof::kPackets;
  // The others presume an application or a working QP behind the packets, which a script need not play.
  bool binds_scripts = false;
};

std::span<const RuleInfo> all_rules();
const RuleInfo& info_of(Rule rule);
// When a capture convicts, in a sentence.
std::string_view proof_text(Proof proof);

}  // namespace rdmasim::traces
