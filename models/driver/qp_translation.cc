#include "models/driver/qp_translation.h"

#include <bit>

#include "models/hca/contexts.h"

namespace rdmasim::driver {
namespace {

namespace optpar = hca::optpar;

// The device takes read depths as powers of two: 3 acts as 4, and 0 as 1.
std::uint8_t log2_rounded_up(std::uint8_t depth) {
  return depth <= 1 ? 0 : static_cast<std::uint8_t>(std::bit_width(depth - 1U));
}

hca::Migration device_migration(MigState state) {
  if (state == MigState::kMigrated) return hca::Migration::kMigrated;
  return state == MigState::kRearm ? hca::Migration::kRearm : hca::Migration::kArmed;
}

MigState verbs_migration(hca::Migration state) {
  if (state == hca::Migration::kMigrated) return MigState::kMigrated;
  return state == hca::Migration::kRearm ? MigState::kRearm : MigState::kArmed;
}

AhAttr address_of(const Platform& platform, const hca::Path& path) {
  return {.dgid = path.remote_gid,
          .flow_label = path.flow_label,
          .dlid = path.remote_lid,
          .sl = path.sl(!platform.infiniband),
          .hop_limit = path.hop_limit,
          .traffic_class = path.traffic_class,
          .is_global = path.grh};
}

std::uint32_t apply_paths(const Platform& platform, QpShadow& qp, const QpAttr& attributes, AttrMask mask) {
  hca::QpContext& context = qp.context;
  std::uint32_t bits = 0;
  if ((mask & attr::kPort) != 0) {
    qp.port = attributes.port_num;
    bits |= optpar::kScheduleQueue;
  }
  if ((mask & attr::kAv) != 0) {
    const hca::Path old = context.primary;
    qp.sl = attributes.ah_attr.sl;
    context.primary = path_for(platform, attributes.ah_attr, qp.port);
    context.primary.pkey_index = old.pkey_index;
    context.primary.ack_timeout = old.ack_timeout;
    context.entropy = entropy_for(attributes.ah_attr, context.local_qpn, context.remote_qpn);
    bits |= optpar::kPrimaryPath | optpar::kScheduleQueue;
  }
  context.primary.schedule_on(qp.port, qp.sl, !platform.infiniband);
  if ((mask & attr::kAltPath) != 0) {
    context.alternate = path_for(platform, attributes.alt_ah_attr, attributes.alt_port_num);
    context.alternate.pkey_index = static_cast<std::uint8_t>(attributes.alt_pkey_index);
    context.alternate.ack_timeout = attributes.alt_timeout;
    bits |= optpar::kAlternatePath;
  }
  return bits;
}

std::uint32_t apply_access(const Platform& platform, QpShadow& qp, const QpAttr& attributes, AttrMask mask) {
  const bool depth_matters = platform.stack.depth_zero_disables_reads;
  if ((mask & attr::kAccess) != 0) qp.access_flags = attributes.qp_access_flags;
  if ((mask & attr::kMaxDestRdAtomic) != 0) qp.responder_depth = attributes.max_dest_rd_atomic;
  if ((mask & (attr::kAccess | (depth_matters ? attr::kMaxDestRdAtomic : 0))) == 0) return 0;
  const bool may_fetch = qp.responder_depth > 0 || !depth_matters;
  qp.context.remote_write = (qp.access_flags & access::kRemoteWrite) != 0;
  qp.context.remote_read = (qp.access_flags & access::kRemoteRead) != 0 && may_fetch;
  qp.context.remote_atomic = (qp.access_flags & access::kRemoteAtomic) != 0 && may_fetch;
  return optpar::kAccess;
}

}  // namespace

std::uint32_t apply_attributes(const Platform& platform, QpShadow& qp, const QpAttr& attributes,
                               AttrMask mask) {
  hca::QpContext& context = qp.context;
  std::uint32_t bits = 0;
  const auto apply = [&]<class Field>(AttrMask attribute, Field& field, auto value, std::uint32_t bit) {
    if ((mask & attribute) == 0) return;
    field = static_cast<Field>(value);
    bits |= bit;
  };
  apply(attr::kPathMtu, context.mtu, wire::mtu_code(attributes.path_mtu), 0);
  apply(attr::kDestQpn, context.remote_qpn, attributes.dest_qp_num, 0);
  apply(attr::kRqPsn, context.next_receive_psn, attributes.rq_psn, 0);
  apply(attr::kSqPsn, context.next_send_psn, attributes.sq_psn, 0);
  bits |= apply_paths(platform, qp, attributes, mask) | apply_access(platform, qp, attributes, mask);
  apply(attr::kPkeyIndex, context.primary.pkey_index, attributes.pkey_index, optpar::kPkeyIndex);
  apply(attr::kQkey, context.qkey, attributes.qkey, optpar::kQkey);
  apply(attr::kTimeout, context.primary.ack_timeout, attributes.timeout, optpar::kAckTimeout);
  apply(attr::kRetryCnt, context.retry_count, attributes.retry_cnt, optpar::kRetryCount);
  apply(attr::kRnrRetry, context.rnr_retry, attributes.rnr_retry, optpar::kRnrRetry);
  apply(attr::kMinRnrTimer, context.min_rnr_timer, attributes.min_rnr_timer, optpar::kRnrTimer);
  apply(attr::kMaxRdAtomic, context.sra_max, log2_rounded_up(attributes.max_rd_atomic), optpar::kSraMax);
  apply(attr::kMaxDestRdAtomic, context.rra_max, log2_rounded_up(attributes.max_dest_rd_atomic),
        optpar::kRraMax);
  apply(attr::kMigState, context.migration, device_migration(attributes.path_mig_state), optpar::kMigration);

  const bool datagram = qp.type == QpType::kUd;
  if (datagram) context.mtu = wire::mtu_code(platform.port_mtu);
  context.log_max_message = datagram ? platform.stack.log_max_datagram : hca::kCaps.log_max_message;
  context.ack_req_freq = attributes.ack_req_freq.value_or(platform.stack.ack_req_freq);
  return bits;
}

Outcome check_address(const Platform& platform, const AhAttr& address) {
  if (platform.infiniband) {
    const bool is_fit = address.is_global || !platform.behaviour.needs_grh;
    return is_fit ? Outcome() : invalid("a virtual function needs an address with a GRH (is_global)");
  }
  if (!address.is_global) return invalid("RoCE needs an address with a GRH (is_global)");
  if (platform.directory.find(address.dgid) != nullptr) return {};
  return invalid("no host has the address " + wire::format_ip(address.dgid));
}

hca::Path path_for(const Platform& platform, const AhAttr& address, unsigned port) {
  hca::Path path{.grh = address.is_global, .remote_lid = address.dlid, .ethernet = !platform.infiniband};
  path.schedule_on(port, address.sl, path.ethernet);
  if (!address.is_global) return path;
  path.hop_limit = address.hop_limit;
  path.traffic_class = address.traffic_class;
  path.flow_label = address.flow_label;
  path.remote_gid = address.dgid;
  if (const fabric::PortAddress* neighbour = platform.directory.find(address.dgid))
    path.remote_mac = neighbour->mac;
  return path;
}

QpState verbs_state(hca::QpState state) {
  switch (state) {
    case hca::QpState::kSqError: return QpState::kSqe;
    case hca::QpState::kSqDrained:
    case hca::QpState::kSqDraining: return QpState::kSqd;
    default: return static_cast<QpState>(state);
  }
}

QpAttr attributes_of(const Platform& platform, const hca::QpContext& context) {
  const QpState state = verbs_state(context.state);
  return {.qp_state = state,
          .cur_qp_state = state,
          .path_mtu = wire::is_mtu_code(context.mtu) ? wire::mtu_bytes(context.mtu) : 0,
          .path_mig_state = verbs_migration(context.migration),
          .qkey = context.qkey,
          .rq_psn = context.next_receive_psn,
          .sq_psn = context.next_send_psn,
          .dest_qp_num = context.remote_qpn,
          .qp_access_flags = (context.remote_write ? access::kRemoteWrite : 0) |
                             (context.remote_read ? access::kRemoteRead : 0) |
                             (context.remote_atomic ? access::kRemoteAtomic : 0),
          .ah_attr = address_of(platform, context.primary),
          .alt_ah_attr = address_of(platform, context.alternate),
          .pkey_index = context.primary.pkey_index,
          .alt_pkey_index = context.alternate.pkey_index,
          .sq_draining = context.state == hca::QpState::kSqDraining,
          .max_rd_atomic = static_cast<std::uint8_t>(1U << context.sra_max),
          .max_dest_rd_atomic = static_cast<std::uint8_t>(1U << context.rra_max),
          .min_rnr_timer = context.min_rnr_timer,
          .port_num = context.primary.port(),
          .timeout = context.primary.ack_timeout,
          .retry_cnt = context.retry_count,
          .rnr_retry = context.rnr_retry,
          .alt_port_num = context.alternate.port(),
          .alt_timeout = context.alternate.ack_timeout,
          .ack_req_freq = context.ack_req_freq};
}

}  // namespace rdmasim::driver
