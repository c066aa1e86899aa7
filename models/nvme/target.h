#pragma once

#include <cstdint>
#include <map>

#include "models/nvme/link.h"
#include "models/nvme/subsystem.h"
#include "sim/task_group.h"
#include "sim/timer.h"

namespace rdmasim::nvme {

// An NVMe over Fabrics target, modelled on Linux's. The constructor starts listening, and events drive the
// rest:
// 1. For each connection request, the target checks the private data, and accepts or rejects the queue.
// 2. For each command capsule, it fetches the host's data, has Subsystem execute the command, writes any data
//    back, and sends the response.
// 3. When a link fails or a keep-alive timer expires, it closes the queue. Closing an admin queue closes the
//    controller's I/O queues too.
class Target : sim::Pinned {
 public:
  // What outlasts the target's crashes.
  struct Surroundings {
    base::Memory& storage;
    std::uint64_t& io_commands;  // stalls count them
    Membership membership;
    // Only a controller that exists can carry out a command.
    std::function<void(std::uint16_t cntlid, bool exists)> on_controller;
  };

  // `config` must outlive the target.
  Target(Environment environment, const TargetConfig& config, Surroundings around);

  // The caller stops the timers when the steps are done, because they would keep a finished run going.
  void set_keep_alive_timers(bool running);

 private:
  struct Delayed {
    sim::Time until = 0;
    wire::NvmeCommand command;
    Subsystem::Answer answer;
  };

  struct Queue {
    Queue(Target& target, verbs::CmId id);

    Link link;
    Subsystem::Queue state;
    sim::Timer keep_alive;  // runs only for an admin queue
    sim::Fifo<Delayed> in_storage;
    sim::Timer storage_done;
    sim::TaskGroup stalled;
  };

  void on_request(const verbs::CmEvent& request);
  void refuse(verbs::CmId id, wire::NvmeRefusal status);
  sim::Task<> run(Queue& queue, std::uint8_t initiator_depth);
  sim::Task<bool> accept(Queue& queue, std::uint8_t initiator_depth);
  void on_capsule(Queue& queue, const base::Payload& capsule);
  static wire::NvmeStatus check_sgl(const wire::NvmeCommand& command, std::uint64_t bytes_in_capsule);
  void admit(Queue& queue, const wire::NvmeCommand& command, const base::Payload& data);
  sim::Task<> execute_after(sim::Time stall, Queue& queue, wire::NvmeCommand command, base::Payload data);
  void execute(Queue& queue, const wire::NvmeCommand& command, const base::Payload& data);
  static void respond_to_oldest(Queue& queue);
  static void respond(Queue& queue, const wire::NvmeCommand& command, const Subsystem::Answer& answer);
  void restart_keep_alive(Queue& queue);
  void on_keep_alive_timer(Queue& admin_queue);

  Environment environment_;
  const TargetConfig& config_;
  Surroundings around_;
  Subsystem subsystem_;
  bool times_keep_alives_ = true;
  std::map<verbs::CmId, Queue> queues_;
  sim::TaskGroup tasks_;
};

}  // namespace rdmasim::nvme
