#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string_view>

#include "scenarios/run/host_state.h"
#include "scenarios/run/storm.h"
#include "scenarios/run/traffic.h"

namespace rdmasim::scenarios {

// Runs a scenario's steps and traffic on a backend. Its owner must run the backend's zones.
class Execution : sim::Pinned {
 public:
  Execution(const Scenario& scenario, Backend& backend, std::uint64_t seed);

  bool is_done() const { return main_.is_idle(); }
  // Abandons the host's steps. When the host comes back, they start again from the first.
  void crash(fabric::NodeId host, sim::Time downtime);

  // Fails the run, saying `why` it ended and what each host and flow was waiting for.
  void report_waiting(std::string_view why);
  // Takes the completions that no step polled.
  void drain_completions();
  // Records the states of the QPs, and the flows that never ended.
  void record_final_states();

  // Reports calls that should have returned. `is_at_rest` says that no event is left.
  void audit_calls(bool is_at_rest);
  void audit_requests();

  World& world() { return world_; }
  // Null for a host that only carries traffic.
  HostState* host(fabric::NodeId id) { return hosts_[id].get(); }

 private:
  sim::Task<> run();
  sim::Task<> await_end();
  sim::Task<> boot(HostState& host, sim::Time delay);
  sim::Task<> run_host(HostState& host);
  void start_host(HostState& host, sim::Task<> life);

  World world_;
  Hosts hosts_;
  Jobs jobs_;
  std::map<fabric::NodeId, JobId> nvme_jobs_;  // of the initiators that are not done
  Traffic traffic_;
  std::deque<Storm> storms_;
  std::map<fabric::NodeId, sim::TaskGroup> lives_;
  sim::TaskGroup running_;
  sim::TaskGroup main_;
};

}  // namespace rdmasim::scenarios
