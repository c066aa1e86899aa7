#pragma once

#include <cstddef>
#include <cstdint>

#include "models/verbs/rdma_cm.h"
#include "models/wire/sa_messages.h"

namespace rdmasim::verbs {

// How many bytes of private data these messages have. A request for a raw service ID has no IP CM header.
inline constexpr std::size_t kRawRequestPrivateData = 92;
inline constexpr std::size_t kRawSidrRequestPrivateData = 216;
inline constexpr std::size_t kDreqPrivateData = 220;
inline constexpr std::size_t kDrepPrivateData = 224;

// What the subnet administrator has said of a service.
struct ServiceAnswer {
  wire::SaStatus status = wire::SaStatus::kOk;
  wire::ServiceRecord record;
};

// What a kernel's InfiniBand CM offers below rdma_cm, as Linux's ib_cm and illumos's ibcm do. It works on the
// IDs of the RdmaCm that it belongs to.
class IbCm {
 public:
  virtual ~IbCm() = default;

  virtual Outcome listen_for_services(CmId id, ServiceRange services, std::uint32_t backlog) = 0;
  // Disconnects, with that data in the DREQ, or in the DREP if the peer's DREQ has come.
  virtual sim::Task<Outcome> disconnect_with(CmId id, base::Bytes private_data) = 0;
  // Takes a QP from the ID that had it and resets it, so that another ID can attach it. On illumos this first
  // waits for the end of the old connection's time-wait.
  virtual sim::Task<Outcome> recycle_qp(std::uint32_t qpn) = 0;

  // These two need a subnet administrator. The first fills in the record's GID, P_Key and lease.
  virtual sim::Task<Result<ServiceAnswer>> register_service(std::uint8_t port, wire::ServiceRecord record,
                                                            sim::Time timeout) = 0;
  virtual sim::Task<Result<ServiceAnswer>> find_service(std::uint8_t port, wire::ServiceRecord wanted,
                                                        std::uint64_t components, sim::Time timeout) = 0;
};

}  // namespace rdmasim::verbs
