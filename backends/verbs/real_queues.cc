#include "backends/verbs/real_queues.h"

#include <fmt/core.h>

#include "backends/verbs/conversions.h"
#include "backends/verbs/memlock.h"

namespace rdmasim::backends {

using verbs::Outcome;

RealCq::RealCq(RealProvider& owner, ibv_cq* cq)
    : RealObject(++owner.last_number_, cq), owner_(owner), time_to_poll_(owner.site_.queue) {
  owner_.cqs_[number()] = this;
}

std::optional<verbs::WorkCompletion> RealCq::poll() {
  ibv_wc completion{};
  while (ibv_poll_cq(real(), 1, &completion) == 1) {
    RealQp* const qp = owner_.find_qp(completion.qp_num);
    if (qp == nullptr || completion.wr_id == RealQp::kOwnRequest) continue;
    ++owner_.news_;
    qp->note_completed(completion.wr_id);
    if (completion.status != IBV_WC_SUCCESS) owner_.has_seen_error_ = true;
    return completion_from(completion, owner_.site_.queue.now());
  }
  return std::nullopt;
}

sim::Task<Outcome> RealCq::resize(std::uint32_t entries) {
  const Outcome outcome = outcome_of_call(ibv_resize_cq(real(), static_cast<int>(entries)), "ibv_resize_cq");
  blame_memlock(outcome, real()->context, entries);
  co_return outcome;
}

RealSrq::RealSrq(RealProvider& owner, ibv_srq* srq) : RealObject(++owner.last_number_, srq), owner_(owner) {
  owner_.srqs_[number()] = this;
}

Outcome RealSrq::post(verbs::RecvWr wr) {
  std::vector<ibv_sge> list = owner_.real_list(wr.sg_list, real()->pd);
  ibv_recv_wr request{wr.wr_id, nullptr, list.data(), static_cast<int>(list.size())};
  ibv_recv_wr* refused = nullptr;
  // libmlx4 returns -1 and sets no errno, both for too many entries and for a full queue.
  errno = list.size() > owner_.device().max_srq_sge ? EINVAL : ENOMEM;
  return outcome_of_call(ibv_post_srq_recv(real(), &request, &refused), "ibv_post_srq_recv");
}

sim::Task<Outcome> RealSrq::arm(std::uint32_t limit) {
  ibv_srq_attr attributes{.srq_limit = limit};
  co_return outcome_of_call(ibv_modify_srq(real(), &attributes, IBV_SRQ_LIMIT), "ibv_modify_srq");
}

RealQp::RealQp(RealProvider& owner, ibv_qp* qp) : RealObject(qp->qp_num, qp), owner_(owner) {
  owner_.qps_[number()] = this;
}

// The device may have given the number to another QP since this one was released.
void RealQp::withdraw() {
  lend_to(nullptr);
  if (owner_.find_qp(number()) == this) owner_.qps_.erase(number());
}

sim::Task<Outcome> RealQp::release() {
  const Outcome outcome = destroy();
  if (outcome.ok()) withdraw();
  co_return outcome;
}

void RealQp::lend_to(rdma_cm_id* id) {
  if (borrower_ != nullptr) borrower_->qp = nullptr;
  borrower_ = id;
  if (id != nullptr) id->qp = real();
}

sim::Task<Outcome> RealQp::modify(verbs::QpAttr attributes, verbs::AttrMask mask) {
  const std::uint8_t port = (mask & verbs::attr::kPort) != 0 ? attributes.port_num : port_;
  ibv_qp_attr given = real_attributes(attributes, port, owner_.site_);
  const std::string call =
      (mask & verbs::attr::kState) != 0
          ? fmt::format("ibv_modify_qp to {}", base::name_of(verbs::kQpStates, attributes.qp_state))
          : "ibv_modify_qp";
  const Outcome outcome = outcome_of_call(ibv_modify_qp(real(), &given, static_cast<int>(mask)), call);
  if (outcome.ok()) port_ = port;
  if (real()->state == IBV_QPS_RESET) signaled_.clear();
  co_return outcome;
}

sim::Task<verbs::Result<verbs::QpAttr>> RealQp::query() {
  constexpr int kAll = (IBV_QP_DEST_QPN << 1) - 1;
  ibv_qp_attr attributes{};
  ibv_qp_init_attr init{};
  const Outcome outcome = outcome_of_call(ibv_query_qp(real(), &attributes, kAll, &init), "ibv_query_qp");
  if (!outcome.ok()) co_return outcome;
  co_return attributes_from(attributes, owner_.site_);
}

// On iWARP the kernel moves the QP, and the library never learns of it.
verbs::QpState RealQp::state() const {
  if (real() == nullptr || owner_.site_.is_iwarp()) return true_state();
  return static_cast<verbs::QpState>(real()->state);
}

verbs::QpState RealQp::true_state() const {
  if (real() == nullptr) return verbs::QpState::kReset;
  ibv_qp_attr attributes{.qp_state = IBV_QPS_ERR};
  ibv_qp_init_attr init{};
  ibv_query_qp(real(), &attributes, IBV_QP_STATE, &init);
  return static_cast<verbs::QpState>(attributes.qp_state);
}

Outcome RealQp::post_send(verbs::SendWr&& wr) {
  using transport::index_of_key;
  std::vector<ibv_sge> list = owner_.real_list(wr.sg_list, real()->pd);
  ibv_send_wr request = real_request(wr);
  request.sg_list = list.data();
  request.num_sge = static_cast<int>(list.size());
  if (wr.opcode == transport::SendOpcode::kBindWindow) {
    const transport::Registration& window = *wr.registration;
    request.bind_mw = {
        owner_.windows_.at(index_of_key(wr.rkey)),
        wr.rkey,
        {owner_.regions_.at(index_of_key(window.region_key)), window.address, window.length, window.access}};
  }
  if (wr.ud) request.wr.ud.ah = owner_.address_handle(real()->pd, wr.ud->ah, port_);
  if (wr.ud && request.wr.ud.ah == nullptr) return failure_of_call("ibv_create_ah");
  ibv_send_wr* refused = nullptr;
  errno = 0;
  Outcome outcome = outcome_of_call(ibv_post_send(real(), &request, &refused), "ibv_post_send");
  // libibverbs leaves it to the application to keep the key of a type 2 window up to date.
  if (outcome.ok() && wr.opcode == transport::SendOpcode::kBindWindow) request.bind_mw.mw->rkey = wr.rkey;
  if (outcome.ok() && wr.signaled) signaled_.insert(wr.wr_id);
  return outcome;
}

Outcome RealQp::post_recv(verbs::RecvWr wr) {
  std::vector<ibv_sge> list = owner_.real_list(wr.sg_list, real()->pd);
  ibv_recv_wr request{wr.wr_id, nullptr, list.data(), static_cast<int>(list.size())};
  ibv_recv_wr* refused = nullptr;
  errno = 0;
  return outcome_of_call(ibv_post_recv(real(), &request, &refused), "ibv_post_recv");
}

}  // namespace rdmasim::backends
