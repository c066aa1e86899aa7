#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "models/nvme/link.h"
#include "sim/semaphore.h"

namespace rdmasim::nvme {

// A host's submission and completion queue, on an established link. Controller runs serve() for the queue's
// whole life, calls execute() for each command, and calls release() once serve() has returned.
class HostQueue : sim::Pinned {
 public:
  struct Request {
    wire::NvmeCommand command;  // its ID and SGL are filled in
    base::Payload data;         // for the target
    std::uint32_t length_to_fetch = 0;
    bool has_queue_timeout = true;  // false if the caller times it
  };

  struct Reply {
    wire::NvmeResponse response{.status = wire::NvmeStatus::kHostPathError};
    base::Payload data;
    bool is_answered = false;  // if not, the link has failed

    bool ok() const { return response.status == wire::NvmeStatus::kSuccess; }
  };

  struct Limits {
    std::uint16_t commands = 1;  // outstanding at once
    std::uint32_t in_capsule_data = 0;
    sim::Time timeout = 0;
    std::uint16_t qid = 0;
  };

  HostQueue(Environment& environment, Link& link, const Limits& limits)
      : environment_(environment), link_(link), limits_(limits), room_(environment.queue, limits.commands) {}

  // Takes responses until the link fails. It then ends the outstanding commands and returns the cause.
  sim::Task<std::string> serve();
  // Waits for a free entry, and runs the command. A command that is not answered in time fails the link.
  sim::Task<Reply> execute(Request request);
  // Deregisters the queue's memory regions. Call it once the link has failed.
  sim::Task<> release();

 private:
  struct Slot {
    explicit Slot(sim::EventQueue& queue) : answered(queue) {}

    std::optional<std::uint32_t> key;
    // The buffer exists for as long as the target may reach it by the key.
    std::optional<base::Buffer> buffer;
    std::uint16_t uses = 0;
    std::optional<std::uint16_t> awaited_id;
    std::optional<wire::NvmeResponse> response;
    sim::Signal answered;
  };

  std::uint16_t take_slot();
  sim::Task<Reply> execute_in(std::uint16_t index, Request request);
  void on_capsule(const base::Payload& capsule, std::optional<std::uint32_t> invalidated);

  Environment& environment_;
  Link& link_;
  Limits limits_;
  sim::Semaphore room_;
  std::deque<Slot> slots_;
  std::vector<std::uint16_t> free_slots_;
};

}  // namespace rdmasim::nvme
