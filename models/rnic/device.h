#pragma once

#include <cstdint>

#include "models/base/host_memory.h"
#include "models/driver/completion.h"
#include "models/driver/resolver.h"
#include "models/hca/request_faults.h"
#include "models/iwarp/settings.h"
#include "models/rnic/stag_table.h"
#include "models/rnic/tcp_host.h"

namespace rdmasim::rnic {

// Watches an RNIC, and changes nothing.
class Monitor {
 public:
  virtual ~Monitor() = default;
  virtual void completed(const driver::WorkCompletion& completion) = 0;
  virtual void qp_failed() = 0;
  virtual void qp_changed(std::uint32_t qpn, driver::QpState state) = 0;
  virtual void stream_opened(std::uint32_t qpn, std::uint16_t local_port) = 0;
};

// What all applications on an iWARP host share, from a boot to a crash. The adapter has verbs as its
// interface: there is no firmware, and no call takes time.
struct Device {
  sim::EventQueue& queue;
  base::HostMemory& memory;
  TcpHost& tcp;
  const iwarp::MpaSettings& mpa;
  hca::RequestFaults& request_faults;
  Monitor& monitor;
  driver::Resolver resolver;
  StagTable stags;
  std::uint32_t last_pd = 0;
  std::uint32_t last_qpn = 0;
  bool is_on = true;
};

}  // namespace rdmasim::rnic
