#pragma once

#include <vector>

#include "scenarios/collective.h"
#include "scenarios/run/message_schedule.h"
#include "sim/fifo.h"

namespace rdmasim::scenarios {

// Carries out a collective. A slice has arrived once its parts on all the connection's QPs have, and a rank
// begins an iteration once it has received all of the one before.
class CollectiveRun final : public MessageSchedule {
 public:
  CollectiveRun(World& world, const Job& job);

  void add(LiveFlow& flow) override;
  sim::Time ideal_time(const LiveFlow& flow) override;
  std::optional<std::uint32_t> take_message(const LiveFlow& flow, std::uint64_t posted) override;
  void note_arrival(const LiveFlow& flow) override;

 private:
  struct Rank {
    std::vector<std::uint32_t> outgoing;  // connections
    std::uint32_t incoming = 0;
    std::uint64_t iterations_received = 0;
    // For each later iteration, how many of the incoming connections have delivered it.
    sim::Fifo<std::uint32_t> deliveries;
  };

  // Returns whether the rank has now received a whole iteration.
  static bool note_delivery(Rank& rank, std::uint64_t iteration);
  void wake(std::uint32_t connection) const;

  World& world_;
  const Collective& plan_;
  std::size_t first_flow_;
  std::vector<Rank> ranks_;
  std::vector<const LiveFlow*> posting_;  // by flow; null once it has posted all, since it may be freed
  std::vector<std::uint64_t> messages_arrived_;  // by flow
  std::vector<std::uint64_t> slices_arrived_;    // by connection
  std::vector<const LiveFlow*> first_qps_;       // by connection, until the ideal times are known
  std::vector<sim::Time> ideal_times_;           // by flow; they are computed when the first one succeeds
};

}  // namespace rdmasim::scenarios
