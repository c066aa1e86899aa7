#pragma once

#include <cstdint>

#include "models/base/host_memory.h"
#include "models/driver/raw_firmware.h"
#include "models/driver/rdma_cm.h"
#include "models/driver/verbs.h"
#include "models/fabric/directory.h"
#include "sim/event_queue.h"
#include "sim/task.h"

namespace rdmasim::scenarios {

// What a host's steps run on.
struct Application {
  driver::Verbs& verbs;
  driver::RdmaCm& cm;
  driver::RawFirmware& firmware;
};

// Where a scenario runs. Steps and traffic know nothing of hosts beyond this.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual sim::EventQueue& queue() = 0;

  // Ends when every host's device is up, or has failed to come up.
  virtual sim::Task<> start() = 0;

  // Only for a host that has steps.
  virtual Application application(fabric::NodeId host) = 0;
  // Flows are an application of their own, whose commands and events are not listed.
  virtual driver::Verbs& traffic_verbs(fabric::NodeId host) = 0;

  virtual base::HostMemory& memory(fabric::NodeId host) = 0;
  virtual const fabric::PortAddress& address(fabric::NodeId host, unsigned port) = 0;
  virtual std::uint32_t port_mtu(fabric::NodeId host) = 0;
};

}  // namespace rdmasim::scenarios
