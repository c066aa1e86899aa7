#include "backends/verbs/site.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "models/base/environment_error.h"

namespace rdmasim::backends {

void make_nonblocking(int descriptor) {
  fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

Site::Site(sim::EventQueue& event_queue, const fabric::Config& network, ChosenPort chosen,
           bool shares_address)
    : queue(event_queue),
      directory(network),
      port(std::move(chosen)),
      addresses(network.hosts.size(), port.address),
      // rdma_cm takes only QPs of the contexts that it has opened itself.
      contexts_(rdma_get_devices(nullptr)),
      shares_address_(shares_address),
      channel_(rdma_create_event_channel()) {
  for (ibv_context** each = contexts_.get(); each != nullptr && *each != nullptr; ++each) {
    if (ibv_get_device_name((*each)->device) == port.device.name) context_ = *each;
  }
  if (context_ == nullptr || !channel_ || ibv_query_device(context_, &limits_) != 0)
    throw base::EnvironmentError(
        fmt::format("rdma_cm cannot open {}; 'rdmasim devices' says what is wrong", port.device.name));
  make_nonblocking(context_->async_fd);
}

ibv_ah_attr Site::path_to(const verbs::AhAttr& path, std::uint8_t own_port) const {
  const fabric::PortAddress* const simulated = directory.find(path.dgid);
  const RealPort& peer =
      simulated != nullptr ? addresses[simulated->host].port(simulated->port) : port.address.first;
  ibv_ah_attr real{.grh = {.flow_label = path.flow_label,
                           .sgid_index = static_cast<std::uint8_t>(port.address.port(own_port).gid_index),
                           .hop_limit = path.hop_limit,
                           .traffic_class = path.traffic_class},
                   .dlid = peer.lid,
                   .sl = path.sl,
                   .is_global = path.is_global,
                   .port_num = swap_port(own_port)};
  std::copy(peer.gid.begin(), peer.gid.end(), real.grh.dgid.raw);
  return real;
}

SocketAddress Site::socket_of(fabric::NodeId host, rdma_port_space space, std::uint16_t scenario_port) {
  const std::optional<wire::Gid>& ip = addresses[host].ip;
  if (!ip || !port.address.ip)
    throw base::EnvironmentError(
        "connect and accept need an IP address on the device's port; give its interface one, or use 'pair'");
  if (!shares_address_ || scenario_port == 0) return {*ip, scenario_port};
  Reservation& reservation = reservations_[{host, space, scenario_port}];
  if (reservation.port == 0) {
    rdma_cm_id* id = nullptr;
    verbs::Outcome outcome =
        outcome_of_call(rdma_create_id(channel_.get(), &id, nullptr, space), "rdma_create_id");
    reservation.holder.reset(id);
    if (outcome.ok())
      outcome = outcome_of_call(rdma_bind_addr(id, SocketAddress(*ip, 0).get()), "rdma_bind_addr");
    if (!outcome.ok()) throw base::EnvironmentError("cannot find a free port: " + outcome.why);
    reservation.port = ntohs(rdma_get_src_port(id));
  }
  return {*ip, reservation.port};
}

void Site::release_port(fabric::NodeId host, rdma_port_space space, std::uint16_t scenario_port) {
  if (const auto found = reservations_.find({host, space, scenario_port}); found != reservations_.end())
    found->second.holder.reset();
}

std::optional<fabric::NodeId> Site::caller_of(rdma_cm_id* request) const {
  if (shares_address_) {
    const auto caller = callers_.find({request->ps, rdma_get_dst_port(request)});
    return caller == callers_.end() ? std::nullopt : std::optional(caller->second);
  }
  for (fabric::NodeId host = 0; host < addresses.size(); ++host) {
    if (addresses[host].ip == ip_in(rdma_get_peer_addr(request))) return host;
  }
  return std::nullopt;
}

}  // namespace rdmasim::backends
