#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "models/base/nth.h"
#include "models/transport/work_request.h"

namespace rdmasim::hca {

struct RequestFault {
  bool on_receive_queue = false;
  base::Nth nth;  // among the requests posted to the device on that kind of queue
  transport::Syndrome syndrome = transport::Syndrome::kLocalQpOperation;
  std::optional<std::uint8_t> vendor_syndrome;
};

// Counts the requests that are posted, and marks those that a fault is aimed at.
class RequestFaults {
 public:
  explicit RequestFaults(const std::vector<RequestFault>& faults) : faults_(faults) {}

  template <class Request>
  void plant(Request& request) {
    constexpr bool kIsReceive = std::is_same_v<Request, transport::ReceiveRequest>;
    const std::uint64_t count = ++(kIsReceive ? receives_ : sends_);
    for (const RequestFault& fault : faults_) {
      if (fault.on_receive_queue != kIsReceive || !base::selects(fault.nth, count)) continue;
      request.defect = fault.syndrome;
      request.vendor_syndrome = fault.vendor_syndrome;
    }
  }

  bool has_hit(std::size_t index) const {
    return base::has_selected(faults_[index].nth, faults_[index].on_receive_queue ? receives_ : sends_);
  }

 private:
  const std::vector<RequestFault>& faults_;
  std::uint64_t sends_ = 0;
  std::uint64_t receives_ = 0;
};

}  // namespace rdmasim::hca
