// What lies behind completions and asynchronous events. The wordings are those of ibv_wc_status_str and
// ibv_event_type_str, and then Linux's where they differ. The IBT_ names are illumos's.
#pragma once

#include "analysis/explain/symptoms.h"
#include "models/base/names.h"

namespace rdmasim::analysis {

inline constexpr Symptom kStatusSymptoms[] = {
    {"LOC_LEN_ERR", "IBT_WC_LOCAL_LEN_ERR", "local length error", "completions/receive-too-small",
     "The peer sent more than the receive holds; a UD receive lacks the 40 bytes for the GRH; a datagram is "
     "larger than the MTU; the two QPs have different path MTUs"},
    {"LOC_QP_OP_ERR", "IBT_WC_LOCAL_CHAN_OP_ERR", "local QP operation error|local QP operation err",
     "unreliable/uc-read",
     "An opcode that the QP's type lacks, such as a read on UC; a request that was overwritten in the send "
     "queue, "
     "as when two threads post without a lock"},
    {"LOC_PROT_ERR", "IBT_WC_LOCAL_PROTECT_ERR", "local protection error", "completions/bad-send-lkey",
     "The buffer lies outside its region, or the region was deregistered; the L_Key is of another protection "
     "domain; a receive or a read fills a region that lacks local write access"},
    {"WR_FLUSH_ERR", "IBT_WC_WR_FLUSHED_ERR", "Work Request Flushed Error|WR flushed",
     "completions/flush-order",
     "This is only a consequence. Look for the QP's first error, in a completion or an asynchronous event. "
     "Without one, the QP was disconnected or moved to ERR on purpose"},
    {"MW_BIND_ERR", "IBT_WC_MEM_MGT_OP_ERR|IBT_WC_MEM_WIN_BIND_ERR",
     "memory management operation error|memory bind operation error|memory window bind error",
     "verbs/window-bind-error",
     "The region does not allow windows, or is too small for this one; a key was registered again while "
     "still "
     "valid; an invalidation names the wrong key"},
    {"BAD_RESP_ERR", "IBT_WC_BAD_RESPONSE_ERR", "bad response error", "completions/bad-response",
     "A faulty peer; or a packet of an older connection that had the same QP number"},
    {"LOC_ACCESS_ERR", "IBT_WC_LOCAL_ACCESS_ERR", "local access error",
     "completions/write-with-immediate-denied",
     "The peer used a stale R_Key or a wrong address, or the region lacks remote write access"},
    {"REM_INV_REQ_ERR", "IBT_WC_REMOTE_INVALID_REQ_ERR", "remote invalid request error",
     "rc/read-depth-exceeded",
     "The peer's receive is too small; its qp_access_flags lack the operation; max_rd_atomic here is above "
     "its "
     "max_dest_rd_atomic; the path MTUs differ; an atomic is not aligned to 8 bytes"},
    {"REM_ACCESS_ERR", "IBT_WC_REMOTE_ACCESS_ERR", "remote access error", "events/out-of-bounds",
     "The peer has deregistered or invalidated the region; the address or length lies outside it; it lacks "
     "that "
     "remote access, or is in another protection domain than the peer's QP; the key was sent in the wrong "
     "byte "
     "order"},
    {"REM_OP_ERR", "IBT_WC_REMOTE_OP_ERR", "remote operation error", "completions/bad-receive-lkey",
     "The peer's receive has a bad L_Key or buffer, so its own log has a local protection error"},
    {"RETRY_EXC_ERR", "IBT_WC_TRANS_TIMEOUT_ERR", "transport retry counter exceeded|RETRY EXCEEDED ERROR",
     "rc/retries-exhausted",
     "On a first message: a wrong address, GID index, QP number or PSN, an MTU that the path cannot carry, "
     "or a "
     "peer that is not yet in RTR. Later: the peer died or destroyed its QP, a link is down, or loss or "
     "pauses "
     "lasted longer than timeout times retry_cnt"},
    {"RNR_RETRY_EXC_ERR", "IBT_WC_RNR_NAK_TIMEOUT_ERR", "RNR retry counter exceeded",
     "rc/rnr-retries-exhausted",
     "The peer posts its receives too late or too few, or its SRQ ran empty, and rnr_retry is below 7, which "
     "would mean for ever"},
    {"REM_ABORT_ERR", "", "=aborted error|=operation aborted", "",
     "It belongs to reliable datagram and to UD with an SRQ, where the responder may drop a message that it "
     "had "
     "begun"},
    {"GENERAL_ERR", "", "=general error", "completions/injected-syndromes",
     "A device or firmware fault, or on iWARP a Terminate that fits no other status. The vendor code and the "
     "kernel's log say more"},
    {"LOC_EEC_OP_ERR", "", "local EE context operation error"},
    {"LOC_RDD_VIOL_ERR", "", "local RDD violation error"},
    {"REM_INV_RD_REQ_ERR", "", "remote invalid RD request"},
    {"INV_EECN_ERR", "", "invalid EE context number"},
    {"INV_EEC_STATE_ERR", "", "invalid EE context state"},
    {"FATAL_ERR", "", "=fatal error", "events/catastrophic-error",
     "The adapter or its firmware has failed; the kernel's log has the reason"},
    {"RESP_TIMEOUT_ERR", "", "response timeout error", "",
     "The target of a management datagram, such as the subnet administrator, is dead or overloaded"},
};

// The statuses that the models never give.
inline constexpr base::Named<std::uint8_t> kOtherStatuses[] = {
    {3, "LOC_EEC_OP_ERR", "An error of reliable datagram, which today's adapters do not have"},
    {14, "LOC_RDD_VIOL_ERR", "An error of reliable datagram, which today's adapters do not have"},
    {15, "REM_INV_RD_REQ_ERR", "An error of reliable datagram, which today's adapters do not have"},
    {17, "INV_EECN_ERR", "An error of reliable datagram, which today's adapters do not have"},
    {18, "INV_EEC_STATE_ERR", "An error of reliable datagram, which today's adapters do not have"},
    {19, "FATAL_ERR", "The device has failed"},
    {20, "RESP_TIMEOUT_ERR", "A management datagram was not answered"},
    {22, "TM_ERR", "The adapter's matching of tags failed"},
    {23, "TM_RNDV_INCOMPLETE", "The adapter left a tag's rendezvous for software to finish"}};

// illumos numbers its statuses differently. Each name here is that of the same status in libibverbs.
inline constexpr base::Named<std::uint8_t> kIllumosStatuses[] = {
    {10, "LOC_LEN_ERR"},    {11, "LOC_QP_OP_ERR"}, {13, "LOC_PROT_ERR"},   {14, "WR_FLUSH_ERR"},
    {15, "MW_BIND_ERR"},    {20, "BAD_RESP_ERR"},  {21, "LOC_ACCESS_ERR"}, {22, "REM_INV_REQ_ERR"},
    {23, "REM_ACCESS_ERR"}, {24, "REM_OP_ERR"},    {25, "RETRY_EXC_ERR"},  {26, "RNR_RETRY_EXC_ERR"}};

// The drivers' names for the syndromes that they do not name after the status.
inline constexpr base::Named<std::uint8_t> kSyndromeNames[] = {
    {0x01, "LOCAL_LENGTH_ERR"}, {0x02, "LOCAL_QP_OP_ERR"},         {0x04, "LOCAL_PROT_ERR"},
    {0x11, "LOCAL_ACCESS_ERR"}, {0x12, "REMOTE_INVAL_REQ_ERR"},    {0x13, "REMOTE_ACCESS_ERR"},
    {0x14, "REMOTE_OP_ERR"},    {0x15, "TRANSPORT_RETRY_EXC_ERR"}, {0x22, "REMOTE_ABORTED_ERR"}};

// The vendor does not document these. Each has the status that it came with in a public log, and that log.
inline constexpr base::Named<std::uint8_t> kVendorCodes[] = {
    {0x32, "LOC_PROT_ERR", "on a receive, in UCX's pull request 9167"},
    {0x51, "LOC_PROT_ERR", "on a send, in UCX's report 7774"},
    {0x52, "LOC_PROT_ERR", "on a send, in SPDK's report 961"},
    {0x53, "LOC_PROT_ERR", "on a send, in warp17's report 81"},
    {0x81, "RETRY_EXC_ERR", "in NCCL's report 1814"},
    {0x88, "REM_ACCESS_ERR", "in a log of mlx4"},
    {0x8a, "REM_INV_REQ_ERR", "in NCCL's report 1710"},
    {0xf9, "WR_FLUSH_ERR", "in NCCL's report 1814"}};

inline constexpr Symptom kAsyncSymptoms[] = {
    {"CQ_ERR", "IBT_ERROR_CQ", "=CQ error|CQ overrun", "events/cq-overrun",
     "The CQ is smaller than all the requests that can complete on it, flushed ones included, or it is not "
     "polled"},
    {"QP_FATAL", "IBT_ERROR_CATASTROPHIC_CHAN", "local work queue catastrophic error|QP fatal error",
     "events/cq-overrun", "The QP's CQ has overrun; on iWARP, a Terminate came or the TCP connection failed"},
    {"QP_REQ_ERR", "IBT_ERROR_INVALID_REQUEST_CHAN",
     "invalid request local work queue error|QP request error", "events/misaligned-atomic",
     "The peer sent too many reads at once, a misaligned atomic, or packets for another path MTU. It gets "
     "REM_INV_REQ_ERR"},
    {"QP_ACCESS_ERR", "IBT_ERROR_ACCESS_VIOLATION_CHAN",
     "local access violation work queue error|QP access error", "events/out-of-bounds",
     "The peer used a wrong or stale R_Key, or went outside the region. It gets REM_ACCESS_ERR"},
    {"COMM_EST", "IBT_EVENT_COM_EST", "communication established", "events/first-packet-in-rtr",
     "The RTU was lost, or data overtook it. This is harmless if the application passes it to rdma_notify"},
    {"SQ_DRAINED", "IBT_EVENT_SQD", "send queue drained", "events/sq-drained",
     "The application moved the QP to SQD, and asked to be told"},
    {"PATH_MIG", "IBT_EVENT_PATH_MIGRATED", "path migrated|path migration successful", "infiniband/failover",
     "The primary path stopped answering, or one side's software asked for the move"},
    {"PATH_MIG_ERR", "IBT_ERROR_PATH_MIGRATE_REQ", "path migration request error|path migration error",
     "infiniband/migration-refused", "The two sides have loaded different alternate paths"},
    {"DEVICE_FATAL", "IBT_ERROR_LOCAL_CATASTROPHIC", "local catastrophic error|device fatal error",
     "events/catastrophic-error", "A firmware fault, a command that timed out, or a PCIe error"},
    {"PORT_ACTIVE", "IBT_EVENT_PORT_UP", "=port active", "events/port-down-and-up",
     "The link is back; on InfiniBand the subnet manager has also set the port up"},
    {"PORT_ERR", "IBT_ERROR_PORT_DOWN", "=port error", "events/port-down-and-up",
     "A cable or transceiver, or a switch that rebooted. QPs survive if the link returns within their "
     "retries"},
    {"SRQ_LIMIT_REACHED", "IBT_EVENT_LIMIT_REACHED_SRQ", "SRQ limit reached", "events/srq-limit",
     "Messages arrive faster than receives are posted"},
    {"QP_LAST_WQE_REACHED", "IBT_EVENT_EMPTY_CHAN", "last WQE reached", "events/srq-limit",
     "This is normal whenever a QP with an SRQ is taken down, and says that it may now be destroyed"},
};

}  // namespace rdmasim::analysis
