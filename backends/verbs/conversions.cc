#include "backends/verbs/conversions.h"

#include "models/wire/headers.h"

namespace rdmasim::backends {
namespace {

using transport::SendOpcode;

ibv_wr_opcode real_opcode(SendOpcode opcode) {
  switch (opcode) {
    case SendOpcode::kSendInvalidate: return IBV_WR_SEND_WITH_INV;
    case SendOpcode::kWrite: return IBV_WR_RDMA_WRITE;
    case SendOpcode::kWriteImmediate: return IBV_WR_RDMA_WRITE_WITH_IMM;
    case SendOpcode::kSendImmediate: return IBV_WR_SEND_WITH_IMM;
    case SendOpcode::kRead: return IBV_WR_RDMA_READ;
    case SendOpcode::kCompareSwap: return IBV_WR_ATOMIC_CMP_AND_SWP;
    case SendOpcode::kFetchAdd: return IBV_WR_ATOMIC_FETCH_AND_ADD;
    case SendOpcode::kBindWindow: return IBV_WR_BIND_MW;
    case SendOpcode::kLocalInvalidate: return IBV_WR_LOCAL_INV;
    case SendOpcode::kFastRegister:  // which has no region to name
    case SendOpcode::kSend: break;
  }
  return IBV_WR_SEND;
}

// The members that the two structures have under one name and meaning.
void copy_plain_attributes(const auto& from, auto& to) {
  to.qkey = from.qkey;
  to.rq_psn = from.rq_psn;
  to.sq_psn = from.sq_psn;
  to.dest_qp_num = from.dest_qp_num;
  to.qp_access_flags = from.qp_access_flags;
  to.pkey_index = from.pkey_index;
  to.alt_pkey_index = from.alt_pkey_index;
  to.en_sqd_async_notify = from.en_sqd_async_notify;
  to.sq_draining = from.sq_draining;
  to.max_rd_atomic = from.max_rd_atomic;
  to.max_dest_rd_atomic = from.max_dest_rd_atomic;
  to.min_rnr_timer = from.min_rnr_timer;
  to.timeout = from.timeout;
  to.retry_cnt = from.retry_cnt;
  to.rnr_retry = from.rnr_retry;
  to.alt_timeout = from.alt_timeout;
}

}  // namespace

ibv_qp_type real_type(verbs::QpType type) {
  if (type == verbs::QpType::kRc) return IBV_QPT_RC;
  return type == verbs::QpType::kUc ? IBV_QPT_UC : IBV_QPT_UD;
}

ibv_qp_attr real_attributes(const verbs::QpAttr& attributes, std::uint8_t port, const Site& site) {
  ibv_qp_attr real{.qp_state = static_cast<ibv_qp_state>(attributes.qp_state),
                   .cur_qp_state = static_cast<ibv_qp_state>(attributes.cur_qp_state),
                   .path_mtu = static_cast<ibv_mtu>(wire::mtu_code(attributes.path_mtu)),
                   .path_mig_state = static_cast<ibv_mig_state>(attributes.path_mig_state),
                   .ah_attr = site.path_to(attributes.ah_attr, port),
                   .alt_ah_attr = site.path_to(attributes.alt_ah_attr, attributes.alt_port_num),
                   .port_num = site.swap_port(attributes.port_num),
                   .alt_port_num = site.swap_port(attributes.alt_port_num)};
  copy_plain_attributes(attributes, real);
  return real;
}

verbs::QpAttr attributes_from(const ibv_qp_attr& real, const Site& site) {
  verbs::QpAttr attributes{.qp_state = static_cast<verbs::QpState>(real.qp_state),
                           .cur_qp_state = static_cast<verbs::QpState>(real.cur_qp_state),
                           .path_mtu = wire::mtu_bytes(real.path_mtu),
                           .path_mig_state = static_cast<verbs::MigState>(real.path_mig_state),
                           .ah_attr = {.flow_label = real.ah_attr.grh.flow_label,
                                       .dlid = real.ah_attr.dlid,
                                       .sl = real.ah_attr.sl,
                                       .hop_limit = real.ah_attr.grh.hop_limit,
                                       .traffic_class = real.ah_attr.grh.traffic_class,
                                       .is_global = real.ah_attr.is_global != 0},
                           .port_num = site.swap_port(real.port_num),
                           .alt_port_num = site.swap_port(real.alt_port_num)};
  copy_plain_attributes(real, attributes);
  return attributes;
}

verbs::DeviceAttr attributes_from(const ibv_device_attr& real) {
  const auto count = [](int number) { return static_cast<std::uint32_t>(number); };
  return {.node_guid = be64toh(real.node_guid),
          .phys_port_cnt = real.phys_port_cnt,
          .max_qp = count(real.max_qp),
          .max_qp_wr = count(real.max_qp_wr),
          .max_sge = count(real.max_sge),
          .max_cq = count(real.max_cq),
          .max_cqe = count(real.max_cqe),
          .max_mr = count(real.max_mr),
          .max_srq = count(real.max_srq),
          .max_srq_wr = count(real.max_srq_wr),
          .max_srq_sge = count(real.max_srq_sge),
          .max_qp_rd_atom = count(real.max_qp_rd_atom),
          .max_qp_init_rd_atom = count(real.max_qp_init_rd_atom),
          .has_atomics = real.atomic_cap != IBV_ATOMIC_NONE};
}

verbs::PortAttr attributes_from(const ibv_port_attr& real) {
  return {.is_active = real.state == IBV_PORT_ACTIVE,
          .is_infiniband = real.link_layer != IBV_LINK_LAYER_ETHERNET,
          .active_mtu = wire::mtu_bytes(real.active_mtu),
          .lid = real.lid,
          .gid_tbl_len = static_cast<std::uint32_t>(real.gid_tbl_len),
          .pkey_tbl_len = real.pkey_tbl_len,
          .needs_grh = (real.flags & IBV_QPF_GRH_REQUIRED) != 0};
}

ibv_send_wr real_request(const verbs::SendWr& wr) {
  ibv_send_wr real{.wr_id = wr.wr_id, .opcode = real_opcode(wr.opcode)};
  for (const auto& [is_set, flag] : {std::pair(wr.signaled, IBV_SEND_SIGNALED),
                                     {wr.solicited, IBV_SEND_SOLICITED},
                                     {wr.fence, IBV_SEND_FENCE},
                                     {wr.send_inline, IBV_SEND_INLINE}}) {
    if (is_set) real.send_flags |= flag;
  }
  if (wr.opcode == SendOpcode::kSendInvalidate || wr.opcode == SendOpcode::kLocalInvalidate) {
    real.invalidate_rkey = wr.rkey;
  } else {
    real.imm_data = htonl(wr.imm);
  }
  if (wr.ud) {
    real.wr.ud = {nullptr, wr.ud->qpn, wr.ud->qkey};
  } else if (wr.opcode == SendOpcode::kCompareSwap) {
    real.wr.atomic = {wr.remote_addr, wr.compare, wr.swap_add, wr.rkey};
  } else if (wr.opcode == SendOpcode::kFetchAdd) {
    real.wr.atomic = {wr.remote_addr, wr.swap_add, 0, wr.rkey};
  } else {
    real.wr.rdma = {wr.remote_addr, wr.rkey};
  }
  return real;
}

verbs::WorkCompletion completion_from(const ibv_wc& real, sim::Time now) {
  const auto status = static_cast<verbs::WcStatus>(real.status);
  verbs::WorkCompletion completion{
      real.wr_id, base::has_name(verbs::kWcStatuses, status) ? status : verbs::WcStatus::kGeneralErr,
      static_cast<std::uint8_t>(real.vendor_err), real.qp_num, now};
  if (!completion.ok()) return completion;
  completion.opcode = static_cast<verbs::WcOpcode>(real.opcode);
  // Verbs define `byte_len` only for completions that have received data.
  const bool has_fetched = real.opcode >= IBV_WC_RDMA_READ && real.opcode <= IBV_WC_FETCH_ADD;
  if (has_fetched || (real.opcode & IBV_WC_RECV) != 0) completion.byte_len = real.byte_len;
  if ((real.opcode & IBV_WC_RECV) == 0) return completion;
  if ((real.wc_flags & IBV_WC_WITH_IMM) != 0) completion.imm = ntohl(real.imm_data);
  if ((real.wc_flags & IBV_WC_WITH_INV) != 0) completion.invalidated_rkey = real.invalidated_rkey;
  completion.src_qp = real.src_qp;
  completion.slid = real.slid;
  completion.has_grh = (real.wc_flags & IBV_WC_GRH) != 0;
  return completion;
}

}  // namespace rdmasim::backends
