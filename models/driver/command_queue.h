#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "models/driver/dma_buffer.h"
#include "models/driver/monitor.h"
#include "models/driver/request.h"
#include "models/hca/device.h"
#include "sim/semaphore.h"
#include "sim/signal.h"
#include "sim/task.h"

namespace rdmasim::driver {

// The driver's side of the command register: toggle, tokens, mailboxes and timeouts.
class CommandQueue : sim::Pinned {
 public:
  CommandQueue(hca::Device& device, Monitor& monitor, sim::Time timeout);

  // Until this is called every command is polled for, one at a time.
  void use_events(unsigned slots) { event_slots_ = slots; }

  sim::Task<hca::Status> execute(Request& request);

  // The command must have no output mailbox.
  hca::Status execute_instantly(const Request& request);
  void register_freed();
  void command_done(std::uint16_t token, hca::Status status);

  // The device has been reset: every waiting command ends as ABORTED.
  void abort_all();

 private:
  struct Slot {
    Slot(const hca::Board& board, std::uint16_t index)
        : token(index),
          inbox(board.memory, hca::kMailboxSize),
          outbox(board.memory, hca::kMailboxSize),
          progress(board.queue) {}

    std::uint16_t token;  // the slot's index, with a count of its uses in the higher bits
    DmaBuffer inbox;
    DmaBuffer outbox;
    std::size_t inbox_used = 0;
    bool busy = false;
    std::optional<hca::Status> status;
    sim::Signal progress;
  };

  hca::Command read_register() const;
  bool register_is_free() const;
  Slot* free_slot();
  hca::Command post(const Request& request, Slot& slot, bool polled);

  hca::Device& device_;
  Monitor& monitor_;
  sim::Time timeout_;
  sim::Semaphore posting_;  // lets only one command at a time wait for room
  sim::Signal room_;
  std::deque<Slot> slots_;
  std::unique_ptr<DmaBuffer> instant_inbox_;
  unsigned event_slots_ = 0;
  unsigned resets_ = 0;
  bool toggle_ = false;
  Slot* polled_ = nullptr;  // the command whose result is, or will be, in the register
};

}  // namespace rdmasim::driver
