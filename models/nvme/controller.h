#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/nvme/behaviour.h"
#include "models/nvme/config.h"
#include "models/nvme/host_queue.h"
#include "models/wire/nvme_discovery.h"
#include "sim/task_group.h"
#include "sim/timer.h"

namespace rdmasim::nvme {

// The result of one of the host's operations.
struct Ending {
  static constexpr std::string_view kSuccess = "SUCCESS";

  std::string_view name = kSuccess;  // an NVMe status if there is one, or else an rdma_cm event or an errno
  std::string why;
  std::optional<verbs::CmEvent> event;
  bool is_cut_off = false;  // the controller was lost before the command's response came
  bool is_final = false;    // the target has refused a fabrics command, and said not to retry

  bool ok() const { return name == kSuccess; }
};

// A read, a write or a flush. Offsets and lengths are whole blocks.
struct Io {
  wire::NvmeOpcode opcode = wire::NvmeOpcode::kFlush;
  std::uint64_t offset = 0;
  std::uint32_t length = 0;
  base::Payload data;  // a read fills it in
};

// The NVMe host: its view of one controller, modelled on Linux's. Its caller awaits, in this order:
// 1. connect(), which sets up the admin queue, enables and identifies the controller, and adds the I/O
//    queues.
// 2. transfer(), any number at once. Keep Alives are sent in the background.
// 3. disconnect(), which shuts the controller down and closes the queues.
// If a queue fails, all later I/O fails too. A Path then makes a new controller.
class Controller : sim::Pinned {
 public:
  struct Options {
    wire::Gid target{};
    std::string target_name;
    std::uint32_t host_number = 0;  // its host ID is derived from this
    HostBehaviour behaviour;
    verbs::ConnParam connection;  // gives the path of each connection
    // For observers: the first is called before a queue is made, and the second once its QP exists.
    std::function<void(std::uint32_t entries)> on_new_queue;
    std::function<void(std::uint32_t qpn)> on_new_qp;
  };

  // `config` must outlive the controller.
  Controller(Environment& environment, const HostConfig& config, Options options);

  sim::Task<Ending> connect();
  sim::Task<Ending> disconnect();

  bool is_live() const { return live_; }
  const std::string& failure() const { return failure_; }
  // Ends when the controller has failed or been disconnected, and its queues are closed.
  sim::Task<> await_end() { return tasks_.join(); }

  std::uint16_t queue_size() const { return queue_size_; }
  std::size_t io_queue_count() const { return queues_.empty() ? 0 : queues_.size() - 1; }
  std::uint16_t cntlid() const { return cntlid_; }
  // The most bytes that one command can transfer.
  std::uint32_t longest_transfer() const { return longest_transfer_; }

  // The controller must be live. Its I/O queues take turns.
  sim::Task<Ending> transfer(Io& io);
  // Reads the log of a live discovery controller.
  sim::Task<Ending> read_discovery_log(std::vector<wire::DiscoveryRecord>& records);

  // The caller stops Keep Alives when the steps are done, because they would keep a finished run going.
  void set_keep_alives(bool running);

 private:
  struct Queue {
    std::unique_ptr<Link> link;
    std::optional<HostQueue> commands;
  };

  sim::Task<Ending> set_up();
  sim::Task<Ending> enable();
  sim::Task<Ending> identify();
  sim::Task<Ending> add_queue(std::uint16_t qid, std::uint16_t entries);
  sim::Task<Ending> open_link(Link& link, std::uint16_t entries, wire::NvmeRequest request);
  sim::Task<Ending> join(Queue& queue, std::uint16_t qid, std::uint16_t sqsize);
  wire::NvmeRequest request_for(std::uint16_t qid, std::uint16_t entries) const;
  std::uint16_t sqsize_for(const wire::NvmeRequest& request, base::ByteView reply) const;
  sim::Task<Ending> run(Queue& queue, HostQueue::Request request, HostQueue::Reply& reply);
  sim::Task<> serve(Queue& queue);
  void restart_keep_alive_timer();
  void on_keep_alive_timer();
  sim::Task<> send_keep_alive();
  void fail(const std::string& why);

  Environment& environment_;
  const HostConfig& config_;
  Options options_;
  std::deque<Queue> queues_;  // by queue ID
  std::vector<std::unique_ptr<Link>> refused_links_;
  std::uint16_t cntlid_ = 0;
  std::uint16_t queue_size_ = 0;
  std::uint32_t longest_transfer_ = 0;
  std::uint32_t in_capsule_data_ = 0;
  std::uint64_t transfers_ = 0;
  bool live_ = false;
  bool is_disconnecting_ = false;
  bool keeps_alive_ = true;
  bool awaits_keep_alive_response_ = false;
  std::string failure_;
  sim::Timer keep_alive_;  // until the next Keep Alive is due, or the outstanding one is overdue
  sim::TaskGroup tasks_;
};

}  // namespace rdmasim::nvme
