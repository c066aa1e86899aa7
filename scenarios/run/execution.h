#pragma once

#include <cstdint>
#include <string_view>

#include "scenarios/run/host_state.h"
#include "scenarios/run/traffic.h"

namespace rdmasim::scenarios {

// A scenario's steps and traffic, under way on a backend. Whoever owns it runs the backend's event queue.
class Execution : sim::Pinned {
 public:
  // A step that fails stops the queue, since all that would follow is its echo.
  Execution(const Scenario& scenario, Backend& backend, Journal& journal, std::uint64_t seed);

  bool is_done() const { return done_; }

  // Fails the run, saying `why` it ended and what each host and flow was waiting for.
  void report_waiting(std::string_view why);

  // Takes the completions that no step polled.
  void drain_completions();
  void check_all_received() { world_.data_check.check_all_received(); }

 private:
  sim::Task<> run();
  sim::Task<> run_host(HostState& host);

  World world_;
  Hosts hosts_;
  Traffic traffic_;
  bool done_ = false;
  sim::TaskGroup running_;
  sim::TaskGroup main_;
};

}  // namespace rdmasim::scenarios
