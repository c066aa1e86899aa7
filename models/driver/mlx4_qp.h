#pragma once

#include "models/driver/mlx4_queues.h"
#include "models/driver/qp_modify.h"
#include "sim/fifo.h"

namespace rdmasim::driver {

// The driver's side of a QP: it turns ibv_modify_qp into firmware commands, and posts requests.
class Mlx4Qp final : public OnDevice<Provider::Qp> {
 public:
  // `fixed` has the fields of the context that never change.
  Mlx4Qp(Mlx4Provider& provider, const QpInitAttr& init, const Provider::QpParts& parts,
         const hca::QpContext& fixed);

  sim::Task<Outcome> modify(QpAttr attributes, AttrMask mask) override;
  sim::Task<Result<QpAttr>> query() override;
  QpState state() const override {
    return requested_state_.value_or(is_lost() ? QpState::kErr : shadow_.state);
  }
  QpState true_state() const override;
  bool has_stalled_send_queue() const override { return early_ && early_->has_wiped_send; }
  Outcome post_send(SendWr&& wr) override;
  Outcome post_recv(RecvWr wr) override;
  sim::Task<Outcome> release() override;

  const QpShadow& shadow() const { return shadow_; }
  // Frees the places of the request that a CQE names and of the unsignaled ones before it. Returns its wr_id.
  std::optional<std::uint64_t> retire(const ParsedCqe& cqe);
  // Retires the QP's oldest request that would complete on that CQ, and returns its wr_id.
  std::optional<std::uint64_t> retire_oldest_on(const Mlx4Cq& cq);
  bool has_requests() const { return !sends_.wr_ids.empty() || !receives_.wr_ids.empty(); }
  // Records the device's SQ_DRAINED event. Returns false if the application did not ask for the event.
  bool note_drained() {
    const bool was_draining = shadow_.draining;
    shadow_.draining = false;
    return !was_draining || reports_drained_;
  }

 private:
  // The wr_ids of the requests that hold a place in a queue. Only polling frees a place.
  struct WorkQueue {
    std::uint32_t depth = 0;
    sim::Fifo<std::uint64_t> wr_ids;
    std::uint16_t oldest = 0;  // the WQE counter of the oldest request

    std::uint16_t add(std::uint64_t wr_id);
    std::optional<std::uint64_t> retire(std::uint16_t counter);
  };

  // Requests that libmlx4 has written into the queues before the device may read them.
  struct EarlyPosts {
    std::vector<transport::SendRequest> sends;
    std::vector<transport::ReceiveRequest> receives;
    bool has_wiped_send = false;
  };

  Outcome check_may_send() const;
  EarlyPosts& early_posts();
  bool holds_back(transport::SendRequest& request);
  void hand_over_early_posts();
  sim::Task<Outcome> carry_out(const std::vector<TransitionCommand>& commands);
  void forget_requests();
  Outcome address_datagram(const UdDestination& to, transport::SendRequest& request) const;

  Mlx4Cq& send_cq_;
  Mlx4Cq& recv_cq_;
  Mlx4Srq* srq_;
  WorkQueue sends_;
  WorkQueue receives_;
  QpShadow shadow_;
  sim::Semaphore changing_;
  std::optional<QpState> requested_state_;  // while a transition is under way
  bool reports_drained_ = false;
  bool has_reached_rts_ = false;       // since the last reset
  std::unique_ptr<EarlyPosts> early_;  // null if there are none
};

}  // namespace rdmasim::driver
