// The checks that every driver makes on a work request, whatever its device.
#pragma once

#include <cstdint>
#include <string_view>

#include "models/base/host_memory.h"
#include "models/verbs/device_attributes.h"
#include "models/verbs/result.h"
#include "models/verbs/work_requests.h"

namespace rdmasim::verbs {

Outcome at_most(std::string_view what, std::uint64_t value, std::uint64_t largest);
Outcome check_room(std::string_view queue, std::size_t used, std::uint32_t depth);
Outcome check_sges(const transport::SgList& list, std::uint32_t largest, int error = EINVAL);
Outcome check_cq_depth(std::uint32_t entries, const DeviceAttr& device);
// It leaves out the count of scatter entries, whose errno depends on the provider.
Outcome check_send_shape(const SendWr& wr, const QpInitAttr& qp);

// The CPU copies inline data during this call, so it needs no key and its buffer is free at once.
Result<transport::SendRequest> request_for(SendWr&& wr, const base::HostMemory& memory);

}  // namespace rdmasim::verbs
