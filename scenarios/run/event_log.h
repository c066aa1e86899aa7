#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string_view>

#include "models/driver/completion.h"
#include "models/driver/rdma_cm.h"
#include "scenarios/run/journal.h"
#include "sim/fifo.h"
#include "sim/signal.h"

namespace rdmasim::scenarios {

struct HostEvent {
  std::string_view name;
  int status = 0;
  base::Bytes private_data;
  bool consumed = false;
};

// A host's rdma_cm and asynchronous events in one order. `wait` reads them all; the steps that drive a
// connection read that connection's. An event is consumed once.
class EventLog {
 public:
  EventLog(Journal& journal, sim::EventQueue& queue, fabric::NodeId host)
      : journal_(journal), host_(host), arrival_(queue) {}

  void add(const driver::CmEvent& event);
  void add(const driver::AsyncEvent& event);
  sim::Signal& arrival() { return arrival_; }

  // Null if there is none yet.
  const HostEvent* take_next();
  const HostEvent* take_next_of(driver::CmId connection);

  // The connection's DISCONNECTED or REJECTED, consumed or not.
  const HostEvent* end_of(driver::CmId connection) { return connections_[connection].end; }

 private:
  struct Connection {
    sim::Fifo<HostEvent*> events;
    const HostEvent* end = nullptr;
  };

  HostEvent& append(HostEvent event);

  Journal& journal_;
  fabric::NodeId host_;
  std::deque<HostEvent> events_;
  std::size_t next_ = 0;
  std::map<driver::CmId, Connection> connections_;
  sim::Signal arrival_;
};

}  // namespace rdmasim::scenarios
