#include "models/hca/qp_transitions.h"

#include "models/base/table_index.h"

namespace rdmasim::hca {
namespace {

void take_identity(QpContext& context, const QpContext& given) {
  context.service = given.service;
  context.pd = given.pd;
  context.log_rq_size = given.log_rq_size;
  context.log_sq_size = given.log_sq_size;
  context.reserved_lkey = given.reserved_lkey;
  context.send_cqn = given.send_cqn;
  context.receive_cqn = given.receive_cqn;
  context.uses_srq = given.uses_srq;
  context.srqn = given.srqn;
}

// P_Key index, ack timeout and schedule queue lie in the path but have mask bits of their own.
void take_primary_path(QpContext& context, const QpContext& given) {
  Path path = given.primary;
  path.pkey_index = context.primary.pkey_index;
  path.ack_timeout = context.primary.ack_timeout;
  path.schedule_queue = context.primary.schedule_queue;
  context.primary = path;
  context.entropy = given.entropy;
}

}  // namespace

const QpTransition* find_qp_transition(Opcode opcode) {
  static constexpr base::TableIndex<kQpTransitions, &QpTransition::opcode> kRows;
  const std::optional<std::size_t> row = kRows.find(opcode);
  return row ? &kQpTransitions[*row] : nullptr;
}

std::uint32_t fields_of(ServiceType service) {
  using namespace optpar;
  constexpr std::uint32_t kCommon = kIdentityFields | kPeerFields | kSendFields | kPkeyIndex | kScheduleQueue;
  constexpr std::uint32_t kConnected = kCommon | kPrimaryPath | kAlternatePath | kMigration | kRemoteWrite;
  if (service == ServiceType::kUd) return kCommon | kQkey;
  return service == ServiceType::kUc ? kConnected : ~kQkey;
}

void take_fields(QpContext& context, const QpContext& given, std::uint32_t groups) {
  const auto take = [&](std::uint32_t group, auto... members) {
    if ((groups & group) != 0) ((context.*members = given.*members), ...);
  };
  const auto take_from_path = [&](std::uint32_t group, std::uint8_t Path::*member) {
    if ((groups & group) != 0) context.primary.*member = given.primary.*member;
  };
  if ((groups & kIdentityFields) != 0) take_identity(context, given);
  if ((groups & optpar::kPrimaryPath) != 0) take_primary_path(context, given);
  take(kPeerFields, &QpContext::mtu, &QpContext::log_max_message, &QpContext::remote_qpn,
       &QpContext::next_receive_psn);
  take(kSendFields, &QpContext::next_send_psn, &QpContext::ack_req_freq);
  take(optpar::kAlternatePath, &QpContext::alternate);
  take(optpar::kRemoteRead, &QpContext::remote_read);
  take(optpar::kRemoteAtomic, &QpContext::remote_atomic);
  take(optpar::kRemoteWrite, &QpContext::remote_write);
  take(optpar::kQkey, &QpContext::qkey);
  take(optpar::kRnrTimer, &QpContext::min_rnr_timer);
  take(optpar::kSraMax, &QpContext::sra_max);
  take(optpar::kRraMax, &QpContext::rra_max);
  take(optpar::kMigration, &QpContext::migration);
  take(optpar::kRetryCount, &QpContext::retry_count);
  take(optpar::kRnrRetry, &QpContext::rnr_retry);
  take_from_path(optpar::kPkeyIndex, &Path::pkey_index);
  take_from_path(optpar::kAckTimeout, &Path::ack_timeout);
  take_from_path(optpar::kScheduleQueue, &Path::schedule_queue);
}

}  // namespace rdmasim::hca
