#pragma once

#include <functional>
#include <memory>

#include "scenarios/run/ideal_flows.h"
#include "scenarios/run/message_schedule.h"
#include "scenarios/run/qp_setup.h"
#include "scenarios/run/transfer.h"

namespace rdmasim::scenarios {

class FlowHost;

// A flow from its set-up until it is freed. Its two hosts may be in different zones, so while the clock runs
// each of them changes only its own members.
struct LiveFlow : sim::Pinned {
  struct End {
    LiveFlow* flow = nullptr;
    FlowHost* host = nullptr;
    QpEnd qp;
    std::uint32_t cq = 0;
    verbs::Outcome set_up;

    bool requests() const { return this == &flow->requester; }
    const End& peer() const { return requests() ? flow->responder : flow->requester; }
  };

  const FlowShape& shape() const { return *record.flow.shape; }

  RunResult::FlowOutcome record;
  std::size_t number = 0;
  LiveFlow* leader = nullptr;  // the flow whose messages its posts wait for
  LiveFlow* follower = nullptr;
  MessageSchedule* schedule = nullptr;  // null if its shape says what it sends
  const std::function<void(const LiveFlow&)>* on_all_arrived = nullptr;  // the responder calls it
  bool is_kept = false;                                                  // until the run ends
  bool is_held = false;  // it has been connected, but still waits for other jobs or for a trigger

  // The requester's.
  End requester;
  Sender sender;
  PostStep request;
  std::uint64_t completed = 0;
  sim::Time last_post = 0;
  bool is_starved = false;  // its leader, or another flow of its schedule, has failed

  // The responder's.
  End responder;
  HostRegion region;
  std::unique_ptr<PostStep> receive;  // only for sends and scheduled flows
  std::uint64_t arrived = 0;

  // Flows that wait for one another share this, once one of them has succeeded.
  std::shared_ptr<IdealFlows> ideal;
  std::size_t ideal_index = 0;
};

}  // namespace rdmasim::scenarios
