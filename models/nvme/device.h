#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "models/nvme/path.h"

namespace rdmasim::nvme {

// A namespace as a host's block device, on one or more paths. It follows Linux's native multipath with its
// default policy: all I/O takes one path for as long as that is live. A command that a lost controller cuts
// off is queued again. It takes the first live path, waits while any is reconnecting, and otherwise fails.
class Device : sim::Pinned {
 public:
  struct Observer {
    std::function<void()> on_reconnect;
    std::function<void()> on_failover;
    // A command has ended. For this long, commands had been outstanding and none had ended.
    std::function<void(sim::Time)> on_progress;
  };

  // A controller that has got a command, or may yet get it, and has not answered.
  struct Recipient {
    std::size_t path = 0;
    std::uint16_t cntlid = 0;
  };

  // `config` must outlive the device.
  Device(Environment& environment, const HostConfig& config, std::vector<Controller::Options> paths,
         Observer observer);

  // Connects the paths in turn. If one fails, it disconnects those before it.
  sim::Task<Ending> connect();
  sim::Task<Ending> disconnect();
  // `unanswered` is kept up to date all along, so it holds even if the task is abandoned.
  sim::Task<Ending> transfer(Io& io, std::vector<Recipient>& unanswered);

  // These three are the least that any path got when it first connected.
  std::uint16_t queue_size() const { return queue_size_; }
  std::size_t io_queue_count() const { return io_queue_count_; }
  std::uint32_t longest_transfer() const { return longest_transfer_; }

  // See Path.
  sim::Time latest_attempt_time() const;
  void set_timers(bool running);

 private:
  // Returns false if no path is live.
  bool choose_path();
  Ending failure() const;

  Environment& environment_;
  Observer observer_;
  sim::Signal paths_changed_;
  std::deque<Path> paths_;
  std::size_t current_ = 0;
  std::uint16_t queue_size_ = UINT16_MAX;
  std::size_t io_queue_count_ = SIZE_MAX;
  std::uint32_t longest_transfer_ = UINT32_MAX;
  std::uint64_t outstanding_ = 0;
  sim::Time last_progress_ = 0;
};

}  // namespace rdmasim::nvme
