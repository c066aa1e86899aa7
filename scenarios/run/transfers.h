#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "scenarios/run/request_table.h"
#include "scenarios/run/world.h"
#include "sim/fifo.h"
#include "sim/flat_lookup.h"

namespace rdmasim::scenarios {

// A completion, matched with its request.
struct Finished {
  verbs::WorkCompletion completion;
  Queue queue = Queue::kSend;
  std::optional<std::uint64_t> value;  // of an atomic
  base::Payload message;               // of a receive
};

// One application's work requests, for steps and flows alike: it provides their buffers, posts and polls
// them, has their data verified and their times measured.
class Transfers : sim::Pinned {
 public:
  // `purpose` keeps the patterns of two applications on a host apart.
  Transfers(World& world, fabric::NodeId host, verbs::Verbs& verbs, std::string_view purpose);

  void add_qp(std::uint32_t qpn, const verbs::QpInitAttr& init);
  // With this form the caller keeps `sender`, for as long as any of the QP's messages may be under way.
  void add_qp(std::uint32_t qpn, const verbs::QpInitAttr& init, Sender& sender) {
    qps_[qpn] = {init, &sender};
  }
  // The QP has been reset or destroyed, so its requests will never complete.
  void forget_requests(std::uint32_t qpn);
  void remove_qp(std::uint32_t qpn);
  // All of the QP's requests have completed, so nothing is lost with it.
  void remove_idle_qp(std::uint32_t qpn) { qps_.erase(qpn); }
  void remove_srq(std::uint32_t srq);

  // Posts one request, whatever the step's count.
  verbs::Outcome post(std::uint32_t qpn, const PostStep& step, const Target& target);
  std::optional<Finished> poll(std::uint32_t cq);

  // Whether the QP holds more than it was made for, now that it has taken that step's request.
  bool is_overfull(std::uint32_t qpn, const PostStep& step) const;

  // Reports requests that should have completed. Call it once no event is left.
  void audit();

  // "2 sends and 0 receives outstanding".
  std::string describe_outstanding(std::uint32_t qpn) const;
  bool is_idle(std::uint32_t qpn) const {
    return qps_.at(qpn).sends.empty() && qps_.at(qpn).receives.empty();
  }
  bool has_sends_outstanding(std::uint32_t qpn) const { return !qps_.at(qpn).sends.empty(); }

  // A new region of the host's, zeroed or with a pattern that nothing else has. It has no key yet.
  HostRegion add_region(std::uint64_t size, bool with_pattern);
  void put_at_start(const HostRegion& region, base::ByteView bytes);

  std::uint64_t new_pattern() { return ++last_pattern_; }

 private:
  struct Qp {
    verbs::QpInitAttr init;
    Sender* sender = nullptr;
    std::uint64_t requests_posted = 0;
    bool has_completed_any = false;
    sim::Fifo<std::uint64_t> sends;
    sim::Fifo<std::uint64_t> receives;        // unless it has an SRQ
    std::set<std::uint64_t> overtaken_reads;  // siw completes later requests first
  };

  void provide_buffer(Transfer& request, const Target& target);
  verbs::Outcome post_send(Qp& qp, std::uint64_t id, Transfer& request, const Target& target);
  base::Payload take_message(const Qp& qp, const Transfer& receive, const verbs::WorkCompletion& completion);
  void note_success(const Transfer& request);
  bool is_owed_completions(std::uint32_t qpn, const Qp& qp) const;
  void report_passed_over(const Transfer& request);
  void retire_up_to(Qp& qp, std::uint64_t id);
  void release(std::uint64_t id);

  World& world_;
  fabric::NodeId host_;
  verbs::Verbs& verbs_;
  std::uint64_t last_pattern_;
  sim::FlatLookup<std::uint32_t, Qp> qps_;
  std::deque<Sender> senders_;  // messages may outlive their QP
  std::map<std::uint32_t, std::set<std::uint64_t>> srq_receives_;
  RequestTable requests_;
};

}  // namespace rdmasim::scenarios
