#pragma once

#include <map>
#include <vector>

#include "scenarios/run/jobs.h"
#include "scenarios/triggers.h"
#include "sim/fifo.h"

namespace rdmasim::scenarios {

// Decides when the flows that wait for other jobs or for triggers may start. It is told what has happened,
// and lists its decisions for Traffic to carry out.
class FlowGates {
 public:
  struct Decision {
    std::size_t number = 0;
    Jobs::Turn turn;  // the flow's start counts from then
  };

  explicit FlowGates(const Scenario& scenario);

  // By number, for the listed flows.
  const std::vector<bool>& waiting() const { return is_waiting_; }
  // The flow has been drawn before its job's turn.
  void hold_drawn(JobId job, std::size_t number) { held_drawn_[job].push_back(number); }

  void note_turn(JobId id, Jobs::Turn turn);
  void note_reached(JobId id, std::size_t number, TriggerState::Moment moment, sim::Time time);
  void note_failed(JobId id, std::size_t number);

  sim::Fifo<Decision>& decisions() { return decisions_; }

 private:
  void decide(std::size_t number, Jobs::Turn turn);

  const std::vector<Job>& jobs_;
  std::vector<bool> is_waiting_;
  std::map<JobId, TriggerState> triggers_;
  std::map<JobId, std::vector<std::size_t>> held_drawn_;
  sim::Fifo<Decision> decisions_;
};

}  // namespace rdmasim::scenarios
