#pragma once

#include <map>
#include <memory>
#include <vector>

#include "scenarios/run/alarm.h"
#include "scenarios/run/flow_gates.h"
#include "scenarios/run/flow_host.h"
#include "scenarios/run/flow_source.h"
#include "scenarios/run/port_spreader.h"
#include "sim/fifo.h"
#include "sim/flat_lookup.h"

namespace rdmasim::scenarios {

// Runs a scenario's flows, in batches. It acts on the zones' control queue.
//
// The first batch is connected in virtual time, and the flows' starts count from when that is done. Each
// later batch is connected in no time just before it starts, and its flows are freed once they have
// succeeded. So memory follows the flows in progress, and no flow waits for firmware or a handshake.
class Traffic : sim::Pinned {
 public:
  Traffic(World& world, Jobs& jobs);

  sim::Task<> run();
  // Describes at most `most` of the flows that have not ended, and returns how many more there are.
  std::size_t list_unfinished(std::size_t most, std::vector<Waiting>& waiting) const;
  void audit_requests();
  // Gives the journal the records of the flows that never ended.
  void close();
  // The time from which the flows' starts count.
  sim::Time origin() const { return origin_; }

 private:
  // The hosts of one zone, and those of them that have a part in the present batch.
  struct Zone {
    std::unique_ptr<World> world;  // null if the run is not divided
    std::vector<FlowHost*> busy_hosts;
    std::vector<LiveFlow::End*> new_ends;  // in the order of their flows, in which they start
  };

  struct Scheduled {
    std::unique_ptr<MessageSchedule> schedule;
    bool is_abandoned = false;
  };

  void make_hosts();
  FlowHost& busy_host(fabric::NodeId id);
  void add_to_batch(FlowSource::Numbered numbered);
  void join_job(LiveFlow& flow);
  void enlist(LiveFlow& flow);
  void add_next_batch();
  bool has_work() const;
  std::vector<std::size_t> retire_spent_flows();
  sim::Task<> on_busy_hosts(sim::Task<> (FlowHost::*work)(bool), bool at_once);
  sim::Task<> set_up_batch(bool at_once);
  sim::Task<> shake_hands(bool at_once);
  sim::Task<> hold_clock_for_handshakes();
  void end_flows_that_failed_to_set_up();
  void start_batch();
  void trace_path(LiveFlow& flow);
  void conclude(LiveFlow& flow, std::string_view outcome, const std::string& detail);
  void judge_outcome(const LiveFlow& flow, const std::string& detail);
  std::string name_of(const Flow& flow) const;

  void listen_for_turns();
  void tell_waiters(std::size_t number, const RunResult::FlowOutcome& record);
  // Returns the start of what has waited for that turn, from the origin.
  sim::Time start_after(sim::Time turn, sim::Time start) const;
  void release_flows();
  void carry_out(const FlowGates::Decision& decision);
  void starve(LiveFlow& flow);
  void abandon(JobId id);

  World& world_;
  Jobs& jobs_;
  FlowHost::OnEnd on_end_;
  std::function<void(const LiveFlow&)> on_all_arrived_;
  FlowGates gates_;
  sim::Fifo<std::pair<JobId, Jobs::Turn>> turns_;  // those that the source has not been told of
  std::map<JobId, Scheduled> scheduled_;
  sim::Time origin_ = 0;
  FlowSource source_;
  PortSpreader spreader_;
  std::vector<Zone> zones_;
  sim::FlatLookup<std::size_t, std::unique_ptr<LiveFlow>> flows_;  // by number
  std::vector<std::unique_ptr<FlowHost>> hosts_;                   // by node; null if it has no flows
  std::vector<LiveFlow*> batch_;
  std::vector<std::size_t> spent_;    // flows that have succeeded, and are still to be freed
  sim::Fifo<std::size_t> lingering_;  // those that were not yet idle when they could first have been
  std::size_t in_progress_ = 0;
  Alarm alarm_;
  unsigned failures_ = 0;
};

}  // namespace rdmasim::scenarios
