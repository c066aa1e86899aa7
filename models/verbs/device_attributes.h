#pragma once

#include <cstdint>

#include "models/wire/address.h"

namespace rdmasim::verbs {

// ibv_device_attr, with libibverbs' names.
struct DeviceAttr {
  std::uint64_t node_guid = 0;
  std::uint32_t phys_port_cnt = 0;
  std::uint32_t max_qp = 0;
  std::uint32_t max_qp_wr = 0;
  std::uint32_t max_sge = 0;
  std::uint32_t max_cq = 0;
  std::uint32_t max_cqe = 0;
  std::uint32_t max_mr = 0;
  std::uint32_t max_srq = 0;
  std::uint32_t max_srq_wr = 0;
  std::uint32_t max_srq_sge = 0;
  std::uint32_t max_qp_rd_atom = 0;
  std::uint32_t max_qp_init_rd_atom = 0;
  bool has_atomics = false;

  // libibverbs does not report the remaining fields.
  std::uint32_t max_inline_data = 0;
  std::uint32_t local_dma_lkey = 0;  // reaches any local buffer without registration
  bool completes_in_order = true;
  bool flushes_requests_posted_in_error = true;
};

// ibv_port_attr.
struct PortAttr {
  bool is_active = false;
  bool is_infiniband = false;
  std::uint32_t active_mtu = 0;  // in bytes
  std::uint16_t lid = 0;
  std::uint32_t gid_tbl_len = 0;
  std::uint32_t pkey_tbl_len = 0;
  std::uint64_t bits_per_second = 0;  // 0 if it is not known
  bool needs_grh = false;
};

}  // namespace rdmasim::verbs
