#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/run/live_flow.h"
#include "scenarios/run/pairing.h"
#include "scenarios/run/transfers.h"
#include "sim/task_group.h"

namespace rdmasim::scenarios {

// The application that carries one host's flows, each on an ordinary QP. For each batch of flows, Traffic
// gives it ends with add(), and then calls create_queues(), connect(), start() and close_batch(), each on all
// hosts before the next. On iWARP, join() takes the place of connect(). All but add(), is_idle() and retire()
// run in the host's own zone.
class FlowHost : sim::Pinned {
 public:
  // The requester calls this when a flow ends. Only a failed call has a detail.
  using OnEnd = std::function<void(LiveFlow& flow, std::string_view outcome, const std::string& detail)>;

  FlowHost(World& world, fabric::NodeId id, const OnEnd& on_end);

  fabric::NodeId id() const { return id_; }
  Pairing& pairing() { return pairing_; }
  bool has_batch() const { return !new_ends_.empty() || !spent_ends_.empty(); }

  void add(LiveFlow& flow, LiveFlow::End& end);
  // Whether the end of a flow that has succeeded has nothing left to receive, acknowledge or send again.
  bool is_idle(const LiveFlow::End& end) const;
  // The end's flow has succeeded. Its objects are destroyed before the next batch's are made.
  void retire(LiveFlow::End& end) { spent_ends_.push_back(&end); }

  // These three leave the outcome in each end. With `at_once`, the firmware takes no time for them.
  sim::Task<> create_queues(bool at_once);
  sim::Task<> connect(bool at_once);
  // Plays one end's part in a handshake. The responder's must have begun before the requester's.
  sim::Task<> join(LiveFlow::End& end);
  // The flow's start counts from `origin`.
  void start(const LiveFlow::End& end, sim::Time origin);
  void close_batch() { new_ends_.clear(); }

  // Has the requester look again at whether it may post.
  void wake(const LiveFlow& flow) {
    if (flow.requester.set_up.ok()) verbs_.cq_activity(flow.requester.cq).notify();
  }
  void audit() { transfers_.audit(); }

 private:
  FlowHost(World& world, fabric::NodeId id, const OnEnd& on_end, const Application& app);

  sim::Task<verbs::Outcome> create_queues(LiveFlow::End& end);
  sim::Task<> destroy_queues(LiveFlow::End& end);
  sim::Task<> send(LiveFlow& flow, sim::Time start);
  verbs::Outcome post(const LiveFlow& flow, std::uint32_t size);
  void finish(LiveFlow& flow, std::string_view outcome, const std::string& detail = {});
  sim::Task<> receive(LiveFlow& flow);
  void note_arrival(LiveFlow& flow);

  World& world_;
  fabric::NodeId id_;
  const OnEnd& on_end_;
  verbs::Verbs& verbs_;
  Pairing& pairing_;
  Transfers transfers_;
  sim::Random psns_;
  std::optional<verbs::Result<std::uint32_t>> pd_;
  std::vector<LiveFlow::End*> new_ends_;
  std::vector<LiveFlow::End*> spent_ends_;
  sim::TaskGroup tasks_;
};

}  // namespace rdmasim::scenarios
