#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "models/wire/mad.h"
#include "traces/finding.h"

namespace rdmasim::traces {

// The nvme.* rules. They bind only QPs that are known to be an NVMe host's.
class NvmeRules {
 public:
  explicit NvmeRules(const Findings& report) : report_(report) {}

  void queue_requested(fabric::NodeId host, std::uint32_t entries, sim::Time time);
  void add_qp(const HostKey& qp) { qps_.insert(qp); }
  bool is_idle() const { return qps_.empty(); }

  void sent(const Sighting& sighting, const wire::Mad& mad);
  void received(const Sighting& sighting, const wire::Mad& mad);
  void sent_send(const Sighting& sighting);
  void received_send(const Sighting& sighting);

  // iWARP has no QP numbers on the wire, so there a queue goes by its host's TCP port.
  void stream_opened(const HostKey& qp, std::uint16_t port);
  void frame_seen(const Sighting& frame, bool was_sent);
  void forget(const HostKey& qp) { qps_.erase(qp); }
  void forget(fabric::NodeId host);
  void finish(sim::Time overdue) { retries_owed_.report_those_before(overdue, report_); }

 private:
  struct Queue {
    fabric::NodeId host = 0;
    std::uint32_t qpn = 0;
    std::uint16_t hsqsize = 0;
    std::uint64_t frame = 0;  // of its REQ
    bool has_asked_for_cap = false;
  };

  // A host, and the node of its target.
  struct Association {
    std::optional<std::uint16_t> mqes;
    std::optional<std::pair<std::uint32_t, std::uint16_t>> asking_for_cap;  // a QPN and a command ID
    bool was_told_stale = false;
  };

  void judge_depth(const Sighting& request, std::uint16_t qid, unsigned initiator_depth);
  void judge_command(const Sighting& sighting, Queue& queue);
  void take_response(const Sighting& sighting, std::uint32_t qpn);

  const Findings& report_;
  std::set<HostKey> qps_;
  std::map<HostKey, Queue> requests_;  // by communication ID
  std::map<HostKey, Queue> queues_;    // by the target's QP
  std::map<HostKey, Queue> streams_;   // by the host's port
  std::map<HostKey, Association> associations_;
  Duties retries_owed_;
};

}  // namespace rdmasim::traces
