#include "backends/programs/rdma/conversions.h"

#include <endian.h>
#include <infiniband/verbs.h>
#include <algorithm>

#include "backends/programs/control/process_memory.h"
#include "models/wire/address.h"
#include "models/wire/cm_messages.h"

namespace rdmasim::programs {

namespace {

using transport::SendOpcode;

SendOpcode send_opcode_from(std::uint32_t number) {
  switch (number) {
    case IBV_WR_RDMA_WRITE: return SendOpcode::kWrite;
    case IBV_WR_RDMA_WRITE_WITH_IMM: return SendOpcode::kWriteImmediate;
    case IBV_WR_SEND: return SendOpcode::kSend;
    case IBV_WR_SEND_WITH_IMM: return SendOpcode::kSendImmediate;
    case IBV_WR_RDMA_READ: return SendOpcode::kRead;
    case IBV_WR_ATOMIC_CMP_AND_SWP: return SendOpcode::kCompareSwap;
    case IBV_WR_ATOMIC_FETCH_AND_ADD: return SendOpcode::kFetchAdd;
    case IBV_WR_LOCAL_INV: return SendOpcode::kLocalInvalidate;
    case IBV_WR_BIND_MW: return SendOpcode::kBindWindow;
    case IBV_WR_SEND_WITH_INV: return SendOpcode::kSendInvalidate;
    default: throw Errno{EINVAL};
  }
}

transport::SgList scatter_list_in(base::ByteView entries, std::uint32_t count) {
  if (count > entries.size() / sizeof(rxe_sge)) throw Errno{EINVAL};
  transport::SgList list;
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto entry = object_in<rxe_sge>(entries.subspan(i * sizeof(rxe_sge)));
    list.push_back({entry.addr, entry.length, entry.lkey});
  }
  return list;
}

verbs::AhAttr address_from(const ib_uverbs_qp_dest& given) {
  return {object_in<wire::Gid>(given.dgid),
          given.flow_label,
          given.dlid,
          given.sl,
          given.hop_limit,
          given.traffic_class,
          given.is_global != 0};
}

ib_uverbs_qp_dest destination_of(const verbs::AhAttr& address, std::uint8_t port) {
  ib_uverbs_qp_dest made{.flow_label = address.flow_label,
                         .dlid = address.dlid,
                         .hop_limit = address.hop_limit,
                         .traffic_class = address.traffic_class,
                         .sl = address.sl,
                         .is_global = address.is_global,
                         .port_num = port};
  std::ranges::copy(address.dgid, made.dgid);
  return made;
}

// The three structures that carry a QP's attributes give these the same names.
template <class To, class From>
void copy_plain_attributes(To& to, const From& from) {
  to.qp_state = static_cast<decltype(to.qp_state)>(from.qp_state);
  to.cur_qp_state = static_cast<decltype(to.cur_qp_state)>(from.cur_qp_state);
  to.path_mig_state = static_cast<decltype(to.path_mig_state)>(from.path_mig_state);
  to.qkey = from.qkey;
  to.rq_psn = from.rq_psn & wire::kPsnMask;
  to.sq_psn = from.sq_psn & wire::kPsnMask;
  to.dest_qp_num = from.dest_qp_num;
  to.qp_access_flags = from.qp_access_flags;
  to.pkey_index = from.pkey_index;
  to.alt_pkey_index = from.alt_pkey_index;
  to.max_rd_atomic = from.max_rd_atomic;
  to.max_dest_rd_atomic = from.max_dest_rd_atomic;
  to.min_rnr_timer = from.min_rnr_timer;
  to.port_num = from.port_num;
  to.timeout = from.timeout;
  to.retry_cnt = from.retry_cnt;
  to.rnr_retry = from.rnr_retry;
  to.alt_port_num = from.alt_port_num;
  to.alt_timeout = from.alt_timeout;
}

// The width and the speed of a lane, as ibv_port_attr codes them, that come nearest to a link's rate.
std::pair<std::uint8_t, std::uint8_t> lanes_for(std::uint64_t bits_per_second) {
  struct Lanes {
    std::int64_t gigabits;
    std::uint8_t width;
    std::uint8_t speed;
  };
  constexpr Lanes kLanes[] = {{8, 2, 1},   {10, 1, 8},  {16, 2, 2},   {25, 1, 32},  {32, 2, 4},   {40, 2, 8},
                              {50, 1, 64}, {55, 2, 16}, {100, 2, 32}, {200, 2, 64}, {400, 2, 128}};
  const auto gigabits = static_cast<std::int64_t>(bits_per_second / 1'000'000'000);
  const Lanes& nearest = *std::ranges::min_element(
      kLanes, {}, [gigabits](const Lanes& one) { return std::abs(one.gigabits - gigabits); });
  return {nearest.width, nearest.speed};
}

}  // namespace

verbs::SendWr send_in(base::ByteView wqe, bool is_datagram, base::ByteView& inline_data) {
  const auto given = object_in<rxe_send_wr>(wqe);
  const auto data = object_in<rxe_dma_info>(wqe.subspan(offsetof(rxe_send_wqe, dma)));
  const auto has = [&given](unsigned flag) { return (given.send_flags & flag) != 0; };
  verbs::SendWr wr{.wr_id = given.wr_id,
                   .opcode = send_opcode_from(given.opcode),
                   .signaled = has(IBV_SEND_SIGNALED),
                   .solicited = has(IBV_SEND_SOLICITED),
                   .fence = has(IBV_SEND_FENCE),
                   .imm = be32toh(given.ex.imm_data)};
  // ibv_wr_set_inline_data does not set the flag.
  wr.send_inline = has(IBV_SEND_INLINE) || (data.num_sge == 0 && data.length > 0);
  const base::ByteView rest = wqe.subspan(kSendWqeHeader);
  if (wr.send_inline && data.length > rest.size()) throw Errno{EINVAL};
  if (wr.send_inline) {
    inline_data = rest.first(data.length);
  } else {
    wr.sg_list = scatter_list_in(rest, data.num_sge);
  }

  if (is_datagram) {
    wr.ud = {.qpn = given.wr.ud.remote_qpn, .qkey = given.wr.ud.remote_qkey};
    wr.ah = given.wr.ud.ah_num;
  } else if (transport::is_atomic(wr.opcode)) {
    const bool adds = wr.opcode == SendOpcode::kFetchAdd;
    wr.remote_addr = given.wr.atomic.remote_addr;
    wr.rkey = given.wr.atomic.rkey;
    wr.compare = adds ? 0 : given.wr.atomic.compare_add;
    wr.swap_add = adds ? given.wr.atomic.compare_add : given.wr.atomic.swap;
  } else if (wr.opcode == SendOpcode::kBindWindow) {
    wr.rkey = (given.wr.mw.mw_rkey & ~0xffU) | (given.wr.mw.rkey & 0xffU);
    wr.registration = {.address = given.wr.mw.addr,
                       .length = given.wr.mw.length,
                       .access = given.wr.mw.access,
                       .region_key = given.wr.mw.mr_lkey};
  } else if (wr.opcode == SendOpcode::kLocalInvalidate || wr.opcode == SendOpcode::kSendInvalidate) {
    wr.rkey = given.ex.invalidate_rkey;
  } else {
    wr.remote_addr = given.wr.rdma.remote_addr;
    wr.rkey = given.wr.rdma.rkey;
  }
  return wr;
}

verbs::RecvWr receive_in(base::ByteView wqe) {
  const auto data = object_in<rxe_dma_info>(wqe.subspan(offsetof(rxe_recv_wqe, dma)));
  return {object_in<std::uint64_t>(wqe), scatter_list_in(wqe.subspan(kReceiveWqeHeader), data.num_sge)};
}

ib_uverbs_wc user_completion(const verbs::WorkCompletion& completion, const fabric::Config& network) {
  ib_uverbs_wc made{.wr_id = completion.wr_id,
                    .status = static_cast<std::uint32_t>(completion.status),
                    .vendor_err = completion.vendor_err,
                    .qp_num = completion.qp_num};
  if (!completion.ok()) return made;
  made.opcode = static_cast<std::uint32_t>(completion.opcode);
  made.byte_len = completion.byte_len;
  made.src_qp = completion.src_qp;
  made.slid = completion.slid;
  made.ex.imm_data = completion.imm ? htobe32(*completion.imm) : completion.invalidated_rkey.value_or(0);
  if (completion.has_grh) made.wc_flags |= IBV_WC_GRH;
  // On RoCE, ConnectX cards put the version of IP here, as 1 for IPv6 and 2 for IPv4. UCX relies on that.
  if (completion.has_grh && !network.is_infiniband()) made.sl = network.ipv6 ? 1 : 2;
  if (completion.imm) made.wc_flags |= IBV_WC_WITH_IMM;
  if (completion.invalidated_rkey) made.wc_flags |= IBV_WC_WITH_INV;
  return made;
}

verbs::AhAttr address_from(const ib_uverbs_ah_attr& given) {
  return {object_in<wire::Gid>(given.grh.dgid),
          given.grh.flow_label,
          given.dlid,
          given.sl,
          given.grh.hop_limit,
          given.grh.traffic_class,
          given.is_global != 0};
}

ib_uverbs_ah_attr user_address(const verbs::AhAttr& address, std::uint8_t port) {
  ib_uverbs_ah_attr made{.grh = {.flow_label = address.flow_label,
                                 .hop_limit = address.hop_limit,
                                 .traffic_class = address.traffic_class},
                         .dlid = address.dlid,
                         .sl = address.sl,
                         .is_global = address.is_global,
                         .port_num = port};
  std::ranges::copy(address.dgid, made.grh.dgid);
  return made;
}

verbs::QpAttr attributes_from(const ib_uverbs_modify_qp& given) {
  const auto has = [&given](verbs::AttrMask bit) { return (given.attr_mask & bit) != 0; };
  if ((has(verbs::attr::kState) && given.qp_state > IBV_QPS_ERR) ||
      (has(verbs::attr::kCurState) && given.cur_qp_state > IBV_QPS_ERR) ||
      (has(verbs::attr::kMigState) && given.path_mig_state > IBV_MIG_ARMED))
    throw Errno{EINVAL};
  verbs::QpAttr attributes{.ah_attr = address_from(given.dest),
                           .alt_ah_attr = address_from(given.alt_dest),
                           .en_sqd_async_notify = given.en_sqd_async_notify != 0};
  copy_plain_attributes(attributes, given);
  if (has(verbs::attr::kPathMtu))
    attributes.path_mtu = given.path_mtu <= IBV_MTU_4096 ? 128U << given.path_mtu : 0;
  return attributes;
}

ib_uverbs_query_qp_resp queried_attributes(const verbs::QpAttr& attributes) {
  ib_uverbs_query_qp_resp made{.dest = destination_of(attributes.ah_attr, attributes.port_num),
                               .alt_dest = destination_of(attributes.alt_ah_attr, attributes.alt_port_num),
                               .path_mtu = wire::mtu_code(attributes.path_mtu),
                               .sq_draining = attributes.sq_draining};
  copy_plain_attributes(made, attributes);
  return made;
}

ib_uverbs_qp_attr user_attributes(const verbs::QpAttr& attributes, verbs::AttrMask mask) {
  ib_uverbs_qp_attr made{.qp_attr_mask = mask,
                         .path_mtu = wire::mtu_code(attributes.path_mtu),
                         .ah_attr = user_address(attributes.ah_attr, attributes.port_num),
                         .alt_ah_attr = user_address(attributes.alt_ah_attr, attributes.alt_port_num)};
  copy_plain_attributes(made, attributes);
  return made;
}

ib_uverbs_query_device_resp user_device(const verbs::DeviceAttr& device, const verbs::PortAttr& first_port,
                                        bool is_iwarp, std::uint16_t part_number) {
  // perftest chooses its inline size by the part's number. A ConnectX-3 has no RoCE v2, so on RoCE its
  // vendor is rxe's, lest programs avoid the only GIDs that there are.
  constexpr std::uint32_t kMellanox = 0x02c9;
  constexpr std::uint32_t kRxeVendor = 0xffffff;
  constexpr std::uint32_t kConnectx3 = 4099;
  constexpr std::uint32_t kSiwVendor = 0x626d74;
  constexpr std::uint32_t kCommon = IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_PORT_ACTIVE_EVENT |
                                    IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B |
                                    IBV_DEVICE_MEM_MGT_EXTENSIONS;
  constexpr std::uint32_t kOfInfiniband = IBV_DEVICE_RC_RNR_NAK_GEN | IBV_DEVICE_AUTO_PATH_MIG;
  constexpr std::uint32_t kMostDomains = 32764;
  const std::uint32_t part = part_number != 0 ? part_number : kConnectx3;
  const bool is_mellanox = first_port.is_infiniband || part != kConnectx3;
  return {.fw_ver = std::uint64_t{1} << 32,
          .node_guid = htobe64(device.node_guid),
          .sys_image_guid = htobe64(device.node_guid),
          .max_mr_size = base::HostMemory::kLargestBuffer / 2,
          .page_size_cap = ~std::uint64_t{0xfff},
          .vendor_id = is_iwarp      ? kSiwVendor
                       : is_mellanox ? kMellanox
                                     : kRxeVendor,
          .vendor_part_id = is_iwarp ? 1 : part,
          .max_qp = device.max_qp,
          .max_qp_wr = device.max_qp_wr,
          .device_cap_flags = kCommon | (is_iwarp ? 0 : kOfInfiniband),
          .max_sge = device.max_sge,
          .max_sge_rd = is_iwarp ? 1 : device.max_sge,
          .max_cq = device.max_cq,
          .max_cqe = device.max_cqe,
          .max_mr = device.max_mr,
          .max_pd = kMostDomains,
          .max_qp_rd_atom = device.max_qp_rd_atom,
          .max_res_rd_atom = std::min<std::uint32_t>(device.max_qp_rd_atom * device.max_qp, INT32_MAX),
          .max_qp_init_rd_atom = device.max_qp_init_rd_atom,
          .atomic_cap = device.has_atomics ? IBV_ATOMIC_HCA : IBV_ATOMIC_NONE,
          .max_mw = device.max_mr,
          .max_ah = is_iwarp ? 0U : INT32_MAX,
          .max_srq = device.max_srq,
          .max_srq_wr = device.max_srq_wr,
          .max_srq_sge = device.max_srq_sge,
          .max_pkeys = static_cast<std::uint16_t>(first_port.pkey_tbl_len),
          .phys_port_cnt = static_cast<std::uint8_t>(device.phys_port_cnt)};
}

ib_uverbs_query_port_resp user_port(const verbs::PortAttr& port, std::uint32_t gid_count) {
  constexpr std::uint8_t kLinkUp = 5;
  constexpr std::uint8_t kPolling = 2;
  const auto [width, speed] = lanes_for(port.bits_per_second);
  return {
      .port_cap_flags = IBV_PORT_CM_SUP,
      .max_msg_sz = std::uint32_t{1} << 31,
      .gid_tbl_len = gid_count,
      .pkey_tbl_len = static_cast<std::uint16_t>(port.pkey_tbl_len),
      .lid = port.lid,
      .sm_lid = port.is_infiniband,
      .state = static_cast<std::uint8_t>(port.is_active ? IBV_PORT_ACTIVE : IBV_PORT_DOWN),
      .max_mtu = IBV_MTU_4096,
      .active_mtu = wire::mtu_code(port.active_mtu),
      .max_vl_num = 1,
      .active_width = width,
      .active_speed = speed,
      .phys_state = port.is_active ? kLinkUp : kPolling,
      .link_layer =
          static_cast<std::uint8_t>(port.is_infiniband ? IBV_LINK_LAYER_INFINIBAND : IBV_LINK_LAYER_ETHERNET),
      .flags = static_cast<std::uint8_t>(port.is_infiniband && !port.needs_grh ? 0 : IBV_QPF_GRH_REQUIRED)};
}

verbs::QpType qp_type_from(unsigned number) {
  if (number != IBV_QPT_RC && number != IBV_QPT_UC && number != IBV_QPT_UD) throw Errno{EOPNOTSUPP};
  return static_cast<verbs::QpType>(number - IBV_QPT_RC);
}

}  // namespace rdmasim::programs
