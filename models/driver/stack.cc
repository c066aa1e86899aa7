#include "models/driver/stack.h"

namespace rdmasim::driver {
namespace {

// illumos has no flags for the MTU, the remote QPN and the PSNs: the transition implies them.
AttrMask illumos_allows(QpState state) {
  using namespace attr;
  constexpr AttrMask kAlways = kCurState | kAccess | kQkey;
  constexpr AttrMask kRetries = kTimeout | kRetryCnt | kRnrRetry | kMaxRdAtomic;
  constexpr AttrMask kLive = kAlways | kAltPath | kMigState | kMinRnrTimer;
  switch (state) {
    case QpState::kReset: return kAlways | kPkeyIndex | kPort;
    case QpState::kInit:
      return kAlways | kPkeyIndex | kPort | kAv | kMaxDestRdAtomic | kMinRnrTimer | kAltPath | kPathMtu |
             kDestQpn | kRqPsn;
    case QpState::kRtr: return kLive | kRetries | kSqPsn;
    case QpState::kRts: return kLive | kSqdNotify;
    case QpState::kSqe: return kAlways | kMinRnrTimer;
    case QpState::kSqd: return kLive | kRetries | kAv | kMaxDestRdAtomic | kPkeyIndex | kPort;
    case QpState::kErr: break;
  }
  return ~AttrMask{0};
}

}  // namespace

constinit const Stack kLinux = {
    .name = "linux",
    .cm = &cm::kLinuxDialect,
    .command_timeout = 60 * sim::kSecond,
    .resets_after_failed_close = true,
    .tells_statuses_apart = true,
    .repeats_to_error = true,
    .enters_sqd = true,
    .restarts_rc_from_sqe = true,
    .sets_armed = true,
    .max_initiator_depth = 128,
    .max_responder_resources = 16,
    .depth_zero_disables_reads = true,
    .masks_required_fields = true,
    .sends_context_to_drain_or_fail = true,
    .ack_req_freq = 8,
    .log_max_datagram = 13,
};

constinit const Stack kIllumos = {
    .name = "illumos",
    .cm = &cm::kIllumosDialect,
    .command_timeout = 3 * sim::kSecond,
    .polls_for_transitions = true,
    .reset_to_error = true,
    .leaves_sqd_in_two_steps = true,
    .needs_state = true,
    .allowed_in_state = illumos_allows,
    .max_initiator_depth = 16,
    .max_responder_resources = 16,
    .mtu_within_port = true,
    .keeps_context = true,
    .ack_req_freq = 5,
    .log_max_datagram = 31,
    .refusals = {.state = "IBT_QP_STATE_INVALID",
                 .attribute = "IBT_QP_ATTR_RO",
                 .port = "IBT_HCA_PORT_INVALID",
                 .pkey = "IBT_PKEY_IX_ILLEGAL",
                 .mtu = "IBT_HCA_PORT_MTU_EXCEEDED",
                 .depth = "IBT_INVALID_PARAM",
                 .migration = "IBT_QP_APM_STATE_INVALID"},
};

}  // namespace rdmasim::driver
