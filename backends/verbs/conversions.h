// Converts between the simulator's verbs and libibverbs. The enumerations not converted here have the same
// numbers in both.
#pragma once

#include "backends/verbs/site.h"
#include "models/verbs/device_attributes.h"
#include "models/verbs/verbs.h"

namespace rdmasim::backends {

ibv_qp_type real_type(verbs::QpType type);
// `port` is the one that the QP will be on, which `attributes` need not name.
ibv_qp_attr real_attributes(const verbs::QpAttr& attributes, std::uint8_t port, const Site& site);
verbs::QpAttr attributes_from(const ibv_qp_attr& real, const Site& site);
verbs::DeviceAttr attributes_from(const ibv_device_attr& real);
verbs::PortAttr attributes_from(const ibv_port_attr& real);
// Converts everything except the request's scatter list, address handle and window.
ibv_send_wr real_request(const verbs::SendWr& wr);
verbs::WorkCompletion completion_from(const ibv_wc& real, sim::Time now);

}  // namespace rdmasim::backends
