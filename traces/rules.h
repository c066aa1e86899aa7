// What may not happen. A rule judges only what can be observed, and never asks which quirk is on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "models/hca/entries.h"

namespace rdmasim::traces {

enum class Rule : std::uint8_t {
  kInvalidFieldRead,
  kDataNotAsSent,
  kRtuNotRepeated,
  kRepExceedsReq,
  kRepNotAcknowledged,
  kStaleNotDisconnected,
  kRejectedUnseen,
  kResentDuringRnrWait,
  kReplayBrokeWrite,
  kAckOfRead,
  kAdvertisedReadRefused,
  kNakBehindReceived,
  kStaleNotRetried,
  kSqsizeAboveMqes,
  kSqsizeDiffersFromHsqsize,
  kHostInitiatorDepth,
  kQueueTooLarge,
  kBadStartFrame,
  kPeerToPeerNotEchoed,
  kOrdExceedsIrd,
  kRtrNotNegotiated,
  kResponderSentFirst,
  kBadMpaCrc,
  kBadMarker,
  kMsnOutOfOrder,
  kEmptyMessageRefused,
  kMalformedTerminate,
  kTooManyReads,
  kSentAfterTerminate,
};

struct RuleInfo {
  Rule value;
  std::string_view name;
  std::string_view meaning;
  // The others presume an application or a working QP behind the packets, which a script need not play.
  bool binds_scripts = false;
};

inline constexpr RuleInfo kRules[] = {
    {Rule::kInvalidFieldRead, "cqe.invalid-field-read",
     "A driver read bytes 0x04 to 0x17 of an error CQE. They are reserved: only the QPN, the WQE counter, "
     "the two syndromes and the last byte mean anything."},
    {Rule::kDataNotAsSent, "data.not-as-sent",
     "Data arrived that differs from what was sent, in the wrong place, out of order or twice, or a reliable "
     "request succeeded without having taken effect."},
    {Rule::kRtuNotRepeated, "cm.rtu-not-repeated",
     "An active side that has sent its RTU received the REP again, and did not send the RTU again.", true},
    {Rule::kRepExceedsReq, "cm.rep-exceeds-req",
     "A REP gave an initiator depth above the REQ's responder resources, or responder resources above the "
     "REQ's initiator depth.",
     true},
    {Rule::kRepNotAcknowledged, "cm.rep-not-acknowledged",
     "An active side that was still preparing its RTU received the REP again, and sent no MRA."},
    {Rule::kStaleNotDisconnected, "cm.stale-not-disconnected",
     "A side rejected a REQ or REP as stale, and sent no DREQ for the old connection."},
    {Rule::kRejectedUnseen, "cm.rejected-unseen",
     "A sound REQ was rejected with reason 28 though no application had seen it. A listener without room "
     "must stay silent, so that the REQ is tried again."},
    {Rule::kResentDuringRnrWait, "rc.resent-during-rnr-wait",
     "A requester sent a refused packet again before the wait that the RNR NAK asked for was over."},
    {Rule::kReplayBrokeWrite, "rc.replay-broke-write",
     "After a duplicate read, a responder refused the next, well-formed packet of the write in progress."},
    {Rule::kAckOfRead, "rc.ack-of-read",
     "A responder sent a plain ACK with the PSN of a read's response, which tells the requester that the "
     "response was lost."},
    {Rule::kAdvertisedReadRefused, "rc.advertised-read-refused",
     "A responder refused a read as one too many, with fewer outstanding than its REQ or REP had "
     "advertised."},
    {Rule::kNakBehindReceived, "rc.nak-behind-received",
     "A responder's sequence NAK asked for the start of a message whose first packets it had received in "
     "order."},
    {Rule::kStaleNotRetried, "nvme.stale-not-retried",
     "An NVMe host did not try again after a stale-connection REJ, which the target follows by ending the "
     "old connection."},
    {Rule::kSqsizeAboveMqes, "nvme.sqsize-above-mqes",
     "An I/O queue's Connect gave an SQSIZE above the controller's MQES. Both are counts less one."},
    {Rule::kSqsizeDiffersFromHsqsize, "nvme.sqsize-differs-from-hsqsize",
     "A Connect's SQSIZE is not the HSQSIZE that the queue's REQ gave."},
    {Rule::kHostInitiatorDepth, "nvme.host-initiator-depth",
     "An NVMe host's REQ asked for an initiator depth other than 0. Only the target issues RDMA reads."},
    {Rule::kQueueTooLarge, "nvme.queue-too-large",
     "An NVMe host set out to make a queue of more than 256 entries, the limit of the RDMA transport."},
    {Rule::kBadStartFrame, "mpa.bad-start-frame",
     "An MPA Request or Reply has a wrong key, revision or length, or a Reply is enhanced when its Request "
     "is not, or the reverse (RFC 5044 7.1.1, RFC 6581 10)."},
    {Rule::kPeerToPeerNotEchoed, "mpa.peer-to-peer-not-echoed",
     "An accepting Reply's flag A differs from the Request's, or it has A and no RTR type (RFC 6581 9.2)."},
    {Rule::kOrdExceedsIrd, "mpa.ord-exceeds-ird",
     "An accepting Reply has an ORD above the Request's IRD (RFC 6581 9.1)."},
    {Rule::kRtrNotNegotiated, "mpa.rtr-not-negotiated",
     "In peer-to-peer mode, the initiator's first FPDU was neither an RTR of a type that the Reply allows "
     "nor a Terminate (RFC 6581 9.2)."},
    {Rule::kResponderSentFirst, "mpa.responder-sent-first",
     "The responder sent an FPDU before it had received one (RFC 5044 7.1.2, rule 4)."},
    {Rule::kBadMpaCrc, "mpa.bad-crc",
     "An FPDU was sent with a wrong CRC, although CRCs are in use (RFC 5044 4.4)."},
    {Rule::kBadMarker, "mpa.bad-marker",
     "Where a marker is due, every 512 bytes, there is none that points to the start of its FPDU (RFC 5044 "
     "4.3)."},
    {Rule::kMsnOutOfOrder, "ddp.msn-out-of-order",
     "An untagged message does not have the next MSN of its queue. Each queue counts from 1 (RFC 5041 4.3)."},
    {Rule::kEmptyMessageRefused, "ddp.empty-message-refused",
     "A tagged message with no data was refused for its STag or offset, which must not be checked (RFC 5041 "
     "5.2)."},
    {Rule::kMalformedTerminate, "rdmap.malformed-terminate",
     "A Terminate names no known error, sets reserved bits, or lacks the headers that it announces (RFC 5040 "
     "4.8)."},
    {Rule::kTooManyReads, "rdmap.too-many-reads",
     "A side had more Read Requests outstanding than the IRD that its peer's start frame gave (RFC 5040 "
     "6.1)."},
    {Rule::kSentAfterTerminate, "rdmap.sent-after-terminate",
     "A side sent an FPDU after its own Terminate (RFC 5040 5.4)."},
};

constexpr const RuleInfo& info_of(Rule rule) {
  return kRules[static_cast<std::size_t>(rule)];
}

// Why reading those bytes of a CQE (bit n for byte n) breaks cqe.invalid-field-read, if it does.
std::optional<std::string> judge_cqe_read(const hca::Entry& entry, std::uint32_t bytes_read);

}  // namespace rdmasim::traces
