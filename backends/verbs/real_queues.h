#pragma once

#include <set>

#include "backends/verbs/real_provider.h"

// The queues of a real device.
namespace rdmasim::backends {

class RealCq final : public RealObject<verbs::Provider::Cq, ibv_cq, ibv_destroy_cq> {
 public:
  RealCq(RealProvider& owner, ibv_cq* cq);
  ~RealCq() override { owner_.cqs_.erase(number()); }

  std::optional<verbs::WorkCompletion> poll() override;
  void arm(bool solicited_only) override { ibv_req_notify_cq(real(), solicited_only ? 1 : 0); }
  sim::Task<verbs::Outcome> resize(std::uint32_t entries) override;
  sim::Signal& activity() override { return time_to_poll_; }

 private:
  RealProvider& owner_;
  sim::Signal time_to_poll_;
};

class RealSrq final : public RealObject<verbs::Provider::Srq, ibv_srq, ibv_destroy_srq> {
 public:
  RealSrq(RealProvider& owner, ibv_srq* srq);
  ~RealSrq() override { owner_.srqs_.erase(number()); }

  verbs::Outcome post(verbs::RecvWr wr) override;
  sim::Task<verbs::Outcome> arm(std::uint32_t limit) override;

 private:
  RealProvider& owner_;
};

class RealQp final : public RealObject<verbs::Provider::Qp, ibv_qp, ibv_destroy_qp> {
 public:
  // The wr_id of an internal request, whose completion is not passed to the application.
  static constexpr std::uint64_t kOwnRequest = UINT64_MAX;

  RealQp(RealProvider& owner, ibv_qp* qp);
  ~RealQp() override { withdraw(); }

  sim::Task<verbs::Outcome> release() override;
  sim::Task<verbs::Outcome> modify(verbs::QpAttr attributes, verbs::AttrMask mask) override;
  sim::Task<verbs::Result<verbs::QpAttr>> query() override;
  verbs::QpState state() const override;
  verbs::QpState true_state() const override;
  verbs::Outcome post_send(verbs::SendWr&& wr) override;
  verbs::Outcome post_recv(verbs::RecvWr wr) override;

  // Points the ID at this QP, so that librdmacm moves it. Null removes the pointer, which must not outlive
  // the QP.
  void lend_to(rdma_cm_id* id);
  // An empty, unsignaled write, after which an iWARP peer may send.
  void write_nothing() {
    post_send({.wr_id = kOwnRequest, .opcode = transport::SendOpcode::kWrite, .signaled = false, .rkey = 1});
  }
  void note_completed(std::uint64_t wr_id) { signaled_.erase(wr_id); }
  bool is_sending() const { return !signaled_.empty() && true_state() == verbs::QpState::kRts; }

 private:
  void withdraw();

  RealProvider& owner_;
  std::uint8_t port_ = 1;  // as the scenario numbers it
  rdma_cm_id* borrower_ = nullptr;
  std::set<std::uint64_t> signaled_;  // the IDs of sends
};

}  // namespace rdmasim::backends
