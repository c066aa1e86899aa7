#pragma once

#include <cstdint>
#include <functional>

#include "models/base/host_memory.h"
#include "models/driver/raw_firmware.h"
#include "models/driver/rdma_cm.h"
#include "models/driver/verbs.h"
#include "models/fabric/directory.h"
#include "models/wire/cm_messages.h"
#include "models/wire/codec.h"
#include "sim/event_queue.h"
#include "sim/task.h"

namespace rdmasim::scenarios {

// What one program on a host runs on. It lasts until the run ends, but stops working if the host crashes.
struct Application {
  driver::Verbs& verbs;
  driver::RdmaCm& cm;
  driver::RawFirmware& firmware;
};

// Whose application it is. The result lists the commands of the first two, and what steps have flushed.
enum class Owner : std::uint8_t { kSteps, kNvmeHost, kBackground };

// A scripted host's ports, with nothing between them and the script.
class RawPorts {
 public:
  using Receiver = std::function<void(const wire::Packet&, fabric::NodeId from, std::uint64_t frame)>;

  virtual ~RawPorts() = default;
  virtual void on_packet(Receiver receiver) = 0;
  virtual wire::Route route_for(const driver::AhAttr& address, std::uint8_t port) = 0;
  virtual wire::CmPath path_for(const driver::AhAttr& address, std::uint8_t port) = 0;
  virtual void send(std::uint8_t port, wire::Packet packet, const wire::Forgery& forgery) = 0;
};

// Where a scenario runs. Steps and traffic know nothing of hosts beyond this.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual sim::EventQueue& queue() = 0;
  // Ends when every host's device is up, or has failed to come up.
  virtual sim::Task<> start() = 0;

  virtual Application new_application(fabric::NodeId host, Owner owner) = 0;
  virtual RawPorts& raw_ports(fabric::NodeId scripted_host) = 0;
  virtual base::HostMemory& memory(fabric::NodeId host) = 0;
  virtual const fabric::Directory& directory() = 0;
  virtual std::uint32_t port_mtu(fabric::NodeId host) = 0;

  // The host loses all its state without a word to the network. It starts afresh, with no applications.
  virtual void power_off(fabric::NodeId host) = 0;
  virtual sim::Task<> power_on(fabric::NodeId host) = 0;

  const fabric::PortAddress& address(fabric::NodeId host, unsigned port) {
    return directory().address(host, port);
  }
};

}  // namespace rdmasim::scenarios
