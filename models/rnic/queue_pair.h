#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "models/iwarp/stream.h"
#include "models/rnic/device.h"
#include "models/rnic/failure_reports.h"
#include "models/rnic/queues.h"
#include "models/verbs/verbs.h"
#include "sim/timer.h"

namespace rdmasim::rnic {

class RnicProvider;

// An iWARP QP. Its connection sets its state, under the names that Linux gives the states: Idle is INIT,
// Closing is SQD and Terminate is SQE.
class QueuePair final : public verbs::Provider::Qp, public iwarp::QueueOwner {
 public:
  QueuePair(Device& device, RnicProvider& provider, std::uint32_t qpn, const verbs::QpInitAttr& init,
            const verbs::Provider::QpParts& parts);

  verbs::QpState state() const override;
  sim::Task<verbs::Result<verbs::QpAttr>> query() override;
  std::string why_failed() const override { return why_failed_; }
  sim::Task<verbs::Outcome> modify(verbs::QpAttr attributes, verbs::AttrMask mask) override;
  verbs::Outcome post_send(verbs::SendWr&& wr) override;
  verbs::Outcome post_recv(verbs::RecvWr wr) override;
  sim::Task<verbs::Outcome> release() override;
  void note_polled(const CompletionQueue::Entry& entry);
  // Counts the TCP segments of its present or last connection that were sent again.
  std::uint64_t retransmits() const { return stream_ != nullptr ? stream_->retransmits() : retransmits_; }

  // The QP's connection calls these. An attached stream must stay alive until it has ended or is detached.
  bool is_idle() const { return stream_ == nullptr && !is_in_error_; }
  void attach(iwarp::Stream& stream) { stream_ = &stream; }
  void detach() { stream_ = nullptr; }
  void report_state() const { device_.monitor.qp_changed(number(), state()); }
  void note_disconnect() {
    if (device_.behaviour.reports_stale_state && state() == verbs::QpState::kRts)
      stale_state_ = verbs::QpState::kSqd;
  }

  void stream_ended(bool by_error);

  // Resets the connection, and flushes.
  void abort();

 private:
  bool gather(const transport::SgList& list, std::uint32_t offset, std::uint32_t length,
              base::Payload& out) override;
  bool scatter(const transport::SgList& list, std::uint32_t offset, const base::Payload& data) override;
  bool may_fill(const transport::Sge& read_sink) const override;
  iwarp::StagFault check(transport::Access kind, std::uint32_t stag, std::uint64_t offset,
                         std::uint64_t length) override;
  base::Payload read(std::uint64_t offset, std::uint32_t length) override;
  void write(std::uint64_t offset, const base::Payload& data) override;
  bool invalidate(std::uint32_t stag) override { return device_.stags.invalidate(stag, init_.pd, number()); }
  bool change_key(const transport::SendRequest& request) override {
    return device_.stags.change(request, init_.pd, number());
  }
  const transport::ReceiveRequest* receive_in_use() override;
  void finish_receive(const iwarp::ReceivedMessage& message) override;
  void blame_receive(transport::Syndrome syndrome) override;
  void complete_send(const transport::SendRequest& request, transport::Syndrome syndrome) override;

  verbs::Outcome check_send(const verbs::SendWr& wr) const;
  // Returns nothing if the key does not allow that access.
  std::optional<std::uint64_t> bus_address_of(const transport::Sge& piece, std::uint32_t access_flags) const;
  ReceiveQueue& receive_queue() { return shared_receives_ != nullptr ? *shared_receives_ : own_receives_; }
  void complete(CompletionQueue::Entry entry, bool solicited);
  void flush_receives();
  void note_failure();
  std::uint64_t take_send_id(std::uint16_t index);

  Device& device_;
  RnicProvider& provider_;
  verbs::QpInitAttr init_;
  CompletionQueue& send_cq_;
  CompletionQueue& recv_cq_;
  ReceiveQueue* shared_receives_;
  std::uint64_t bus_less_tagged_offset_ = 0;  // of the access that was checked last
  iwarp::Stream* stream_ = nullptr;
  iwarp::Depths depths_;  // these two are its last stream's
  std::uint64_t retransmits_ = 0;
  std::uint32_t access_flags_ = verbs::access::kRemote;
  bool is_in_error_ = false;
  std::string why_failed_;

  LocalFault local_fault_ = LocalFault::kNone;
  std::optional<verbs::QpState> stale_state_;  // the state that siw reports in place of ERR

  // The index and wr_id of each request that has not completed.
  std::deque<std::pair<std::uint16_t, std::uint64_t>> send_ids_;
  std::uint16_t next_index_ = 0;
  std::uint32_t send_places_used_ = 0;
  std::uint32_t unsignaled_ = 0;  // unsignaled requests that have completed since the last CQE
  ReceiveQueue own_receives_;
  std::optional<ReceiveQueue::Receive> receive_in_use_;
  transport::Syndrome receive_verdict_ = transport::Syndrome::kFlushed;
  // A CQ overruns during a call from the stream, which must not be re-entered. This timer handles it
  // afterwards.
  sim::Timer overrun_;
};

}  // namespace rdmasim::rnic
