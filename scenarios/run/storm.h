#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "scenarios/run/jobs.h"
#include "sim/semaphore.h"
#include "sim/task_group.h"

namespace rdmasim::scenarios {

// Many connections to one server, through the same rdma_cm, agents and firmware as a `connect` step. Each is
// set up, held, disconnected, and destroyed with its QP once time-wait is over.
//
// Each host's part runs in its own zone. The control starts the connections, and is told how they end.
class Storm : sim::Pinned {
 public:
  Storm(World& world, Jobs& jobs, const StormShape& shape);

  // Ends when the clients are done.
  sim::Task<> run();
  std::optional<Waiting> unfinished() const;

 private:
  struct Connection {
    sim::Time started = 0;
    std::optional<std::uint32_t> qpn;
    bool has_result = false;  // its set-up has succeeded or failed
  };

  // The program on one host.
  struct Side {
    Side(const World& whole, fabric::NodeId its_host);

    World world;
    fabric::NodeId host;
    Application app;
    verbs::QpInitAttr init;
    // These model the program's threads. Further work waits, and on the server that fills the backlog.
    sim::Semaphore workers;
    std::unordered_map<verbs::CmId, Connection> connections;
    sim::Fifo<verbs::CmId> held;  // until all are set up
    verbs::Outcome readiness;
    sim::TaskGroup tasks;
  };

  bool is_client(const Side& side) const { return side.host != shape_.to; }
  sim::Task<verbs::Outcome> prepare(Side& side);
  sim::Task<> prepare_zone(sim::ZoneId zone);
  void tell_control(const Side& side, auto letter);
  void on_event(Side& side, const verbs::CmEvent& event);
  sim::Task<> set_up(Side& side, verbs::CmId id);
  void note_result(Side& side, verbs::CmId id, std::string_view failure);
  sim::Task<> disconnect(Side& side, verbs::CmId id, sim::Time delay);
  static sim::Task<> release_held(Side& side);
  sim::Task<> destroy(Side& side, verbs::CmId id);
  void report_failures();

  World& world_;
  Jobs& jobs_;
  const StormShape& shape_;
  std::deque<Side> sides_;  // the server first
  std::vector<std::vector<Side*>> sides_by_zone_;

  std::uint64_t results_ = 0;
  std::uint64_t destroyed_ = 0;
  std::map<std::string_view, std::uint64_t> failures_;
  bool is_over_ = false;
  sim::Signal progress_;
};

}  // namespace rdmasim::scenarios
