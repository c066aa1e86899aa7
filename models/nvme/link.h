#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "models/base/host_memory.h"
#include "models/nvme/encoding.h"
#include "models/verbs/rdma_cm.h"
#include "models/verbs/verbs.h"
#include "models/wire/nvme_capsules.h"
#include "sim/fifo.h"
#include "sim/signal.h"
#include "sim/task.h"

namespace rdmasim::nvme {

class Link;

// What an NVMe host or target runs on: an application's verbs and rdma_cm.
struct Environment {
  sim::EventQueue& queue;
  base::HostMemory& memory;
  verbs::Verbs& verbs;
  verbs::RdmaCm& cm;
  // Tells the run's story of trouble, and of the recovery from it.
  std::function<void(const std::string&)> report;
  std::uint32_t pd = verbs.alloc_pd().value();
  std::map<verbs::CmId, Link*> links;

  // Passes an event to the link whose ID it concerns.
  void deliver(const verbs::CmEvent& event);
};

// The RDMA connection under one NVMe queue, for either end: it moves capsules and data.
class Link : sim::Pinned {
 public:
  struct Shape {
    std::uint32_t sends = 0;
    std::uint32_t receives = 0;
    std::uint32_t capsule_size = 0;
    std::uint32_t entries_per_send = 1;
  };
  using Receiver = std::function<void(base::Payload)>;
  // The second argument is the key that the capsule's Send has invalidated, if any.
  using CapsuleReceiver = std::function<void(const base::Payload&, std::optional<std::uint32_t>)>;

  Link(Environment& environment, verbs::CmId id);
  ~Link() { environment_.links.erase(id_); }

  verbs::CmId id() const { return id_; }
  std::uint32_t qpn() const { return *qpn_; }
  // Makes the QP and posts its receives.
  sim::Task<verbs::Outcome> open(Shape shape);
  void deliver(const verbs::CmEvent& event);
  // Waits for the next event that tells how resolving or connecting has ended.
  sim::Task<verbs::CmEvent> next_event();

  // Passes capsules to `on_capsule`, starting with any that are waiting, until the link fails. Returns the
  // cause.
  sim::Task<std::string> serve(CapsuleReceiver on_capsule);
  void fail(std::string why);
  bool has_failed() const { return !failure_.empty(); }
  const std::string& failure() const { return failure_; }

  // A request that cannot be posted fails the link.
  void send(const base::Payload& capsule, std::optional<std::uint32_t> key_to_invalidate = std::nullopt);
  void write(const base::Payload& data, const wire::NvmeSgl& to);
  void read(const wire::NvmeSgl& from, Receiver on_data);
  // Posts a fast registration. It takes effect before the next request is sent, and lets the peer read and
  // write the buffer under that key.
  void register_buffer(std::uint32_t key, const base::Buffer& buffer);
  void invalidate(std::uint32_t key, std::function<void()> on_done);

  // Disconnects, and destroys the link's objects. serve() must not be running.
  sim::Task<> close(bool waits_for_peer = true);

 private:
  struct Posted {
    std::uint64_t wr_id = 0;
    std::unique_ptr<base::Buffer> buffer;
    std::function<void(const Posted&)> on_done;
  };

  verbs::Outcome post_receive(std::size_t index);
  void post(verbs::SendWr wr, Posted posted);
  void post_data(verbs::SendWr wr, std::uint32_t length, const base::Payload& content,
                 std::function<void(const Posted&)> on_done = nullptr);
  void complete(const verbs::WorkCompletion& completion, const CapsuleReceiver& on_capsule);

  Environment& environment_;
  verbs::CmId id_;
  std::optional<std::uint32_t> cq_;
  std::optional<std::uint32_t> qpn_;
  std::deque<base::Buffer> receives_;
  sim::Fifo<Posted> posted_;
  std::uint64_t last_wr_id_ = 0;
  sim::Fifo<verbs::CmEvent> events_;
  sim::Signal event_came_;
  bool ended_ = false;  // rdma_cm has reported the end
  std::string failure_;
};

}  // namespace rdmasim::nvme
