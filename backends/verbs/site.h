#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "backends/verbs/devices.h"
#include "backends/verbs/handles.h"
#include "backends/verbs/pinned_pool.h"
#include "models/fabric/directory.h"
#include "models/verbs/qp_attributes.h"
#include "sim/event_queue.h"

namespace rdmasim::backends {

// The opened device, which all hosts of this process share. Steps go on using the scenario's addresses and
// ports, and this turns them into real ones.
class Site : sim::Pinned {
 public:
  // With `shares_address`, several hosts are on the one address, so the kernel picks the ports.
  Site(sim::EventQueue& event_queue, const fabric::Config& network, ChosenPort chosen, bool shares_address);

  sim::EventQueue& queue;
  const fabric::Directory directory;
  const ChosenPort port;
  std::vector<RealAddress> addresses;  // by host
  PinnedPool pool;

  ibv_context* context() const { return context_; }
  const ibv_device_attr& limits() const { return limits_; }
  bool is_iwarp() const { return port.device.transport == "iwarp"; }

  std::uint8_t port_number() const { return port.address.first.number; }

  // `own_port` is the local port as the scenario numbers it. Linux wants it in the address too.
  ibv_ah_attr path_to(const verbs::AhAttr& path, std::uint8_t own_port) const;
  // Swaps port 1 and the chosen port, since scenarios call the chosen port 1.
  std::uint8_t swap_port(std::uint8_t number) const {
    return number == 1 ? port_number() : number == port_number() ? 1 : number;
  }

  // Where rdma_cm finds a host's port. Throws EnvironmentError if the host has no IP address.
  SocketAddress socket_of(fabric::NodeId host, rdma_port_space space, std::uint16_t scenario_port);
  // Frees the port, so that a listener can bind to it.
  void release_port(fabric::NodeId host, rdma_port_space space, std::uint16_t scenario_port);
  void note_caller(rdma_cm_id* id, fabric::NodeId host) { callers_[{id->ps, rdma_get_src_port(id)}] = host; }
  std::optional<fabric::NodeId> caller_of(rdma_cm_id* request) const;

 private:
  struct Reservation {
    std::uint16_t port = 0;
    CmIdHandle holder;
  };

  ContextList contexts_;
  ibv_context* context_ = nullptr;
  ibv_device_attr limits_{};
  bool shares_address_;
  CmChannelHandle channel_;
  std::map<std::tuple<fabric::NodeId, rdma_port_space, std::uint16_t>, Reservation> reservations_;
  std::map<std::pair<rdma_port_space, std::uint16_t>, fabric::NodeId> callers_;
};

void make_nonblocking(int descriptor);

}  // namespace rdmasim::backends
