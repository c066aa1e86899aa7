#pragma once

#include <netinet/in.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_rxe.h>
#include <cstddef>
#include <optional>

#include "models/fabric/config.h"
#include "models/verbs/verbs.h"

namespace rdmasim::programs {

// Between the structures of Linux's uverbs interface and those of the verbs layer.

// Debian 12's header gives the last member of a WQE another offset in C++ than in C, so it is found by these.
inline constexpr std::size_t kSendWqeHeader = 208;
inline constexpr std::size_t kReceiveWqeHeader = 40;
static_assert(offsetof(rxe_send_wqe, dma) == kSendWqeHeader - 24 &&
              offsetof(rxe_recv_wqe, dma) == kReceiveWqeHeader - 24);

// These throw EINVAL for a WQE that cannot be read. The data of an inline send is returned in `inline_data`.
verbs::SendWr send_in(base::ByteView wqe, bool is_datagram, base::ByteView& inline_data);
verbs::RecvWr receive_in(base::ByteView wqe);

ib_uverbs_wc user_completion(const verbs::WorkCompletion& completion, const fabric::Config& network);

verbs::AhAttr address_from(const ib_uverbs_ah_attr& given);
ib_uverbs_ah_attr user_address(const verbs::AhAttr& address, std::uint8_t port);

// Throws EINVAL.
verbs::QpAttr attributes_from(const ib_uverbs_modify_qp& given);
ib_uverbs_query_qp_resp queried_attributes(const verbs::QpAttr& attributes);
ib_uverbs_qp_attr user_attributes(const verbs::QpAttr& attributes, verbs::AttrMask mask);

ib_uverbs_query_device_resp user_device(const verbs::DeviceAttr& device, const verbs::PortAttr& first_port,
                                        bool is_iwarp, std::uint16_t part_number);
ib_uverbs_query_port_resp user_port(const verbs::PortAttr& port, std::uint32_t gid_count);

// Throws EOPNOTSUPP.
verbs::QpType qp_type_from(unsigned number);

}  // namespace rdmasim::programs
