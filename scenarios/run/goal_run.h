#pragma once

#include <deque>
#include <map>
#include <vector>

#include "scenarios/goal_schedule.h"
#include "scenarios/run/jobs.h"
#include "scenarios/run/message_schedule.h"
#include "scenarios/run/tag_matcher.h"
#include "sim/fifo.h"
#include "sim/task_group.h"

namespace rdmasim::scenarios {

// Carries out a GOAL schedule. An operation starts once its prerequisites are met and no computation occupies
// its CPU. A send ends with its completion, whether or not a receive has been posted for it.
class GoalRun final : public MessageSchedule {
 public:
  GoalRun(World& world, Jobs& jobs, JobId job);

  void add(LiveFlow& flow) override { lanes_.push_back({&flow}); }
  void start(sim::Time when) override;
  void abandon() override;
  void list_waiting(std::size_t most, std::vector<Waiting>& waiting) const override;
  std::optional<std::uint32_t> take_message(const LiveFlow& flow, std::uint64_t posted) override;
  void note_completion(const LiveFlow& flow) override;
  void note_arrival(const LiveFlow& flow) override;

 private:
  struct Cpu {
    bool is_busy = false;
    sim::Fifo<std::uint32_t> waiting;
  };

  struct Rank {
    Rank(World& world, const GoalSchedule::Rank& its_plan, std::uint32_t its_number);

    const GoalSchedule::Rank& plan;
    std::uint32_t number;
    sim::ZoneId zone;
    sim::EventQueue& queue;
    sim::Time started = 0;
    bool is_abandoned = false;
    std::size_t operations_left;
    std::vector<std::uint32_t> prerequisites_left;  // by operation
    sim::Fifo<std::uint32_t> ready;
    std::map<std::uint32_t, Cpu> cpus;
    TagMatcher matcher;
    sim::TaskGroup tasks;
  };

  // A message of a send. Only the last one ends the send, and is matched with a receive.
  struct Piece {
    std::uint32_t send = 0;
    std::uint32_t size = 0;
    bool is_last = false;
  };

  // The pieces on one flow. The first two lists are the sender's, and the third is the receiver's.
  struct Lane {
    const LiveFlow* flow = nullptr;
    sim::Fifo<Piece> unposted;
    sim::Fifo<Piece> uncompleted;
    sim::Fifo<Piece> expected;
  };

  sim::Task<> run(Rank& rank, sim::Time start);
  void begin_ready(Rank& rank);
  void begin(Rank& rank, std::uint32_t index);
  void send(Rank& rank, std::uint32_t index);
  sim::Task<> compute(Rank& rank, std::uint32_t index);
  void deliver(Rank& rank, TagMatcher::Envelope message);
  void end(Rank& rank, std::uint32_t index);
  static void release_waiters(Rank& rank, std::uint32_t index, bool at_start);
  void report_end(const Rank& rank);

  World& world_;
  Jobs& jobs_;
  JobId job_;
  const GoalSchedule& plan_;
  std::size_t first_flow_;
  std::deque<Rank> ranks_;
  std::vector<Lane> lanes_;  // by flow
};

}  // namespace rdmasim::scenarios
