#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scenarios/run/world.h"

namespace rdmasim::scenarios {

struct LiveFlow;

// Decides what the flows of one job send and when, in place of their shapes. Each message completes a
// receive, which is how its host learns of it. The job's hosts may be in different zones, so a call that
// comes from a host changes only that host's state.
class MessageSchedule : sim::Pinned {
 public:
  virtual ~MessageSchedule() = default;

  // The control makes these calls. It adds all the job's flows in order, and then starts the job.
  virtual void add(LiveFlow& flow) = 0;
  virtual void start(sim::Time /*when*/) {}
  // A flow has failed, so the others are being starved.
  virtual void abandon() {}
  // The flow has succeeded. Returns its time between ideal cards on idle paths, or 0 if that is not known.
  virtual sim::Time ideal_time(const LiveFlow& /*flow*/) { return 0; }
  // Describes at most `most` things that the job waits for, beyond its flows.
  virtual void list_waiting(std::size_t /*most*/, std::vector<Waiting>& /*waiting*/) const {}

  // The requester makes these two. The first returns the size of the flow's next message if that may be
  // posted now, and otherwise the flow is woken when it may.
  virtual std::optional<std::uint32_t> take_message(const LiveFlow& flow, std::uint64_t posted) = 0;
  virtual void note_completion(const LiveFlow& /*flow*/) {}
  // The responder makes this one.
  virtual void note_arrival(const LiveFlow& flow) = 0;
};

}  // namespace rdmasim::scenarios
