// Between the simulator's verbs and libibverbs'. Their enumerations have the same numbers, but for these.
#pragma once

#include "backends/verbs/site.h"
#include "models/driver/verbs.h"

namespace rdmasim::backends {

ibv_qp_type real_type(driver::QpType type);
ibv_qp_attr real_attributes(const driver::QpAttr& attributes, const Site& site);
driver::QpAttr attributes_from(const ibv_qp_attr& real, const Site& site);
// But for its scatter list and address handle.
ibv_send_wr real_request(const driver::SendWr& wr);
driver::WorkCompletion completion_from(const ibv_wc& real, sim::Time now);

}  // namespace rdmasim::backends
